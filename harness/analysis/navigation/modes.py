"""Why each trial of the goal task failed, by the evidence in its trace and in a rerun with no latency."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from harness import frames
from harness.analysis.navigation.record import FULL, Cell, Failure, Mode, Navigation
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
    """One cell for each case. Trials that collided are run again with no latency."""
    by_case = defaultdict(list)
    for entry in trials.entries:
        by_case[entry.record.engine, entry.record.case].append(entry)
    cells = []
    for (engine, _), entries in by_case.items():
        first = entries[0].load().trial
        if not isinstance(first.task, Reach):
            raise SetupError(f"the navigation table is for trials of Reach(), not of {first.task}.")
        failed = {entry.record.name: entry.load() for entry in entries if entry.record.ending is not Ending.ARRIVED}
        found = {name: failure_mode(trace) for name, trace in failed.items()}
        late = [name for name, (mode, _) in found.items() if mode is Mode.COLLISION and _sees_late(failed[name])]
        prompt = [replace(failed[name].trial, sight=replace(first.sight, latency=0.0)) for name in late]
        for name, again in zip(late, run_trials(subject, prompt, engine, executor) if late else (), strict=True):
            arrives = again.info.ending is Ending.ARRIVED
            outcome = "arrives" if arrives else f"fails too: it {again.info.ending} at {again.end_time:.2f} s"
            mode = Mode.LATENCY if arrives else Mode.COLLISION
            found[name] = mode, f"{found[name][1]}; with no latency the same trial {outcome}"
        failures = (
            Failure(trial=name, index=failed[name].trial.index, mode=mode, evidence=evidence)
            for name, (mode, evidence) in found.items()
        )
        labels = {
            "terrain": first.terrain.name or first.terrain.describe() or "plane",
            "sight": first.sight.describe() or FULL,
        }
        names = tuple(entry.record.name for entry in entries)
        cells.append(Cell(engine=engine, trials=names, failures=tuple(failures), **labels))
    return Navigation(cells=tuple(cells))


def failure_mode(trace: Trace) -> tuple[Mode, str]:
    """What the trace alone shows. Whether latency is to blame for a collision takes a rerun."""
    ending, last = trace.info.ending, trace.window(trace.end_time - LAST_SECONDS)
    ended = f"it {ending} at {trace.end_time:.2f} s" if ending is not Ending.INVALID_ACTION else str(ending)
    if ending in (Ending.TIME, Ending.STALLED):
        left = np.linalg.norm(trace.base_pos_w[-1, :2] - trace.trial.goal)
        return Mode.NO_WAY, f"{ended}, {left:.1f} m from the goal"
    if ending is Ending.OFF_PILLARS:
        return Mode.MISSED_GAP, ended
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
    words = f"{last.info.links[link]} was struck at {last.time[row]:.2f} s with {force.max():.0f} N"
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
            return f"{last.info.feet[foot]} stood in a gap at {last.time[row]:.2f} s"
    return None


def _sees_late(trace: Trace) -> bool:
    sensors, sight = trace.info.sensors, trace.trial.sight
    if sensors is None or sight.blind or not sensors.images:
        return False
    return (sensors.latency if sight.latency is None else sight.latency) > 0
