"""Replay a recording's targets in an engine, in short runs that each start from the recorded state."""

from dataclasses import replace

import numpy as np

from harness.analysis.transfer.experiment import Experiment
from harness.analysis.transfer.motion import Motion, path_from_start, recorded_motion
from harness.engines import ENGINES, Engine, JointCommand, World
from harness.errors import NotApplicable, SetupError, SimulationError
from harness.frames import Array
from harness.robot import Robot

EXCERPT, LEAST_EXCERPT = 2.0, 0.5
FREE_RUN = 0.2
"""In seconds. A robot that walks on recorded targets, with no feedback, soon falls, whatever the model."""
MOST_DELAY = 0.1


class Excerpts:
    """Up to `seconds` of a recording, spread evenly over its parts that have no gap and no change of gains."""

    def __init__(self, experiment: Experiment, seconds: float) -> None:
        experiment.check_replayable()
        self.experiment, dt = experiment, experiment.trace.info.dt
        stretches = experiment.stretches(steady_gains=True)
        stretches = stretches[experiment.gain("kp", stretches[:, 0])[:, experiment.joints].any(axis=1)]
        length = min(round(EXCERPT / dt), int(np.diff(stretches).max(initial=0)))
        if length < max(LEAST_EXCERPT / dt, 4):
            raise SetupError(
                f"{experiment.name} has no {LEAST_EXCERPT:g} s with the motors on, steady gains and no gap, "
                "so there is nothing to replay."
            )
        self._run = length if experiment.fixed_base else max(2, round(FREE_RUN / dt))
        length -= length % self._run
        starts = np.concatenate([np.arange(first, stop - length + 1, length) for first, stop in stretches])
        count = min(len(starts), max(1, round(seconds / (length * dt))))
        self.rows: Array = starts[((np.arange(count) + 0.5) * len(starts) / count).astype(int), None] + np.arange(
            length
        )
        """(excerpts, rows) of the trace."""
        self.recorded = recorded_motion(experiment, self.rows, self._run)

        firsts, self._lead = (
            self.rows.reshape(-1, self._run)[:, 0],
            int(np.ceil(max(MOST_DELAY, experiment.robot.delay) / dt)),
        )
        around = (firsts[:, None] + np.arange(-self._lead, self._run)).clip(0)
        self._start = experiment.state(firsts)
        self._kp, self._kd = experiment.gain("kp", firsts), experiment.gain("kd", firsts)
        target, speed, torque = (experiment.at(name, around) for name in ("target", "target_vel", "feedforward"))
        self._asked = self._kp[:, None] * target + self._kd[:, None] * speed + torque
        """The part of the PD law that the recording's commands decide, from `_lead` rows before each run."""

    @property
    def seconds(self) -> float:
        return float(self.rows.size * self.experiment.trace.info.dt)

    def replay(self, engine: str, robot: Robot | None = None) -> Motion:
        """On the experiment's robot, or on another with the same joints."""
        robot, kind = robot or self.experiment.robot, ENGINES[engine]
        if reason := kind.cannot_hold(robot):
            raise NotApplicable(f"{engine}: {reason}")
        runs = np.arange(len(self._kp))
        size = min(kind.batch_size, len(runs))
        with kind(robot, self.experiment.physics, [World()] * size) as simulator:
            parts = [self._simulate(simulator, runs[first : first + size]) for first in range(0, len(runs), size)]
        whole = (np.concatenate(part) for part in zip(*parts, strict=True))
        return Motion(*(values.reshape(*self.rows.shape, *values.shape[2:]) for values in whole))

    def with_delay(self, delay: float) -> Robot:
        return replace(self.experiment.robot, delay=delay)

    def _simulate(self, simulator: Engine, runs: Array) -> tuple[Array, ...]:
        experiment, robot, step = self.experiment, simulator.robot, simulator.physics.dt
        dt, joints, strength = experiment.trace.info.dt, experiment.joints, robot.joint_values("strength")
        steps = int(np.ceil(self._run * dt / step - 1e-6))
        padded, trials = np.resize(runs, len(simulator.worlds)), np.arange(len(runs))
        asked = _means(self._asked[padded], self._lead + (np.arange(steps + 1) * step - robot.delay) / dt)
        command = JointCommand(
            np.zeros(1), strength * self._kp[padded], strength * self._kd[padded], 0, strength * asked
        )
        start = self._start[runs]
        simulator.reset(start, trials)
        result = simulator.step(command, steps, trials)
        if result.diverged[trials].any():
            raise SimulationError(f"the replay of {experiment.name} diverged. Check its gains, units and armature.")
        qpos = np.hstack([start.qpos[:, None], result.state.qpos[trials]])
        qvel = np.hstack([start.qvel[:, None], result.state.qvel[trials]])
        edges = np.arange(self._run + 1) * dt / step
        qpos, qvel = _between(qpos, edges[:-1]), _between(qvel, edges[:-1])
        # A driver reports the torque that it asked for, as it was just before the row; a simulation, the row's mean.
        torque = result.torque[trials] / np.maximum(strength, 1e-9)
        torque = _between(torque, edges[:-1] - 1) if experiment.trace.info.log else _means(torque, edges)
        feet = np.array(robot.feet, dtype=int)[experiment.feet]
        touches = result.contact_force[trials][:, :, feet].any(axis=3).astype(float)
        contact = _between(touches, edges[:-1]) > 0
        path = path_from_start(qpos[..., :3], start.base_quat_w)
        return qpos[..., 7 + joints], qvel[..., 6 + joints], torque[..., joints], contact, path


def _between(values: Array, places: Array) -> Array:
    """(runs, n, columns) values, interpolated at places along their second axis."""
    places = places.clip(0, values.shape[1] - 1)
    before = np.minimum(places.astype(int), values.shape[1] - 2)
    share = (places - before)[:, None]
    return np.asarray((1 - share) * values[:, before] + share * values[:, before + 1])


def _means(held: Array, edges: Array) -> Array:
    """The mean of a held signal between each two edges. It is continuous in them, so a delay can be fitted."""
    total = np.cumsum(np.hstack([0 * held[:, :1], held]), axis=1)
    inside = edges.clip(0, held.shape[1])
    beyond = (edges - inside)[:, None]
    reached = _between(total, inside) + beyond * np.where(beyond < 0, held[:, :1], held[:, -1:])
    return np.asarray(np.diff(reached, axis=1) / np.diff(edges)[:, None])
