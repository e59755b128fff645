"""Recompute a policy's actions from the recorded state, to expose a deploy program that builds other observations."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from harness.analysis.transfer.experiment import Experiment
from harness.analysis.transfer.motion import rms
from harness.analysis.verify import Parity, trace_parity
from harness.errors import NotApplicable, SetupError
from harness.frames import Array
from harness.robot import State
from harness.rollout import Subject
from harness.scenario import Terrain

CHECK = "recomputed actions"
LEAST_CALLS, MOST_CALLS = 25, 500
TOLERANCE = 0.1
"""As a share of how much the actions vary. A logger seldom catches the very samples that the policy read."""
EXPLAINED = 0.5
FACTORS = (-1.0, 0.0, 0.05, 0.25, 0.5, 2.0, 4.0, 20.0)
NEEDS = {"command": "command", "angular_velocity": "base_ang_vel_b", "linear_velocity": "base_lin_vel_b"}
NEEDS |= {"joint_velocity": "joint_vel"} | dict.fromkeys(("gravity", "euler_angles", "orientation"), "base_quat_w")


def action_parity(experiment: Experiment, subject: Subject) -> list[Parity]:
    """With the deploy program's own observations in the recording, they are checked term by term instead."""
    if subject.perceives:
        raise NotApplicable("recomputing the actions needs the readings of `sensors`, and logs do not give them")
    needed = dict.fromkeys(NEEDS[term.term] for term in subject.contract.terms if term.term in NEEDS)
    channels = experiment.trace.channels
    experiment.require("recomputing the actions", *needed, "action" if "action" in channels else "target")
    if missing := [name for name in subject.contract.joints if name not in experiment.joint_names]:
        raise NotApplicable(f"recomputing the actions needs {', '.join(missing)}, which {experiment.name} lacks")
    calls = _Calls(experiment, subject)
    return calls.verified() if "observation" in channels else [calls.recomputed()]


class _Calls:
    """The rows at which the policy ran, from when the gains became the contract's."""

    def __init__(self, experiment: Experiment, subject: Subject) -> None:
        self._experiment, self._subject = experiment, subject
        trace, driven = experiment.trace, subject.wiring.driven
        stretches = experiment.stretches(steady_gains=True)
        is_policy = np.isclose(experiment.gain("kp", stretches[:, 0]), subject.wiring.kp, rtol=0.01)[:, driven].all(1)
        if not is_policy.any():
            raise NotApplicable(f"the gains in {experiment.name} are never the contract's, so another program ran")
        self._period = subject.contract.control_dt / trace.info.dt
        if self._period < 0.99:
            raise NotApplicable(f"{experiment.name} has fewer rows than the policy has calls")
        first, stop = max(stretches[is_policy].tolist(), key=lambda stretch: stretch[1] - stretch[0])
        self.rows = np.arange(first, stop)
        if self._period > 1.01:
            output = trace.channels["action" if "action" in trace.channels else "target"][first:stop]
            self.rows = first + np.flatnonzero(np.r_[True, (output[1:] != output[:-1]).any(axis=1)])
        self.rows = self.rows[:MOST_CALLS]
        if len(self.rows) < LEAST_CALLS:
            raise NotApplicable(f"{experiment.name} has fewer than {LEAST_CALLS} calls of the policy in a row")
        self._command = trace.channels.get("command", np.zeros((len(trace), 3)))
        self._actions = trace.action[self.rows].astype(float) if "action" in trace.channels else self._from_targets()
        if self._actions.shape[1] != len(driven):
            raise SetupError(f"{experiment.name} has {self._actions.shape[1]} actions, and the policy {len(driven)}.")

    def _from_targets(self) -> Array:
        wiring, share = self._subject.wiring, self._subject.contract.action.filter
        offsets = (self._experiment.at("target", self.rows) - wiring.action_offset)[:, wiring.driven]
        scale = wiring.action_scale[wiring.driven]
        filtered = offsets / np.where(scale == 0, np.inf, scale)
        return np.asarray((filtered - (1 - share) * np.vstack([0 * filtered[:1], filtered[:-1]])) / share)

    def verified(self) -> list[Parity]:
        experiment, rows = self._experiment, self.rows
        state = experiment.state(rows)
        arrays = {
            "joint_names": np.array(experiment.robot.joint_names),
            "time": (rows - rows[0]) * experiment.trace.info.dt,
            "qpos": state.qpos,
            "qvel": state.qvel,
            "command": self._command[rows],
            "obs": experiment.trace.observation[rows],
            "action": self._actions,
        } | ({"target": experiment.at("target", rows)} if "target" in experiment.trace.channels else {})
        with TemporaryDirectory(prefix="harness-") as folder:
            np.savez(path := Path(folder, "recording.npz"), allow_pickle=False, **arrays)
            return list(trace_parity(self._subject, path))

    def recomputed(self) -> Parity:
        dt, contract = self._experiment.trace.info.dt, self._subject.contract
        if not np.isclose(period := float(np.mean(np.diff(self.rows))), self._period, rtol=0.1):
            rates = f"{1 / (period * dt):.4g} Hz, and the contract runs at {contract.control_hz:g} Hz"
            return Parity(CHECK, False, f"The recorded actions change at {rates}.")
        lags = np.arange(-1, np.ceil(self._period) + 1, dtype=int)
        errors = self._errors(lags, np.ones((len(lags), 1)))
        lag, error = lags[errors.argmin()], errors.min()
        found = f"{error:.1%} over {len(self.rows)} calls, from the state {1000 * lag * dt:.3g} ms before each"
        if error <= TOLERANCE:
            return Parity(CHECK, True, f"They differ from the recorded ones by {found}.")
        names, factors = zip(*self._faults(), strict=True)
        better = self._errors(np.full(len(names), lag), np.array(factors))
        cause = (
            "No one term's scale explains it. Either another policy ran, or its observations differ in another way: "
            "map `observation` to see which. A policy with a clock or a memory must be recorded from its start."
        )
        if better.min() < EXPLAINED * error:
            cause = f"With {names[better.argmin()]} they differ by {better.min():.1%}: check it in the deploy program."
        return Parity(CHECK, False, f"They differ from the recorded ones by {found}. {cause}")

    def _faults(self) -> Iterator[tuple[str, Array]]:
        """Ways in which one term may be wrong, each as factors on the observation."""
        observer = self._subject.controller([Terrain()]).observer
        for index, term in enumerate(self._subject.contract.observation.terms):
            scale, columns = np.broadcast_to(term.scale, observer.widths[index]), observer.columns(index)
            changes = {"unscaled": 1 / np.where(scale == 0, 1, scale)} | {f"times {f:g}": np.array(f) for f in FACTORS}
            if len(scale) == 3:
                changes |= {f"flipped in value {i}": flip for i, flip in enumerate(1 - 2 * np.eye(3))}
            for change, factor in changes.items():
                factors = np.ones(len(observer.layout))
                factors[columns] = factor
                yield f"{term.term} {change}", factors

    def _errors(self, lags: Array, factors: Array) -> Array:
        """For each lag with its factors: the typical error. The policy remembers the recorded actions, not its own."""
        trials, last = len(lags), len(self._experiment.trace) - 1
        rows = (self.rows[:, None] - lags).clip(0, last)
        distinct, places = np.unique(rows, return_inverse=True)
        states: State = self._experiment.state(distinct)[places.reshape(rows.shape)]
        controller, errors = self._subject.controller([Terrain()] * trials), []
        wiring = self._subject.wiring
        for call, recorded in enumerate(self._actions):
            observation = controller.observe(states[call], self._command[rows[call]])
            action = controller.infer((observation * factors).astype(np.float32))
            errors.append(rms(action.clip(*wiring.action_range) - recorded.clip(*wiring.action_range), axis=1))
            controller.decode(np.tile(recorded, (trials, 1)))
        spread = max(float(rms(self._actions.std(axis=0))), 0.01)
        return np.asarray(np.nan_to_num(np.quantile(errors, 0.75, axis=0), nan=np.inf) / spread)
