"""What crosses a link, whatever its protocol. Joints are in the robot's order."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from harness.errors import HarnessError
from harness.frames import Array


class Fault(HarnessError):  # noqa: N818
    """A reason to stop the robot: a cause, such as `tilt`, and the details."""

    def __init__(self, cause: str, details: str) -> None:
        super().__init__(cause, details)
        self.cause, self.details = cause, details

    def __str__(self) -> str:
        return f"{self.cause}: {self.details}"


@dataclass(frozen=True, slots=True)
class Remote:
    """What is in the operator's hands."""

    velocity: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """vx, vy and yaw rate."""
    buttons: frozenset[str] = frozenset()
    stop: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Odometry:
    """The base in a frame of the source's own, with z up."""

    tick: float
    pos: Array
    quat: Array | None = None
    """None if the frame is the IMU's."""
    lin_vel_b: Array | None = None
    ang_vel_b: Array | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Reading:
    """One message from the robot. What the link does not carry is None."""

    tick: float
    """Changes with every new measurement."""
    stamp: float
    """When it was measured, in seconds since 1970 on the sender's clock."""
    joint_pos: Array
    joint_vel: Array
    imu_quat: Array
    gyro: Array
    acceleration: Array
    torque: Array | None = None
    odometry: Odometry | None = None
    temperature: Array | None = None
    winding_temperature: Array | None = None
    motor_errors: Array | None = None
    """Zero where a motor is sound."""
    battery: float | None = None
    """In percent."""
    remote: Remote | None = None
    sender: int = 0


@dataclass(frozen=True, slots=True, eq=False)
class MotorCommand:
    """The motors apply kp (position - q) + kd (velocity - dq) + torque."""

    values: Array
    """(5, joints): position, velocity, torque, kp and kd."""

    @classmethod
    def of(cls, position: Array, kp: Array, kd: Array) -> Self:
        values = np.zeros((5, len(position)))
        values[0], values[3], values[4] = position, kp, kd
        return cls(values)

    @classmethod
    def damping(cls, kd: Array) -> Self:
        return cls.of(0 * kd, 0 * kd, kd)

    @property
    def position(self) -> Array:
        position: Array = self.values[0]
        return position

    @property
    def is_stiff(self) -> bool:
        return bool(self.values[3].any())
