"""How the base moves, and how well that follows the command."""

import numpy as np

from harness import frames
from harness.frames import Array
from harness.metrics.base import EmptyWindow, metric, steady, window
from harness.scenario import Command, Push, Reach
from harness.scenario.tasks import GOAL_SECONDS
from harness.trace import Trace

STRIDE = 0.7
"""Seconds over which velocity is averaged to take out the sway of the gait."""
RECOVERED = 0.15
"""Within this many m/s of the speed before a push."""
RESPONDED = 0.63


def twist(trace: Trace) -> Array:
    """(rows, 3): vx, vy and yaw rate in the base's frame, to set against the command."""
    return np.column_stack([trace.base_lin_vel_b[:, :2], trace.base_ang_vel_b[:, 2]]).astype(float)


def stride_averaged(trace: Trace, values: Array) -> Array:
    """The mean over a stride around each row."""
    half, rows = round(STRIDE / trace.info.dt / 2), np.arange(len(values))
    first, last = np.maximum(rows - half, 0), np.minimum(rows + half + 1, len(values))
    sums = np.vstack([np.zeros_like(values[:1]), np.cumsum(values, axis=0)])
    averaged: Array = (sums[last] - sums[first]) / (last - first)[:, None]
    return averaged


@metric("m/s")
def mean_vx(trace: Trace) -> float:
    """Forward velocity in the base's frame, over the last 60% of the trial."""
    return float(twist(steady(trace))[:, 0].mean())


@metric("m/s")
def mean_vy(trace: Trace) -> float:
    """Leftward velocity in the base's frame, over the last 60% of the trial."""
    return float(twist(steady(trace))[:, 1].mean())


@metric("rad/s")
def mean_yaw_rate(trace: Trace) -> float:
    """Angular velocity about the base's z axis, over the last 60% of the trial."""
    return float(twist(steady(trace))[:, 2].mean())


@metric("m")
def mean_base_height(trace: Trace) -> float:
    """The base's height in the world, over the last 60% of the trial."""
    return float(steady(trace).base_pos_w[:, 2].mean(dtype=float))


@metric("m/s", "lower", margin=0.02)
def drift_speed(trace: Trace) -> float:
    """The size of the mean horizontal velocity, over the last 60% of the trial."""
    return float(np.hypot(mean_vx(trace), mean_vy(trace)))


@metric("rad/s", "lower", margin=0.02)
def heading_drift(trace: Trace) -> float:
    """How fast the heading turns beyond what was commanded, over the last 60% of the trial."""
    part = steady(trace)
    turning = np.polyfit(part.time, np.unwrap(frames.heading(part.base_quat_w)), 1)[0]
    return float(abs(turning - part.command[:, 2].mean()))


@metric("%", "lower", margin=0.03)
def tracking_error(trace: Trace) -> dict[str, float]:
    """The steady velocity's error as a share of the command, in travel or in turning; over 100% is the wrong way."""
    part = _after_last_command(trace)
    wanted, error = part.command.mean(axis=0), (twist(part) - part.command).mean(axis=0)
    parts = {"travel": slice(0, 2), "turning": slice(2, 3)}
    return {
        name: float(np.linalg.norm(error[axes]) / np.linalg.norm(wanted[axes]))
        for name, axes in parts.items()
        if wanted[axes].any()
    }


@metric("%", "lower", margin=0.03)
def turning_error(trace: Trace) -> float:
    """The steady yaw rate's error as a share of the commanded one."""
    part = _after_last_command(trace)
    return float(abs(twist(part)[:, 2].mean() / part.command[:, 2].mean() - 1))


@metric("%")
def response(trace: Trace) -> float:
    """The share of the command that is achieved along it: 0 is ignoring it, and below 0 the wrong way."""
    part = _after_last_command(trace)
    wanted = part.command.mean(axis=0)
    return float(twist(part).mean(axis=0) @ wanted / (wanted @ wanted))


@metric("m/s", "lower", margin=0.02)
def velocity_error(trace: Trace) -> float:
    """The size of the mean error in horizontal velocity, over the last 60% of the trial.

    A policy that takes a goal picks its own speed, so its error is its speed across the way from where it is to
    the goal, and what it lacks of the pace that would get it there in time.
    """
    part, trial = steady(trace), trace.info.trial
    if trial and isinstance(trial.task, Reach) and trace.info.sensors and trace.info.sensors.goal:
        goal, planar = complex(*trial.goal), np.array([1, 1j, 0])
        bearing = np.angle(goal - part.base_pos_w @ planar)
        along = (frames.rotate(part.base_quat_w, part.base_lin_vel_b) @ planar * np.exp(-1j * bearing)).mean()
        return float(np.hypot(max(abs(goal) / max(trial.seconds, GOAL_SECONDS) - along.real, 0), along.imag))
    return float(np.linalg.norm((twist(part) - part.command)[:, :2].mean(axis=0)))


@metric("rad/s", "lower", margin=0.02)
def wobble(trace: Trace) -> float:
    """The RMS of the base's roll and pitch rates, over the last 60% of the trial."""
    return float(np.sqrt((steady(trace).base_ang_vel_b[:, :2] ** 2).sum(axis=1).mean()))


@metric("rad", "lower", margin=0.02)
def peak_tilt(trace: Trace) -> float:
    """The largest angle between the base's z axis and the vertical."""
    return float(frames.tilt(trace.base_quat_w).max())


@metric("s", "lower", margin=0.2)
def recovery_time(trace: Trace, after: Push[float] | None = None) -> float:
    """From a push, by default the last, until the stride-averaged velocity stays within 0.15 m/s of what it was."""
    pushed = after.at if after and isinstance(after.at, int | float) else _last_event(trace, Push)
    before = twist(window(trace, pushed - 2 * STRIDE, pushed))[:, :2].mean(axis=0)
    part = window(trace, pushed)
    return _time_to_settle(part, np.linalg.norm(stride_averaged(part, twist(part))[:, :2] - before, axis=1) < RECOVERED)


@metric("s", "lower", margin=0.1)
def response_time(trace: Trace) -> float:
    """From the last change of command until the stride-averaged velocity has made 63% of its change."""
    changed = _last_event(trace, Command)
    before = twist(window(trace, changed - 2 * STRIDE, changed)).mean(axis=0)
    change = twist(_after_last_command(trace)).mean(axis=0) - before
    progress = (stride_averaged(trace, twist(trace)) - before) @ change / (change @ change)
    reached = trace.time[(progress >= RESPONDED) & (trace.time >= changed)]
    return float(reached[0] - changed) if len(reached) else np.inf


@metric("m", "lower", margin=0.05)
def stopping_distance(trace: Trace) -> float:
    """How far the base travels in the two seconds after the last change of command."""
    changed = _last_event(trace, Command)
    position = window(trace, changed, changed + 2).base_pos_w[:, :2]
    return float(np.linalg.norm(position - position[0], axis=1).max())


def _last_event(trace: Trace, kind: type) -> float:
    times = [event.at for event in trace.trial.events if isinstance(event, kind)]
    if not times:
        raise EmptyWindow
    return max(times)


def _after_last_command(trace: Trace) -> Trace:
    """The last 60% of the time under the final command."""
    changed = max((event.at for event in trace.trial.events if isinstance(event, Command)), default=0.0)
    return window(trace, changed + 0.4 * (trace.end_time - changed))


def _time_to_settle(part: Trace, settled: Array) -> float:
    """The last half stride is left out, since its average is one-sided."""
    settled = settled[: max(1, len(settled) - round(STRIDE / part.info.dt / 2))]
    if not settled[-1]:
        return np.inf
    return float((np.flatnonzero(~settled)[-1] + 1) * part.info.dt) if not settled.all() else 0.0
