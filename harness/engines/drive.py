"""The joint law, for engines that are given plain torques at every physics step.

Gazebo's process runs this file too, so it needs NumPy alone and a drive holds nothing but arrays.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from harness.engines.base import Physics
    from harness.frames import Array
    from harness.robot import Robot

RUNAWAY_SPEED = 1e4
"""No joint or base moves this fast, in SI units, unless the integration has blown up."""


def has_run_away(speed: Array) -> bool:
    """Some engines crash if they are stepped on from such joint speeds."""
    return not speed.dot(speed) < len(speed) * RUNAWAY_SPEED**2


def torque_range(limit: Array, torque_speed: tuple[Array, Array] | None, speed: Array) -> tuple[Array, Array]:
    if torque_speed is None:
        return -limit, limit
    knee, no_load = torque_speed
    backward, forward = (np.clip((no_load - v) / (no_load - knee), 0, 1) for v in (-speed, speed))
    return -limit * backward, limit * forward


class Drive:
    """One trial's PD with a torque limit, plus the joints' own damping and springs, as MuJoCo computes them."""

    def __init__(self, robot: Robot, physics: Physics, kp: Array, kd: Array) -> None:
        own_damping = robot.joint_values("damping")
        self._kp, self._motors = kp, (physics.torque_limit, physics.torque_speed)
        if physics.pd == "passive":
            self._kd, self._damping = 0 * kd, np.where(kd > 0, kd, own_damping)
        else:
            self._kd, self._damping = kd, own_damping
        self._stiffness = robot.joint_values("stiffness")
        self._preload = self._stiffness * robot.joint_values("spring_rest")
        self._has_springs = bool(self._stiffness.any())
        implicit = self._kd + self._damping if physics.pd == "implicit" else self._damping * robot.implicit_damping
        self.extra_armature: Array = physics.dt * implicit
        """Damping taken implicitly equals explicit damping on a joint with this much more inertia."""

    def torques(self, bias: Array, position: Array, speed: Array) -> tuple[Array, Array]:
        """The motors' torques, and the whole torques on the joints. `bias` is from `JointCommand.bias`."""
        least, most = torque_range(*self._motors, speed)
        motor = np.minimum(np.maximum(bias - self._kp * position - self._kd * speed, least), most)
        total = motor - self._damping * speed
        return motor, total + self._preload - self._stiffness * position if self._has_springs else total
