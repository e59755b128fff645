"""Drive a Unitree robot."""

import json
import secrets
from collections.abc import Sequence
from typing import Any

from harness.frames import Array
from harness.hardware.clock import Clock
from harness.hardware.dds import Bus, take
from harness.hardware.link import Link
from harness.hardware.rigfile import Rig
from harness.hardware.ros2.messages import ODOMETRY, decode_odometry, on_dds
from harness.hardware.signals import Fault, MotorCommand, Odometry, Reading
from harness.hardware.unitree import kinds, messages
from harness.hardware.unitree.motors import motor_count, motor_indices, motor_modes
from harness.hardware.unitree.remote import decode_remote
from harness.recording.unitree_layouts import COMMAND_FIELDS

ASK_INTERVAL, ASKS = 0.1, 20


class UnitreeLink(Link):
    def __init__(self, rig: Rig, joints: Sequence[str], clock: Clock) -> None:
        super().__init__(rig, joints, clock)
        assert rig.unitree
        config = self._config = rig.unitree
        family, self._is_hg = config.family, config.family == "hg"
        self._motors = motor_indices(config, joints)
        self._state_codec, self._command_codec = messages.STATE[family], messages.COMMAND[family]
        self._command = self._command_codec.new()
        self._command["motor_cmd"]["mode"][self._motors] = motor_modes(config, self._motors)
        if not self._is_hg:
            self._command["head"], self._command["level_flag"] = (0xFE, 0xEF), 0xFF

        bus = self._bus = Bus(config, kinds.kinds_of(family))
        self._states = bus.reader(messages.STATE_TOPIC, kinds.STATE[family])
        topics = (messages.COMMAND_TOPIC, *messages.OTHER_COMMAND_TOPICS * (config.model == "G1"))
        self._rivals = [bus.reader(topic, kinds.COMMAND[family], 1) for topic in topics]
        self._batteries = bus.reader(messages.BATTERY_TOPIC, kinds.BATTERY, 1) if self._is_hg else None
        self._positions = None
        if config.odometry:
            is_sport = config.odometry == messages.SPORT_TOPIC
            self._positions = bus.reader(on_dds(config.odometry), kinds.SPORT if is_sport else ODOMETRY, 1)
        self._battery: float | None = None
        self._odometry: Odometry | None = None
        self._variant: int | None = None

    def read(self) -> list[Reading]:
        for sample in take(self._batteries) if self._batteries else ():
            self._battery = float(messages.BATTERY.decode(sample.wire)["soc"])
        for sample in take(self._positions) if self._positions else ():
            is_sport = self._config.odometry == messages.SPORT_TOPIC
            self._odometry = _sport_position(sample) if is_sport else decode_odometry(sample)
        return [self._reading(sample) for sample in take(self._states)]

    def _reading(self, sample: Any) -> Reading:
        state, config, sent = self._state_codec.decode(sample.wire), self._config, sample.sample_info.source_timestamp
        if config.crc_and_tick and state["crc"] != self._state_codec.crc(state):
            raise Fault("corrupt state", f"the CRC of tick {state['tick']} is wrong")
        motors, imu = state["motor_state"].take(self._motors), state["imu_state"]
        heat = motors["temperature"]
        if self._is_hg:
            self._variant = int(state["mode_machine"])
            if state["mode_pr"]:
                raise Fault("wrong mode", "the ankles report their parallel motors, not pitch and roll (mode_pr is 1)")
        elif config.model == "Go2":
            self._battery = float(state["bms_state"]["soc"]) if config.crc_and_tick else None
        return Reading(
            tick=int(state["tick"]) if config.crc_and_tick else sent,
            stamp=sent / 1e9,
            joint_pos=motors["q"].astype(float),
            joint_vel=motors["dq"].astype(float),
            imu_quat=imu["quaternion"].astype(float),
            gyro=imu["gyroscope"].astype(float),
            acceleration=imu["accelerometer"].astype(float),
            torque=motors["tau_est"].astype(float),
            odometry=self._odometry,
            temperature=heat[:, 0] if self._is_hg else heat,
            winding_temperature=heat[:, 1] if self._is_hg else None,
            motor_errors=motors["motorstate"] if self._is_hg else None,
            battery=self._battery,
            remote=decode_remote(state["wireless_remote"].tobytes(), config.full_stick),
            sender=sample.sample_info.publication_handle,
        )

    def open_writer(self) -> None:
        if self._is_hg:
            self._command["mode_machine"] = self._variant
        self._writer = self._bus.writer(messages.COMMAND_TOPIC, kinds.COMMAND[self._config.family])

    def write(self, command: MotorCommand) -> None:
        motors = self._command["motor_cmd"]
        for field, values in zip(COMMAND_FIELDS, command.values, strict=True):
            motors[field][self._motors] = values
        self._writer.write(self._writer.data_type(self._command_codec.seal(self._command)))

    def has_rival(self) -> bool:
        return sum(len(take(reader)) for reader in self._rivals) > 0

    def is_served(self) -> bool:
        return self._bus.publishers(messages.STATE_TOPIC) == [True]

    def objections(self) -> list[str]:
        config, found = self._config, []
        if self._is_hg and config.variant is not None and self._variant != config.variant:
            found.append(f"the robot is variant {self._variant}, and the rig file says {config.variant}")
        elif self._is_hg and self._variant and self.rig.kind == "simulated" and not self.is_served():
            found.append(f"the rig file says simulated, but the robot is variant {self._variant}, as hardware is")
        if self.rig.kind == "hardware" and (count := motor_count(config, self.joints)) != len(self.joints):
            found.append(f"this {config.model} has {count} motors, and the robot's file {len(self.joints)} joints")
        if config.motion_switcher and (self.rig.kind == "hardware" or self._bus.publishers(kinds.RESPONSE_TOPIC)):
            mode = self._built_in_mode()
            if mode is None:
                found.append("the motion switcher does not answer, so the robot's own controller may be on")
            elif mode:
                found.append(f"the robot's own controller, {mode!r}, is on; hoist it and release that with L2+R2")
        return found

    def _built_in_mode(self) -> str | None:
        """The name of the built-in controller, empty if none is on, or None if the robot does not say."""
        answers = self._bus.reader(kinds.RESPONSE_TOPIC, kinds.RESPONSE)
        questions = self._bus.writer(kinds.REQUEST_TOPIC, kinds.REQUEST)
        identity = kinds.Identity(secrets.randbits(62), kinds.CHECK_MODE)
        header = kinds.RequestHeader(identity, kinds.Lease(0), kinds.RequestPolicy(0, False))
        for _ in range(ASKS):  # the first ones may go out before the robot has discovered us
            questions.write(kinds.Request(header, "{}", []))
            self.clock.wait(self.clock.now() + ASK_INTERVAL)
            for answer in take(answers):
                if answer.header.identity.id == identity.id and answer.header.status.code == 0:
                    try:
                        return str(json.loads(answer.data)["name"])
                    except ValueError, KeyError, TypeError:
                        return None
        return None

    def close(self) -> None:
        self._bus.close()


def _sport_position(sample: Any) -> Odometry:
    """Its velocity is left out, since the message does not say which frame that is in."""
    position: Array = messages.SPORT.decode(sample.wire)["position"].astype(float)
    return Odometry(sample.sample_info.source_timestamp, position)
