"""MuJoCo, with every physics step of a call inside `mujoco.batch`."""

from collections import defaultdict
from collections.abc import Sequence

import mujoco
import numpy as np

from harness.engines.base import Engine, JointCommand, Physics, Steps
from harness.engines.mujoco.callbacks import without_callbacks
from harness.engines.mujoco.group import Group
from harness.engines.mujoco.model import stops_early
from harness.engines.world import World
from harness.frames import Array
from harness.robot import Feature, Robot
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
    can_fork = True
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
        self._groups = [Group(robot, physics, worlds, np.array(trials)) for trials in on_terrain.values()]
        model = self._groups[0].batch.model
        joints, (base_qpos, base_qvel) = scalar_joints(model), (0, 0) if physics.fixed_base else (7, 6)
        self._qpos = np.r_[:base_qpos, model.jnt_qposadr[joints]]
        self._qvel = np.r_[:base_qvel, model.jnt_dofadr[joints]]
        self._sensed = np.flatnonzero([link.touches_ground for link in robot.links])
        needs_balancing = stops_early(model.opt) and not physics.fixed_base
        self._recorded = (*RECORDED, "cfrc_int") if needs_balancing else RECORDED
        self._gains: bytes | None = None
        self._shares: tuple[list[int], list[tuple[Group, Array, Array]]] = [], []

    def link_poses(self) -> tuple[Array, Array]:
        shape = (len(self.worlds), len(self.robot.links))
        pos, quat = np.empty((*shape, 3)), np.empty((*shape, 4))
        for group in self._groups:
            pos[group.trials], quat[group.trials] = group.link_poses()
        return pos, quat

    def _by_group(self, trials: Array) -> list[tuple[Group, Array, Array]]:
        """Each group that has some of these trials, with their simulations in it and the trials themselves."""
        if (key := trials.tolist()) != self._shares[0]:
            shares = [(group, *group.select(trials)) for group in self._groups]
            self._shares = key, [share for share in shares if len(share[1])]
        return self._shares[1]

    def _reset(self, trials: Array) -> None:
        for group, sims, chosen in self._by_group(trials):
            batch, state = group.batch, self.state[chosen]
            batch.reset(sims, stage=mujoco.mjtStage.mjSTAGE_NONE)
            batch.qpos[sims[:, None], self._qpos] = state.qpos[:, -len(self._qpos) :]
            batch.qvel[sims[:, None], self._qvel] = state.qvel[:, -len(self._qvel) :]
            if self.physics.fixed_base:
                batch.mocap_pos[sims, 0], batch.mocap_quat[sims, 0] = state.base_pos_w, state.base_quat_w

    def _fork(self, leader: int, trials: Array) -> None:
        """A simulation is its row of `batch.state`, the solver's warm start included."""
        ((group, sims, _),) = self._by_group(np.append(leader, trials))
        group.batch.state[sims[1:]] = group.batch.state[sims[0]]

    def _set_base_velocity(self, trials: Array) -> None:
        for group, sims, chosen in self._by_group(trials) if not self.physics.fixed_base else ():
            group.batch.qvel[sims, :3] = self.state.base_lin_vel_w[chosen]

    def _step(self, command: JointCommand, trials: Array, result: Steps) -> None:
        if not len(trials):
            return
        if (gains := command.kp.tobytes() + command.kd.tobytes()) != self._gains:
            self._gains = gains
            for group in self._groups:
                group.set_gains(command.kp, command.kd)
        bias = command.bias(result.torque.shape[1])
        with without_callbacks():
            if self.physics.torque_speed is None:
                self._advance(trials, bias, result)
                return
            for step in (slice(index, index + 1) for index in range(bias.shape[1])):
                for group, _, _ in self._by_group(trials):
                    group.limit_torques()
                self._advance(trials, bias[:, step], result.during(step))

    def _advance(self, trials: Array, bias: Array, result: Steps) -> None:
        steps, shares, parts = bias.shape[1], self._by_group(trials), []
        for group, sims, chosen in shares:
            parts.append(group.batch.rollout(steps, bias[chosen], record=self._recorded, ids=sims))
            result.diverged[chosen] = group.batch.warning[sims, :, 1].any(axis=1)
        recorded = parts[0]
        if len(parts) > 1:
            trials = np.concatenate([chosen for _, _, chosen in shares])
            recorded = {name: np.concatenate([part[name] for part in parts]) for name in self._recorded}
        result.state.qpos[trials, :, -len(self._qpos) :] = recorded["qpos"].take(self._qpos, axis=2)
        result.state.qvel[trials, :, -len(self._qvel) :] = recorded["qvel"].take(self._qvel, axis=2)
        result.torque[trials] = recorded["actuator_force"]
        forces = recorded["sensordata"].reshape(len(trials), steps, -1, 3)[:, :, : len(self._sensed)]
        if "cfrc_int" in recorded:
            forces = _balanced(forces, unexplained=recorded["cfrc_int"][:, :, 1, 3:])
        result.contact_force[trials[:, None], :, self._sensed] = forces.swapaxes(1, 2)


def _balanced(forces: Array, unexplained: Array) -> Array:
    """Correct contact forces, each by its share of the load, until they account for the robot's acceleration.

    A solver that stops early reports forces that it never applied: twice the weight, on average, at one
    iteration. `unexplained` is the force that the base's free joint would have to supply.
    """
    size = np.abs(forces)
    size = size[..., :1] + size[..., 1:2] + size[..., 2:]
    balanced: Array = forces + unexplained[:, :, None] * size / np.maximum(size.sum(axis=2, keepdims=True), 1e-9)
    return balanced
