"""Why each trial of the goal task failed, by the evidence in its trace and in a rerun with no latency."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from harness import frames
from harness.analysis.navigation.record import FULL, Cell, Failure, Mode, Navigation
from harness.engines import ENGINES
from harness.errors import SetupError
from harness.execution.executor import Executor
from harness.execution.runner import run_trials
from harness.results import Trials
from harness.rollout import Subject
from harness.scenario import Reach
from harness.trace import Ending, Trace

LAST_SECONDS = 1.5
"""Before the end, in which a misstep counts as its cause."""
GAP_DEPTH, GAP_WIDTH = 0.05, 0.65
"""As shares of the standing height: the least that the ground dips, and the furthest that a gap's side can be."""
TIPPED, TIPPED_OVER_BY = np.radians(45), np.radians(20)
SINKING = 0.8
"""In m/s."""


def tabulate(subject: Subject, trials: Trials, executor: Executor | int | None = None) -> Navigation:
    """One cell for each case, terrain and sight. Trials that collided are run again with no latency."""
    names: dict[tuple[str, str, str, str], list[str]] = defaultdict(list)
    failed: dict[tuple[str, str, str, str], dict[str, Trace]] = defaultdict(dict)
    for entry in trials.entries:
        record, trial = entry.record, (trace := entry.load()).trial
        if not isinstance(trial.task, Reach):
            raise SetupError(f"the navigation table is for trials of Reach(), not of {trial.task}.")
        terrain = trial.terrain.name or trial.terrain.describe() or "plane"
        names[key := (record.engine, terrain, trial.sight.describe() or FULL, record.case)].append(record.name)
        if record.ending is not Ending.ARRIVED:
            failed[key][record.name] = trace
    cells = []
    for key, its_trials in names.items():
        engine, terrain, sight, _ = key
        failures = tuple(_failures(subject, engine, failed[key], executor))
        cells.append(Cell(engine=engine, terrain=terrain, sight=sight, trials=tuple(its_trials), failures=failures))
    return Navigation(cells=tuple(cells))


def _failures(
    subject: Subject, engine: str, failed: Mapping[str, Trace], executor: Executor | int | None
) -> Iterator[Failure]:
    found = {name: failure_mode(trace) for name, trace in failed.items()}
    late = [name for name, (mode, _) in found.items() if mode is Mode.COLLISION and _sees_late(failed[name])]
    if late and engine in ENGINES.names():  # a rig cannot repeat a trial
        prompt = [replace(trial := failed[name].trial, sight=replace(trial.sight, latency=0.0)) for name in late]
        for name, again in zip(late, run_trials(subject, prompt, engine, executor), strict=True):
            arrives = again.info.ending is Ending.ARRIVED
            outcome = "arrives" if arrives else f"fails too: it {again.info.ending} at {again.end_time:.2f} s"
            mode = Mode.LATENCY if arrives else Mode.COLLISION
            found[name] = mode, f"{found[name][1]}; with no latency the same trial {outcome}"
    for name, (mode, evidence) in found.items():
        yield Failure(trial=name, index=failed[name].trial.index, mode=mode, evidence=evidence)


def failure_mode(trace: Trace) -> tuple[Mode, str]:
    """What the trace alone shows. Whether latency is to blame for a collision takes a rerun."""
    ending, last = trace.info.ending, trace.window(trace.end_time - LAST_SECONDS)
    ended = f"{'it ' * (ending is not Ending.INVALID_ACTION)}{ending} at {trace.end_time:.2f} s"
    if ending in (Ending.INVALID_ACTION, Ending.STOPPED):
        return Mode.STOPPED, ended
    if ending in (Ending.TIME, Ending.STALLED):
        if "base_pos_w" in trace.channels:
            ended += f", {np.linalg.norm(trace.base_pos_w[-1, :2] - trace.trial.goal):.1f} m from the goal"
        return Mode.NO_WAY, ended
    if ending is Ending.OFF_PILLARS:
        return Mode.MISSED_GAP, ended
    if "contact_force_peak" not in trace.channels:
        return Mode.BALANCE, f"{ended}, and the rig cannot tell whether it struck anything first"
    if (struck := _struck(last)) and not _is_falling(trace, struck[0]):
        return Mode.COLLISION, struck[1] if ending is Ending.COLLIDED else f"{struck[1]}, and {ended}"
    if misstep := _step_into_a_gap(last):
        return Mode.MISSED_GAP, f"{misstep}, and {ended}"
    tilt = np.degrees(frames.tilt(trace.base_quat_w[-1]))
    how = f"it went down at {trace.end_time:.2f} s" if ending is Ending.COLLIDED else ended
    return Mode.BALANCE, f"{how}, tilted by {tilt:.0f} degrees, with no obstacle struck or gap stepped into before"


def _struck(last: Trace) -> tuple[int, str] | None:
    """The row of the whole trial at which a link other than a foot was first hit, and the blow in words."""
    force = last.contact_force_peak * ~np.isin(last.info.links, last.info.feet)
    if not force.any():
        return None
    link = force.max(axis=0).argmax()
    row = int(np.argmax(force[:, link] > 0))
    words = f"its {last.info.links[link]} was struck at {last.time[row]:.2f} s with {force.max():.0f} N"
    return last.first_row + row, words


def _is_falling(trace: Trace, row: int) -> bool:
    """Whether the robot was already on its way down, so that what it struck is only where it landed."""
    tilt = frames.tilt(trace.base_quat_w[max(0, row - round(0.5 / trace.info.dt)) : row + 1])
    sinks = frames.rotate(trace.base_quat_w[row], trace.base_lin_vel_b[row])[2] < -SINKING
    return bool(sinks or tilt[-1] > TIPPED or tilt[-1] - tilt[0] > TIPPED_OVER_BY)


def _step_into_a_gap(last: Trace) -> str | None:
    """A foot stood where the ground is higher both towards the goal and away from it."""
    leg, terrain = last.info.standing_height, last.trial.terrain
    for row, foot in np.argwhere(last.foot_contact.any(axis=1))[::4].tolist():
        place = last.foot_pos_w[row, foot].astype(float)
        way = np.append(last.trial.goal - place[:2], 0)
        steps = np.linspace(0, GAP_WIDTH * leg, 8)[1:, None] * way / np.linalg.norm(way)
        sides = terrain.height(place + np.array([steps, -steps]) + (0, 0, leg / 2)) - place[2]
        if (np.where(sides < leg / 2, sides, 0).max(axis=1) > GAP_DEPTH * leg).all():
            return f"its {last.info.feet[foot]} stood in a gap at {last.time[row]:.2f} s"
    return None


def _sees_late(trace: Trace) -> bool:
    sensors, sight = trace.info.sensors, trace.trial.sight
    if sensors is None or sight.blind or not sensors.images:
        return False
    return (sensors.latency if sight.latency is None else sight.latency) > 0
