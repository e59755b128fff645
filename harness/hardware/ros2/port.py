"""Play a robot's ROS 2 driver, and the node that gives its velocity commands."""

from collections.abc import Sequence

from harness.hardware.clock import Clock
from harness.hardware.dds import Bus, take
from harness.hardware.link import Port
from harness.hardware.rigfile import Rig
from harness.hardware.ros2 import messages
from harness.hardware.ros2.messages import Vector, header, on_dds
from harness.hardware.signals import MotorCommand, Reading


class Ros2Port(Port):
    def __init__(self, rig: Rig, joints: Sequence[str], clock: Clock) -> None:
        super().__init__(rig, joints, clock)
        assert rig.ros2
        config = self._config = rig.ros2
        self._order = messages.command_order(config, self.joints)
        self._bus = Bus(config, messages.KINDS, served=True)
        self._commands = self._bus.reader(on_dds(config.joint_commands), messages.COMMAND, 1)

    def open_writer(self) -> None:
        config = self._config
        topics = {
            messages.JOINT_STATE: config.joint_states,
            messages.IMU: config.imu,
            messages.ODOMETRY: config.odometry,
            messages.VELOCITY: config.velocity,
            messages.STOP: config.stop,
        }
        self._writers = {kind: self._bus.writer(on_dds(topic), kind) for kind, topic in topics.items() if topic}

    def publish(self, reading: Reading) -> None:
        writers, stamped, unknown = self._writers, header(reading.stamp), [0.0] * 9
        if remote := reading.remote:
            vx, vy, yaw_rate = remote.velocity
            writers[messages.VELOCITY].write(messages.Twist(Vector(vx, vy, 0), Vector(0, 0, yaw_rate)))
            if self._config.stop:
                writers[messages.STOP].write(messages.STOP.idl(remote.stop))
        if self._config.odometry and reading.odometry:
            writers[messages.ODOMETRY].write(messages.encode_odometry(reading.odometry, reading.stamp))
        orientation, gyro, acceleration = messages.quaternion(reading.imu_quat), reading.gyro, reading.acceleration
        imu = messages.Imu(stamped, orientation, unknown, Vector(*gyro), unknown, Vector(*acceleration), unknown)
        writers[messages.IMU].write(imu)
        values = [v.tolist() for v in (reading.joint_pos, reading.joint_vel, reading.torque) if v is not None]
        writers[messages.JOINT_STATE].write(messages.JointState(stamped, self.joints, *values))

    def take(self) -> MotorCommand | None:
        for message in take(self._commands):
            if command := messages.decode_command(message, self.joints, self._order):
                return command
            self.rejected += 1
        return None

    def has_rival(self) -> bool:
        return any(self._bus.publishers(on_dds(topic)) for topic in (self._config.joint_states, self._config.imu))

    def close(self) -> None:
        self._bus.close()
