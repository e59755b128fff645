"""The plots of a trial, with its engines overlaid."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from harness.frames import Array
from harness.metrics.contacts import contacts
from harness.report.figure import COLOURS, Easel, Plot
from harness.report.meshes import is_obstacle
from harness.results.record import MeasurementRecord
from harness.robot import Robot
from harness.scenario import Box, Cylinder, Follow, Push, Reach, Track
from harness.trace import NotMeasured, Trace

MOST_POINTS = 400
CLOSE_UP = 3.0
"""The seconds that the plots of joints and feet show: those before a fall, or around an event, or else the last."""
GUIDE: dict[str, Any] = {"color": COLOURS["ink"], "linestyle": (0, (3, 2)), "linewidth": 1.0}


class Plotter:
    def __init__(self, easel: Easel, slots: Mapping[str, int], robot: Robot | None) -> None:
        """`slots` gives the colour of each engine or policy."""
        self._easel = easel
        self._slides = {joint.name for joint in robot.joints if joint.kind == "slide"} if robot else set()
        self._colours = {name: COLOURS[f"series-{slot}"] for name, slot in slots.items()}

    def of_trial(self, traces: Mapping[str, Trace], others: Mapping[str, list[Trace]]) -> list[Plot]:
        first, close = next(iter(traces.values())), _close_up(traces)
        joint = _busiest_joints(close)[0]
        commanded = np.flatnonzero(np.abs(first.channels.get("command", np.zeros((1, 3)))).max(axis=0) > 0.05).tolist()
        pushed = [int(abs(e.velocity[1]) > abs(e.velocity[0])) for e in first.trial.events if isinstance(e, Push)]
        return self._those_measured(
            partial(self._path, traces, others),
            *(partial(self._velocity, traces, axis) for axis in sorted({*commanded, *pushed} or {0})),
            partial(self._footfalls, close),
            partial(self._trajectory, close, joint),
            partial(self._portrait, close, joint),
            partial(self._torque, traces),
        )

    def of_joints(self, traces: Mapping[str, Trace], most: int) -> list[Plot]:
        close = _close_up(traces)
        joints = sorted(_busiest_joints(close)[:most])
        return self._those_measured(*(partial(f, close, j) for j in joints for f in (self._trajectory, self._portrait)))

    def of_timing(self, measurements: Sequence[MeasurementRecord]) -> Plot:
        """The distribution of calls' times, on a scale of ratios since the budget is often a hundred times more."""
        first = measurements[0]
        times = np.log10(np.maximum(np.sort(first.values), 1e-6))
        self._easel.line(times, np.linspace(0, 100, len(times)), color=COLOURS["ink"], linewidth=1.8)
        levels = {("warn", m.check.warn_at) for m in measurements if m.check}
        levels |= {("fail", m.check.fail_at) for m in measurements if m.check}
        for kind, level in sorted((kind, level) for kind, level in levels if level):
            self._easel.line(np.log10([level, level]), np.array([0, 100]), **GUIDE | {"color": COLOURS[kind]})
        name, note = first.metric.replace("_", " "), "dashed: its limits"
        x = f"{name} ({first.unit})"
        return self._easel.finish(f"Distribution of {name}", x, "calls this fast (%)", note, least=2, decades=True)

    def _those_measured(self, *makers: Callable[[], Plot]) -> list[Plot]:
        plots = []
        for make in makers:
            with suppress(NotMeasured):
                self._easel.wipe()
                plots.append(make())
        return plots

    def _signal(self, x: Array, y: Array, **style: object) -> None:
        rows = np.linspace(0, len(x) - 1, min(len(x), MOST_POINTS)).astype(int)
        self._easel.line(x[rows], y[rows], **style)

    def _path(self, traces: Mapping[str, Trace], others: Mapping[str, list[Trace]]) -> Plot:
        trial, notes = next(iter(traces.values())).trial, ["faint: other trials"] * bool(others)
        if outlines := [_outline(shape) for shape in trial.terrain.shapes if is_obstacle(shape)]:
            self._easel.line(*np.hstack(outlines), color=COLOURS["muted"], linewidth=0.8)
        if isinstance(trial.task, Reach):
            self._easel.line(*np.transpose([trial.goal]), color=COLOURS["muted"], marker="*", markersize=11)
            others, notes = {}, ["star: the goal"]  # other trials have other terrains
        if isinstance(trial.task, Follow):
            self._easel.line(*trial.task.path.T, **GUIDE)
            notes.append("dashed: the route")
        for name, more in others.items():
            for trace in more:
                self._signal(*trace.base_pos_w[:, :2].T, color=self._colours[name], alpha=0.3, linewidth=0.8)
        for name, trace in traces.items():
            self._signal(*trace.base_pos_w[:, :2].T, color=self._colours[name], linewidth=1.8)
            end = {"marker": "X", "markersize": 8} if trace.ended_early else {"marker": "o", "markersize": 4}
            self._easel.line(*trace.base_pos_w[-1:, :2].T, color=self._colours[name], **end)
        notes += ["cross: it ended early"] * any(trace.ended_early for trace in traces.values())
        return self._easel.finish("Path from above", "x (m)", "y (m)", "; ".join(notes), equal=True, least=0.4)

    def _velocity(self, traces: Mapping[str, Trace], axis: int) -> Plot:
        title, label = (("Forward speed", "vx (m/s)"), ("Sideways speed", "vy (m/s)"), ("Turn rate", "yaw (rad/s)"))[
            axis
        ]
        for name, trace in traces.items():
            achieved = trace.base_ang_vel_b[:, 2] if axis == 2 else trace.base_lin_vel_b[:, axis]
            self._signal(trace.time, achieved, color=self._colours[name], linewidth=1.1)
        first = next(iter(traces.values()))
        is_commanded = not isinstance(first.trial.task, Reach) or bool(first.command.any())
        if is_commanded:
            self._signal(first.time, first.command[:, axis], **GUIDE)
        pushes = [event.at for event in first.trial.events if isinstance(event, Push) and event.at < first.end_time]
        for at in pushes:
            self._easel.line(np.array([at, at]), self._easel.extent.intervaly.copy(), color=COLOURS["fail"], alpha=0.6)
        note = "; ".join(["dashed: the command"] * is_commanded + ["red: the push"] * bool(pushes))
        return self._easel.finish(title, "time (s)", label, note, least=0.2)

    def _footfalls(self, traces: Mapping[str, Trace]) -> Plot:
        feet = next(iter(traces.values())).info.feet
        for lane, (name, trace) in enumerate(traces.items()):
            found = contacts(trace)
            edges = np.diff(found.stance.T.astype(int), axis=1, prepend=0, append=0)
            (foot, starts), (_, ends) = np.nonzero(edges > 0), np.nonzero(edges < 0)
            self._bars(foot, found.time[starts], found.time[ends - 1], name, (lane, len(traces)), len(feet))
            self._easel.line(found.time[[0, -1]], np.zeros(2), linestyle="none")
        return self._easel.finish("Footfalls", "time (s)", _short(feet), "bars: on the ground")

    def _torque(self, traces: Mapping[str, Trace]) -> Plot:
        first = next(iter(traces.values()))
        limits, driven = first.joint_values("torque_limit"), np.flatnonzero(first.joint_values("driven"))
        is_limited, rows = np.isfinite(limits[driven]).all(), np.arange(len(driven))
        for lane, (name, trace) in enumerate(traces.items()):
            scale = 100 / limits[driven] if is_limited else 1.0
            peak, rms = trace.torque_peak.max(axis=0), np.sqrt((trace.torque_rms**2).mean(axis=0))
            for values, alpha in ((peak, 0.4), (rms, 1.0)):
                self._bars(rows, 0.0 * rows, values[driven] * scale, name, (lane, len(traces)), len(rows), alpha)
        if is_limited:
            self._easel.line(
                np.array([100, 100]), np.array([-0.5, len(rows) - 0.5]), **GUIDE | {"color": COLOURS["fail"]}
            )
        names = _short([first.info.joints[joint].name for joint in driven])
        title, x = ("Torque against its limit", "share of the limit (%)") if is_limited else ("Torque", "torque (Nm)")
        return self._easel.finish(title, x, names, "solid: RMS; pale: peak")

    def _bars(
        self, rows: Array, starts: Array, ends: Array, name: str, lane: tuple[int, int], count: int, alpha: float = 1
    ) -> None:
        """Horizontal bars as one broken line, which costs far less to draw than a patch each."""
        (index, lanes), pitch = lane, min(0.76 / lane[1], 0.11 * count)
        y = np.repeat(rows + (index - (lanes - 1) / 2) * pitch, 3)
        x = np.stack([starts, ends, np.full(len(rows), np.nan)], axis=1).ravel()
        width = 0.9 * pitch * self._easel.row_height(count)
        self._easel.line(x, y, color=self._colours[name], linewidth=width, solid_capstyle="butt", alpha=alpha)

    def _trajectory(self, traces: Mapping[str, Trace], joint: int) -> Plot:
        for name, trace in traces.items():
            self._signal(trace.time, trace.joint_pos[:, joint], color=self._colours[name])
        name, quantity, unit = self._joint(traces, joint)
        if "reference_joint_pos" in (first := next(iter(traces.values()))).channels:
            self._signal(first.time, first.reference_joint_pos[:, joint], **GUIDE)
            name += "; dashed: the clip"
        return self._easel.finish("Joint trajectory", "time (s)", f"{quantity} ({unit})", name)

    def _portrait(self, traces: Mapping[str, Trace], joint: int) -> Plot:
        for name, trace in traces.items():
            self._signal(trace.joint_pos[:, joint], trace.joint_vel[:, joint], color=self._colours[name], linewidth=1)
        name, quantity, unit = self._joint(traces, joint)
        return self._easel.finish("Phase portrait", f"{quantity} ({unit})", f"speed ({unit}/s)", name)

    def _joint(self, traces: Mapping[str, Trace], joint: int) -> tuple[str, str, str]:
        name = next(iter(traces.values())).info.joints[joint].name
        return (name, "position", "m") if name in self._slides else (name, "angle", "rad")


def _close_up(traces: Mapping[str, Trace]) -> dict[str, Trace]:
    end, first = min(trace.end_time for trace in traces.values()), next(iter(traces.values()))
    if isinstance(first.trial.task, Track):  # a clip does not repeat itself
        return dict(traces)
    if first.trial.events and not any(trace.ended_early for trace in traces.values()):
        end = min(end, max(first.trial.events[0].at - 0.5, 0) + CLOSE_UP)
    return {name: trace.window(end - CLOSE_UP, end) for name, trace in traces.items()}


def _busiest_joints(traces: Mapping[str, Trace]) -> list[int]:
    return [int(joint) for joint in np.argsort(-next(iter(traces.values())).joint_pos.std(axis=0))]


def _outline(shape: Box | Cylinder) -> Array:
    """(2, points) from above, ending in a break, so that all outlines can be one line."""
    if isinstance(shape, Cylinder):
        around = shape.radius * np.exp(1j * np.linspace(0, 2 * np.pi, 17))
    else:
        x, y = np.array([(1, 1, -1, -1, 1), (1, -1, -1, 1, 1)]) * np.array(shape.size)[:2, None] / 2
        around = (x + 1j * y) * np.exp(1j * shape.yaw)
    points = np.append(complex(*shape.center[:2]) + around, complex(np.nan, np.nan))
    return np.array([points.real, points.imag])


def _short(names: Sequence[str]) -> list[str]:
    """Without the ending that they all have, such as `_joint`."""
    stems, _, endings = zip(*(name.rpartition("_") for name in names), strict=True)
    return _short(stems) if len(set(endings)) == 1 and all(stems) and len(names) > 1 else list(names)
