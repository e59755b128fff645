"""PhysX's own joint drive, which Isaac Gym's position mode and Isaac Lab's implicit actuators use."""

from typing import Any

import numpy as np

from harness.engines.base import Physics
from harness.engines.drive import Drive, torque_range
from harness.frames import Array
from harness.robot import Robot


class ImplicitDrive(Drive):
    """The solver applies kp and kd. As in Isaac Lab, the torque reported is the PD law's at the start of a step."""

    def __init__(
        self, robot: Robot, physics: Physics, kp: Array, kd: Array, joints: list[Any], armature: Array
    ) -> None:
        super().__init__(robot, physics, kp, kd)
        self.extra_armature = physics.dt * self._damping
        self._joints = joints
        self._in_solver = (kp > 0) | (kd > 0)
        self._bias, self._limit = np.full((2, *kp.shape), np.nan)
        self._friction = robot.joint_values("friction")
        least_inertia = armature + physics.dt * kd + [robot.links[joint.link].inertia.min() for joint in robot.joints]
        self._brake = least_inertia / physics.dt
        """The drive is taken, so dry friction is a torque: at most what would stop the joint in one step."""

    def torques(self, bias: Array, position: Array, speed: Array) -> tuple[Array, Array]:
        motor, total = super().torques(bias, position, speed)
        least, most = torque_range(*self._motors, speed)
        self._set_limits(np.where(motor < 0, -least, most))
        self._set_targets(bias)
        return motor, total - motor * self._in_solver - np.clip(self._brake * speed, -self._friction, self._friction)

    def _set_limits(self, limit: Array) -> None:
        for index in np.flatnonzero(limit != self._limit).tolist():
            self._joints[index].set_drive_properties(self._kp[index], self._kd[index], limit[index])
        self._limit = limit

    def _set_targets(self, bias: Array) -> None:
        """The bias is kp times a target position or, with no kp, kd times a target speed."""
        if len(changed := np.flatnonzero((bias != self._bias) & self._in_solver)):
            values = (array[changed].tolist() for array in (bias, self._kp, self._kd))
            for index, torque, kp, kd in zip(changed.tolist(), *values, strict=True):
                self._joints[index].set_drive_target(torque / kp if kp else 0.0)
                self._joints[index].set_drive_velocity_target(0.0 if kp else torque / kd)
        self._bias = bias
