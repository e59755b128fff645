"""The trials of a batch that share a terrain, and so a MuJoCo model."""

from collections.abc import Sequence

import mujoco
import numpy as np
from mujoco.batch import Batch

from harness.engines.base import Physics
from harness.engines.mujoco.model import build_model
from harness.engines.world import World
from harness.frames import Array
from harness.robot import Robot
from harness.robot.compiled import scalar_joints


class Group:
    """Each trial is a simulation of `batch`, with masses, friction, gains and torque limits of its own."""

    def __init__(self, robot: Robot, physics: Physics, worlds: Sequence[World], trials: Array) -> None:
        self.trials, self._physics = trials, physics
        self._sim_of_trial = np.full(len(worlds), -1, np.int32)
        self._sim_of_trial[trials] = np.arange(len(trials))
        model = build_model(robot, worlds[trials[0]].terrain, physics.dt, physics.pd, physics.fixed_base)
        self.batch = Batch(model, len(trials), nthread=1)
        self._dofs = model.jnt_dofadr[scalar_joints(model)]
        self._own_damping = robot.joint_values("damping")
        self.batch.expand("actuator_forcerange")[:] = np.outer(physics.torque_limit, (-1, 1))
        for sim, trial in enumerate(trials):
            self._vary_masses(sim, robot, worlds[trial])
            self._vary_friction(sim, worlds[trial])
        self.batch.set_const()

    def _vary_masses(self, sim: int, robot: Robot, world: World) -> None:
        links, expand = world.links(robot), self.batch.expand
        expand("body_mass")[sim, 1:] = [link.mass for link in links]
        expand("body_inertia")[sim, 1:] = [link.inertia for link in links]
        expand("body_ipos")[sim, 1] = links[0].com
        expand("dof_armature")[sim, self._dofs] = world.armature(robot)

    def _vary_friction(self, sim: int, world: World) -> None:
        """Whichever side's priority wins, and whichever pair applies, the coefficient is the same."""
        if (wanted := world.variations.friction) is None:
            return
        model = self.batch.model
        geoms = self.batch.expand("geom_friction")[sim]
        geoms[:, 1:] *= wanted / np.maximum(geoms[:, :1], mujoco.mjMINMU)
        geoms[:, 0] = wanted
        if model.npair:
            on_ground = (model.geom_bodyid[model.pair_geom1] == 0) | (model.geom_bodyid[model.pair_geom2] == 0)
            pairs = self.batch.expand("pair_friction")[sim]
            pairs[on_ground, 2:] *= wanted / np.maximum(pairs[on_ground, :1], mujoco.mjMINMU)
            pairs[on_ground, :2] = max(wanted, mujoco.mjMINMU)

    def select(self, trials: Array) -> tuple[Array, Array]:
        """Those of the trials that are in this group: their simulations, and the trials themselves."""
        sims = self._sim_of_trial[trials]
        return sims[sims >= 0], trials[sims >= 0]

    def set_gains(self, kp: Array, kd: Array) -> None:
        """Take this group's rows of the whole batch's gains."""
        gains, kd = self.batch.expand("actuator_biasprm"), kd[self.trials]
        gains[..., 1] = -kp[self.trials]
        if self._physics.pd == "passive":
            self.batch.expand("dof_damping")[:, self._dofs] = np.where(kd > 0, kd, self._own_damping)
        else:
            gains[..., 2] = -kd

    def limit_torques(self) -> None:
        """To what the motors can give at their present speeds."""
        limits = self._physics.torque_range(self.batch.qvel[:, self._dofs])
        self.batch.expand("actuator_forcerange")[:] = np.stack(limits, axis=-1)

    def link_poses(self) -> tuple[Array, Array]:
        pos, quat = self.batch.xpos, self.batch.xquat
        self.batch.forward(stage=mujoco.mjtStage.mjSTAGE_POS)
        return pos[:, 1:], quat[:, 1:]
