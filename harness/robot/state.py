"""The state of a robot."""

from dataclasses import dataclass
from typing import Any

from harness.frames import Array


@dataclass(frozen=True, slots=True, eq=False)
class State:
    """Base and joints, under any leading axes such as (trials,) or (trials, steps). Parts are views."""

    qpos: Array
    """(..., 7 + joints): base position and orientation, then joints in the robot's order."""
    qvel: Array
    """(..., 6 + joints): velocity of the base's origin, its angular velocity, then joints."""

    def __getitem__(self, index: Any) -> State:
        return State(self.qpos[index], self.qvel[index])

    @property
    def base_pos_w(self) -> Array:
        return self.qpos[..., :3]

    @property
    def base_quat_w(self) -> Array:
        return self.qpos[..., 3:7]

    @property
    def joint_pos(self) -> Array:
        return self.qpos[..., 7:]

    @property
    def base_lin_vel_w(self) -> Array:
        return self.qvel[..., :3]

    @property
    def base_ang_vel_b(self) -> Array:
        return self.qvel[..., 3:6]

    @property
    def joint_vel(self) -> Array:
        return self.qvel[..., 6:]
