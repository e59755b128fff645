"""How joints accelerate under torques. MuJoCo's mass matrix is used because this is asked at every control step."""

from collections.abc import Sequence
from copy import copy

import mujoco
import numpy as np

from harness import frames
from harness.frames import Array
from harness.robot import Link, Robot
from harness.robot.compiled import compile_mjcf

IMMOVABLE = 1e9


class Response:
    """`inertias` are the links' tensors in their inertial frames."""

    def __init__(
        self, robot: Robot, links: Sequence[Link], inertias: Sequence[Array], armature: Array, fixed_base: bool
    ) -> None:
        self._model = model = copy(compile_mjcf(robot.mjcf)[1])
        model.body_sameframe[:] = 0
        model.dof_armature[:6], model.dof_armature[6:] = IMMOVABLE * fixed_base, armature
        for body, (link, tensor) in enumerate(zip(links, inertias, strict=True), start=1):
            turn = np.empty(4)
            mujoco.mju_eig3(model.body_inertia[body], np.empty(9), turn, tensor.ravel())
            model.body_mass[body], model.body_ipos[body] = link.mass, link.com
            model.body_iquat[body] = frames.multiply(link.inertia_quat, turn)
        self._data, self._unit_torques = mujoco.MjData(model), np.eye(model.nv)[6:]

    def __call__(self, joint_pos: Array) -> Array:
        """The (joints, joints) accelerations for unit torques, in this pose."""
        self._data.qpos[7:] = joint_pos
        for stage in mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_makeM, mujoco.mj_factorM:
            stage(self._model, self._data)
        accelerations = np.empty_like(self._unit_torques)
        mujoco.mj_solveM(self._model, self._data, accelerations, self._unit_torques)
        return accelerations[:, 6:]
