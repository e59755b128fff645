"""MuJoCo, with every physics step of a call inside `mujoco.batch`."""

from collections import defaultdict
from collections.abc import Sequence

import mujoco
import numpy as np
from mujoco.batch import Batch

from harness.engines.base import Engine, JointCommand, Physics, Steps
from harness.engines.mujoco.model import build_model, stops_early
from harness.engines.world import World
from harness.frames import Array
from harness.robot import Feature, Robot, State
from harness.robot.compiled import scalar_joints
from harness.scenario import Terrain

RECORDED = ("qpos", "qvel", "actuator_force", "sensordata")
INEXACT_FRICTION = (
    "Friction is up to 29% less in some directions unless the file has an elliptic cone, "
    "and inexact if the file allows few solver iterations."
)


class MuJoCo(Engine):
    package = "mujoco-core"
    batch_size = 32
    step_cost = 1.0
    features = frozenset(Feature)
    has_restitution = False
    known_failures = {
        "restitution": "Restitution: MuJoCo's soft contacts have no such coefficient.",
        "diagonal_friction": INEXACT_FRICTION,
        "foot_friction": INEXACT_FRICTION,
    }

    def __init__(self, robot: Robot, physics: Physics, worlds: Sequence[World]) -> None:
        super().__init__(robot, physics, worlds)
        on_terrain: dict[Terrain, list[int]] = defaultdict(list)
        for trial, world in enumerate(worlds):
            on_terrain[world.terrain].append(trial)
        self._groups = [_Group(robot, physics, worlds, np.array(trials)) for trials in on_terrain.values()]

    def link_poses(self) -> tuple[Array, Array]:
        shape = (len(self.worlds), len(self.robot.links))
        pos, quat = np.empty((*shape, 3)), np.empty((*shape, 4))
        for group in self._groups:
            pos[group.trials], quat[group.trials] = group.link_poses()
        return pos, quat

    def _reset(self, trials: Array) -> None:
        for group in self._groups:
            group.reset(trials, self.state)

    def _set_base_velocity(self, trials: Array) -> None:
        for group in self._groups if not self.physics.fixed_base else ():
            sims, chosen = group.select(trials)
            group.batch.qvel[sims, :3] = self.state.base_lin_vel_w[chosen]

    def _step(self, command: JointCommand, trials: Array, result: Steps) -> None:
        bias = command.bias(result.torque.shape[1])
        handler = mujoco.get_mju_user_warning()
        mujoco.set_mju_user_warning(str)  # `diverged` carries warnings; unhandled, they go to a file in the cwd
        try:
            for group in self._groups:
                group.step(command, bias, trials, result)
        finally:
            mujoco.set_mju_user_warning(handler)


class _Group:
    """The trials that share a terrain, and so a model."""

    def __init__(self, robot: Robot, physics: Physics, worlds: Sequence[World], trials: Array) -> None:
        self.trials, self._physics = trials, physics
        self._sim_of_trial = np.full(len(worlds), -1)
        self._sim_of_trial[trials] = np.arange(len(trials))
        model = build_model(robot, worlds[trials[0]].terrain, physics.dt, physics.pd, physics.fixed_base)
        self.batch = Batch(model, len(trials), nthread=1)
        joints = scalar_joints(model)
        self._dofs = model.jnt_dofadr[joints]
        base_qpos, base_qvel = (0, 0) if physics.fixed_base else (7, 6)
        self._qpos, self._qvel = np.r_[:base_qpos, model.jnt_qposadr[joints]], np.r_[:base_qvel, self._dofs]
        self._sensed = np.flatnonzero([link.touches_ground for link in robot.links])
        needs_balancing = stops_early(model.opt) and not physics.fixed_base
        self._recorded = (*RECORDED, "cfrc_int") if needs_balancing else RECORDED
        self._own_damping = robot.joint_values("damping")
        self.batch.expand("actuator_forcerange")[:] = np.outer(physics.torque_limit, (-1, 1))
        for sim, trial in enumerate(trials):
            self._vary_masses(sim, robot, worlds[trial])
            self._vary_friction(sim, robot, worlds[trial])
        self.batch.set_const()

    def _vary_masses(self, sim: int, robot: Robot, world: World) -> None:
        links, expand = world.links(robot), self.batch.expand
        expand("body_mass")[sim, 1:] = [link.mass for link in links]
        expand("body_inertia")[sim, 1:] = [link.inertia for link in links]
        expand("body_ipos")[sim, 1] = links[0].com
        expand("dof_armature")[sim, self._dofs] = world.armature(robot)

    def _vary_friction(self, sim: int, robot: Robot, world: World) -> None:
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

    def reset(self, trials: Array, state: State) -> None:
        sims, trials = self.select(trials)
        if not len(sims):
            return
        self.batch.reset(sims, stage=mujoco.mjtStage.mjSTAGE_NONE)
        self.batch.qpos[sims[:, None], self._qpos] = state.qpos[trials, -len(self._qpos) :]
        self.batch.qvel[sims[:, None], self._qvel] = state.qvel[trials, -len(self._qvel) :]
        if self._physics.fixed_base:
            self.batch.mocap_pos[sims, 0] = state.base_pos_w[trials]
            self.batch.mocap_quat[sims, 0] = state.base_quat_w[trials]

    def step(self, command: JointCommand, bias: Array, trials: Array, result: Steps) -> None:
        sims, trials = self.select(trials)
        if not len(sims):
            return
        gains, kd = self.batch.expand("actuator_biasprm"), command.kd[self.trials]
        gains[..., 1] = -command.kp[self.trials]
        if self._physics.pd == "passive":
            self.batch.expand("dof_damping")[:, self._dofs] = np.where(kd > 0, kd, self._own_damping)
        else:
            gains[..., 2] = -kd
        if self._physics.torque_speed is None:
            self._advance(sims, trials, bias, result)
            return
        for step in (slice(index, index + 1) for index in range(bias.shape[1])):
            limits = self._physics.torque_range(self.batch.qvel[:, self._dofs])
            self.batch.expand("actuator_forcerange")[:] = np.stack(limits, axis=-1)
            self._advance(sims, trials, bias[:, step], result.during(step))

    def _advance(self, sims: Array, trials: Array, bias: Array, result: Steps) -> None:
        steps = bias.shape[1]
        recorded = self.batch.rollout(steps, bias[trials], record=self._recorded, ids=sims)
        result.state.qpos[trials, :, -len(self._qpos) :] = recorded["qpos"].take(self._qpos, axis=2)
        result.state.qvel[trials, :, -len(self._qvel) :] = recorded["qvel"].take(self._qvel, axis=2)
        result.torque[trials] = recorded["actuator_force"]
        forces = recorded["sensordata"].reshape(len(sims), steps, -1, 3)[:, :, : len(self._sensed)]
        if "cfrc_int" in recorded:
            forces = _balanced(forces, unexplained=recorded["cfrc_int"][:, :, 1, 3:])
        result.contact_force[trials[:, None], :, self._sensed] = forces.swapaxes(1, 2)
        result.diverged[trials] = self.batch.warning[sims, :, 1].any(axis=1)

    def link_poses(self) -> tuple[Array, Array]:
        pos, quat = self.batch.xpos, self.batch.xquat
        self.batch.forward(stage=mujoco.mjtStage.mjSTAGE_POS)
        return pos[:, 1:], quat[:, 1:]


def _balanced(forces: Array, unexplained: Array) -> Array:
    """Correct contact forces, each by its share of the load, until they account for the robot's acceleration.

    A solver that stops early reports forces that it never applied: twice the weight, on average, at one
    iteration. `unexplained` is the force that the base's free joint would have to supply.
    """
    size = np.abs(forces).sum(axis=3, keepdims=True)
    balanced: Array = forces + unexplained[:, :, None] * size / np.maximum(size.sum(axis=2, keepdims=True), 1e-9)
    return balanced
