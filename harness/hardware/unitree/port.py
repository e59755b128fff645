"""Play a Unitree robot whose own controller has been released."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from harness import frames
from harness.hardware.clock import Clock
from harness.hardware.dds import Bus, take
from harness.hardware.link import Port
from harness.hardware.rigfile import Rig
from harness.hardware.ros2.messages import ODOMETRY, encode_odometry, on_dds
from harness.hardware.signals import Fault, MotorCommand, Reading
from harness.hardware.unitree import kinds, messages
from harness.hardware.unitree.motors import motor_indices
from harness.hardware.unitree.remote import encode_remote
from harness.recording.unitree_layouts import COMMAND_FIELDS

NO_POSITION, NO_VELOCITY = 2.146e9, 16000.0
"""In a `go` command, these switch off kp and kd."""
SLOW_PERIOD = 0.05
"""Between reports of the battery, and answers to requests."""


class UnitreePort(Port):
    def __init__(self, rig: Rig, joints: Sequence[str], clock: Clock) -> None:
        super().__init__(rig, joints, clock)
        assert rig.unitree
        config = self._config = rig.unitree
        self._motors, self._is_hg = motor_indices(config, joints), config.family == "hg"
        self._state_codec, self._command_codec = messages.STATE[config.family], messages.COMMAND[config.family]
        self._state = self._state_codec.new()
        self._state["motor_state"]["mode"][self._motors] = 1
        if self._is_hg:
            self._state["mode_machine"] = config.variant or 0
        self._bus = Bus(config, kinds.kinds_of(config.family), served=True)
        self._commands = self._bus.reader(messages.COMMAND_TOPIC, kinds.COMMAND[config.family], 1)
        self._slow_due = 0.0

    def open_writer(self) -> None:
        bus, config = self._bus, self._config
        self._states = bus.writer(messages.STATE_TOPIC, kinds.STATE[config.family])
        self._requests = bus.reader(kinds.REQUEST_TOPIC, kinds.REQUEST)
        self._responses = bus.writer(kinds.RESPONSE_TOPIC, kinds.RESPONSE)
        if self._is_hg:
            self._batteries = bus.writer(messages.BATTERY_TOPIC, kinds.BATTERY)
        if config.odometry:
            is_sport = config.odometry == messages.SPORT_TOPIC
            self._positions = bus.writer(on_dds(config.odometry), kinds.SPORT if is_sport else ODOMETRY)

    def publish(self, reading: Reading) -> None:
        state, stamp = self._state, round(reading.stamp * 1e9)
        motors, imu = state["motor_state"], state["imu_state"]
        motors["q"][self._motors], motors["dq"][self._motors] = reading.joint_pos, reading.joint_vel
        motors["tau_est"][self._motors] = reading.torque
        motors["temperature"].T[..., self._motors] = reading.temperature
        imu["quaternion"], imu["gyroscope"] = reading.imu_quat, reading.gyro
        imu["accelerometer"], imu["rpy"] = reading.acceleration, frames.to_euler(reading.imu_quat)
        state["tick"] = round(reading.tick * 1000) % 2**32
        state["wireless_remote"] = np.frombuffer(encode_remote(reading.remote, self._config.full_stick), np.uint8)
        if not self._is_hg:
            state["bms_state"]["soc"] = reading.battery
        if self._config.odometry:
            self._positions.write(self._position(reading), stamp)
        if self.clock.now() >= self._slow_due:
            self._slow_due = self.clock.now() + SLOW_PERIOD
            self._attend_to_the_rest(reading)
        self._states.write(self._states.data_type(self._state_codec.seal(state)), stamp)

    def _position(self, reading: Reading) -> Any:
        odometry = reading.odometry
        assert odometry
        if self._config.odometry != messages.SPORT_TOPIC:
            return encode_odometry(odometry, reading.stamp)
        sport = messages.SPORT.new()
        sport["position"] = odometry.pos
        if odometry.quat is not None and odometry.lin_vel_b is not None:
            sport["velocity"] = frames.rotate(odometry.quat, odometry.lin_vel_b)  # as unitree_mujoco has it
        return kinds.SPORT.idl(messages.SPORT.encode(sport))

    def _attend_to_the_rest(self, reading: Reading) -> None:
        if self._is_hg:
            battery = messages.BATTERY.new()
            battery["soc"] = reading.battery
            self._batteries.write(kinds.BATTERY.idl(messages.BATTERY.encode(battery)))
        for request in take(self._requests):
            header = kinds.ResponseHeader(request.header.identity, kinds.Status(0))
            self._responses.write(kinds.Response(header, json.dumps({"form": "0", "name": ""}), []))

    def take(self) -> MotorCommand | None:
        for sample in take(self._commands):
            if command := self._command(sample.wire):
                return command
            self.rejected += 1
        return None

    def _command(self, wire: bytes) -> MotorCommand | None:
        try:
            message = self._command_codec.decode(wire)
        except Fault:
            return None
        if message["crc"] != self._command_codec.crc(message):
            return None
        variant = self._config.variant
        if self._is_hg and (message["mode_pr"] or (variant and message["mode_machine"] != variant)):
            return None
        motors = message["motor_cmd"].take(self._motors)
        values = np.array([motors[field] for field in COMMAND_FIELDS], float)
        if not self._is_hg:
            values[3:, :] *= values[:2] != np.array([[NO_POSITION], [NO_VELOCITY]], np.float32)
        return MotorCommand(values * (motors["mode"] != 0))

    def has_rival(self) -> bool:
        return bool(self._bus.publishers(messages.STATE_TOPIC))

    def close(self) -> None:
        self._bus.close()
