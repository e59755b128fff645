"""The joint law, for engines that are given plain torques at every physics step."""

import numpy as np

from harness.engines.base import Physics
from harness.frames import Array
from harness.robot import Robot


class Drive:
    """PD with a torque limit, plus the joints' own damping and springs, as MuJoCo computes them.

    Every array is (trials, joints).
    """

    def __init__(self, robot: Robot, physics: Physics, kp: Array, kd: Array) -> None:
        own_damping = np.broadcast_to(robot.joint_values("damping"), kd.shape)
        self._kp, self._torque_range = kp, physics.torque_range
        if physics.pd == "passive":
            self._kd, self._damping = 0 * kd, np.where(kd > 0, kd, own_damping)
        else:
            self._kd, self._damping = kd, own_damping
        self._stiffness = robot.joint_values("stiffness")
        self._preload = self._stiffness * robot.joint_values("spring_rest")
        self._has_springs = self._stiffness.any()
        implicit = self._kd + self._damping if physics.pd == "implicit" else self._damping * robot.implicit_damping
        self.extra_armature: Array = physics.dt * implicit
        """Damping taken implicitly equals explicit damping on a joint with this much more inertia."""

    def torques(self, bias: Array, position: Array, speed: Array) -> tuple[Array, Array]:
        """The motors' torques, and the whole torques on the joints. `bias` is from `JointCommand.bias`."""
        least, most = self._torque_range(speed)
        motor = np.minimum(np.maximum(bias - self._kp * position - self._kd * speed, least), most)
        total = motor - self._damping * speed
        return motor, total + self._preload - self._stiffness * position if self._has_springs else total
