"""Run a policy on the commands that the robot was given."""

from itertools import pairwise

import numpy as np

from harness.analysis.transfer.experiment import Experiment
from harness.analysis.transfer.gap import Gap
from harness.analysis.transfer.measures import measure
from harness.analysis.transfer.motion import Motion, path_from_start, recorded_motion
from harness.errors import NotApplicable
from harness.execution.runner import run_trials
from harness.rollout import Subject
from harness.scenario import Command, Scenario, Walk
from harness.trace import Trace

PIECE = 30.0
"""A longer recording makes several scenarios, of at most this many seconds."""
INTERVAL = 0.1
"""Commands are sampled this often, in seconds, and rounded to 0.01."""
LEAST_SECONDS = 1.0


def command_scenarios(name: str, trace: Trace) -> dict[str, Scenario]:
    """All of a recording's commands, by case; none if it has no commands or its base was fixed."""
    if "command" not in trace.channels or (trace.info.log and trace.info.log.fixed_base):
        return {}
    edges = np.linspace(trace.time[0], trace.end_time, int(np.ceil(len(trace) * trace.info.dt / PIECE - 0.01) or 1) + 1)
    if len(edges) == 2:
        return {name: _scenario(trace)}
    return {f"{name} {start:.0f}-{end:.0f} s": _scenario(trace.window(start, end)) for start, end in pairwise(edges)}


def _scenario(trace: Trace) -> Scenario:
    dt = trace.info.dt
    rows = np.arange(0, len(trace), max(1, round(INTERVAL / dt)))
    commands = trace.command[rows].astype(float).round(2) + 0.0
    changes = np.flatnonzero(np.diff(commands, axis=0).any(axis=1)) + 1
    events = [Command(round(float(rows[index] * dt), 4), *commands[index].tolist()) for index in changes]
    return Scenario(Walk(*commands[0].tolist()), seconds=round(len(trace) * dt, 4), events=events)


def policy_gap(experiment: Experiment, subject: Subject, engine: str, seconds: float = PIECE) -> Gap:
    """Over the start of the recording's longest stretch without a gap. The simulated robot starts standing."""
    experiment.require("running the policy", "command")
    if experiment.fixed_base:
        raise NotApplicable(f"running the policy needs a free base, and that of {experiment.name} was fixed")
    trace, stretches = experiment.trace, experiment.stretches(steady_gains=False)
    dt, step = trace.info.dt, subject.contract.control_dt
    first, stop = max(stretches.tolist(), key=lambda stretch: stretch[1] - stretch[0], default=(0, 0))
    if (seconds := min(seconds, (stop - first) * dt)) < LEAST_SECONDS:
        raise NotApplicable(f"running the policy needs {LEAST_SECONDS:g} s of {experiment.name} without a gap")
    part = trace.window(trace.time[first], trace.time[first] + seconds)
    [run] = run_trials(subject, [_scenario(part).trial(0)], engine, jobs=1)
    since = np.arange(max(2, min(len(run), int(seconds / step)))) * step
    rows = np.minimum(first + np.rint(since / dt).astype(int), stop - 1)[None]
    kept, joints = np.arange(len(since)).clip(max=len(run) - 1)[None], experiment.joints
    simulated = Motion(
        run.joint_pos[kept][..., joints],
        run.joint_vel[kept][..., joints],
        (run.torque / np.maximum(subject.robot.joint_values("strength"), 1e-9))[kept][..., joints],
        run.foot_contact[kept, 0][..., experiment.feet],
        path_from_start(run.base_pos_w[kept], run.base_quat_w[:1]),
    )
    time = trace.time[first] + since[None]
    gap = measure(experiment, engine, "commands", time, recorded_motion(experiment, rows, len(since)), simulated)
    if not run.ended_early:
        return gap
    ending = f"at {time[0, 0] + run.end_time:.2f} s, the simulated trial ended: {run.info.ending}"
    return gap.model_copy(update={"first_divergence": gap.first_divergence or ending, "ended_early": ending})
