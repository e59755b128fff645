"""Drive a robot through its ROS 2 driver."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from harness.hardware.clock import Clock
from harness.hardware.dds import Bus, Kind, take
from harness.hardware.link import Link
from harness.hardware.rigfile import Rig
from harness.hardware.ros2 import messages
from harness.hardware.ros2.messages import on_dds, stamp_of, wxyz, xyz
from harness.hardware.signals import Fault, MotorCommand, Odometry, Reading, Remote


class Ros2Link(Link):
    """Each JointState makes a reading, with the newest of the other topics."""

    def __init__(self, rig: Rig, joints: Sequence[str], clock: Clock) -> None:
        super().__init__(rig, joints, clock)
        assert rig.ros2
        config = self._config = rig.ros2
        self._order = messages.command_order(config, self.joints)
        self._bus = Bus(config, messages.KINDS)
        self._joint_states = self._bus.reader(on_dds(config.joint_states), messages.JOINT_STATE)
        self._imus = self._reader(config.imu, messages.IMU)
        self._positions = self._reader(config.odometry, messages.ODOMETRY)
        self._stops = config.stop and self._bus.reader(on_dds(config.stop), messages.STOP)
        self._rivals = self._reader(config.joint_commands, messages.COMMAND)
        self._imu: Any = None
        self._odometry: Odometry | None = None
        self._stop_heard, self._stop = -np.inf, False

    def _reader(self, topic: str | None, kind: Kind) -> Any:
        return topic and self._bus.reader(on_dds(topic), kind, 1)

    def read(self) -> list[Reading]:
        for message in take(self._imus):
            self._imu = message
            if message.orientation_covariance[0] == -1:
                raise Fault("missing signal", f"{self._config.imu} has no orientation")
        for message in take(self._positions) if self._positions else ():
            self._odometry = messages.decode_odometry(message)
        for message in take(self._stops) if self._stops else ():
            self._stop_heard, self._stop = self.clock.now(), self._stop or message.data
        states = take(self._joint_states)
        return [self._reading(state) for state in states] if self._imu else []

    def _reading(self, state: Any) -> Reading:
        topic, imu = self._config.joint_states, self._imu
        if missing := [name for name in self.joints if name not in state.name]:
            raise Fault("missing signal", f"{topic} lacks {', '.join(missing)}")
        if not len(state.name) == len(state.position) == len(state.velocity):
            raise Fault("missing signal", f"{topic} lacks the position or the velocity of some joints")
        index = [state.name.index(name) for name in self.joints]
        torque = np.take(state.effort, index) if len(state.effort) == len(state.name) else None
        stamp = min(stamp_of(state), stamp_of(imu))  # so it stands still when either topic stops
        is_heard = self._stop or self.clock.now() - self._stop_heard < self.rig.limits.sensor_timeout
        return Reading(
            tick=stamp,
            stamp=stamp,
            joint_pos=np.take(state.position, index),
            joint_vel=np.take(state.velocity, index),
            imu_quat=wxyz(imu.orientation),
            gyro=xyz(imu.angular_velocity),
            acceleration=xyz(imu.linear_acceleration),
            torque=None if torque is None or np.isnan(torque).any() else torque,  # ros2_control's "unknown" is NaN
            odometry=self._odometry,
            remote=Remote(stop=self._stop) if is_heard else None,
            sender=hash((state.sample_info.publication_handle, imu.sample_info.publication_handle)),
        )

    def open_writer(self) -> None:
        self._writer = self._bus.writer(on_dds(self._config.joint_commands), messages.COMMAND)

    def write(self, command: MotorCommand) -> None:
        self._writer.write(messages.encode_command(command, self.joints, self._order))

    def has_rival(self) -> bool:
        return bool(take(self._rivals))

    def is_served(self) -> bool:
        return self._bus.publishers(on_dds(self._config.joint_states)) == [True]

    def close(self) -> None:
        self._bus.close()
