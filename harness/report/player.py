"""What the page's 3D player needs: the robot, and each trial as a few compact arrays."""

import math
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from harness.frames import Array
from harness.report.meshes import Json, robot_meshes, terrain_meshes
from harness.report.readings import packed_readings
from harness.robot import Robot
from harness.scenario import Follow, Push, Reach, Terrain
from harness.trace import Ending, Trace

FRAME_SECONDS = 0.04
MOST_FRAMES = 400
"""Of a longer trial the player holds the end."""
MOST_READING_BYTES = 3_000_000
"""Reels come in the order of their importance, and those after this much show no voxels or images."""
NEEDED = {"base_pos_w", "base_quat_w", "base_height", "joint_pos"}


@dataclass(frozen=True)
class Reel:
    """One trial in several engines, or by several policies."""

    anchor: str
    group: str
    label: str
    traces: Mapping[str, Trace]


def player_data(robot: Robot, reels: Sequence[Reel], slots: Mapping[str, int]) -> Json | None:
    """None if no trace has the base's pose, as on a rig with no tracking."""
    terrains: dict[Terrain, int] = {}
    shown, room = [], MOST_READING_BYTES
    for reel in reels:
        if traces := {name: trace for name, trace in reel.traces.items() if trace.channels.keys() >= NEEDED}:
            first = next(iter(traces.values()))
            start = max(0.0, first.end_time - MOST_FRAMES * FRAME_SECONDS)
            tracks = [_track(t, start) | {"name": name, "slot": slots[name]} for name, t in traces.items()]
            for track, trace in zip(tracks, traces.values(), strict=True):
                track["readings"] = readings = packed_readings(trace, robot, start) if room > 0 else {}
                room -= sum(len(reading["data"]) for reading in readings.values())
            terrain = terrains.setdefault(first.trial.terrain, len(terrains))
            names = {"anchor": reel.anchor, "group": reel.group, "label": reel.label}
            place = {"terrain": terrain, "route": _route(first), "goal": getattr(first.trial.task, "goal", None)}
            shown.append(names | place | {"tracks": tracks})
    if not shown:
        return None
    return {"links": _links(robot), "terrains": [terrain_meshes(terrain) for terrain in terrains], "reels": shown}


def _links(robot: Robot) -> list[Json]:
    def joint(index: int) -> Json:
        found = robot.joints[index]
        return {"index": index, "kind": found.kind, "axis": found.axis.tolist(), "anchor": found.anchor.tolist()}

    return [
        {
            "parent": link.parent,
            "pos": link.pos.tolist(),
            "quat": link.quat.tolist(),
            "joints": [joint(index) for index in link.joints],
            "meshes": meshes,
            "foot": robot.feet.index(index) if index in robot.feet else None,
        }
        for index, (link, meshes) in enumerate(zip(robot.links, robot_meshes(robot), strict=True))
    ]


def _track(trace: Trace, start: float) -> Json:
    """Frames are counted back from the last row, so that the moment of a fall is one of them."""
    stride = max(1, round(FRAME_SECONDS / trace.info.dt))
    first = min(math.floor(start / trace.info.dt), len(trace) - 1)
    rows = np.arange(min(len(trace) - 1, first + MOST_FRAMES * stride), first - 1, -stride)[::-1]
    channels = {"pose": trace.poses.qpos, "ground": trace.base_pos_w[:, 2] - trace.base_height}
    if {"foot_pos_w", "foot_contact"} <= trace.channels.keys():
        channels |= {"feet": trace.foot_pos_w, "stance": trace.foot_contact.max(axis=1)}
    struck: dict[int, list[int]] = {}
    if "contact_force_peak" in trace.channels:
        for row, link in np.argwhere(trace.contact_force_peak[rows[0] : rows[-1] + 1] > 0).tolist():
            if trace.info.links[link] not in trace.info.feet:
                struck[math.ceil(row / stride)] = sorted({link, *struck.get(math.ceil(row / stride), ())})
    return {
        "start": float(trace.time[rows[0]]),
        "dt": stride * trace.info.dt,
        "frames": len(rows),
        "height": trace.info.standing_height,
        "ending": str(trace.info.ending) if rows[-1] == len(trace) - 1 else "",
        "early": trace.ended_early,
        "mishap": "fall" if trace.info.ending is Ending.FELL else "end",
        "channels": {name: _packed(values[rows]) for name, values in channels.items()},
        "struck": struck,
        "pushes": [_push(trace, e) for e in trace.trial.events if isinstance(e, Push) and e.at < trace.end_time],
    }


def _packed(values: Array) -> Json:
    """Rows of 16-bit numbers, with a scale for each column."""
    table = np.nan_to_num(values.reshape(len(values), -1).astype(float), posinf=0, neginf=0)
    scales = np.maximum(np.abs(table).max(axis=0), 1e-6) / 32_000
    data = b64encode((table / scales).round().astype("<i2").tobytes()).decode()
    return {"scales": [float(f"{scale:.6g}") for scale in scales], "data": data}


def _push(trace: Trace, push: Push[float]) -> Json:
    velocity = push.velocity_w(trace.base_quat_w[int(push.at / trace.info.dt)])
    return {"at": push.at, "velocity": velocity.round(3).tolist()}


def _route(trace: Trace) -> list[list[float]]:
    """Points on the ground: along the path to follow, or in a ring around the goal."""
    task = trace.trial.task
    if isinstance(task, Reach):
        turn = np.linspace(0, 2 * np.pi, 48, endpoint=False)
        places = trace.trial.goal + task.within * np.column_stack([np.cos(turn), np.sin(turn)])
    elif isinstance(task, Follow):
        along = np.append(0, np.linalg.norm(np.diff(task.path, axis=0), axis=1).cumsum())
        places = np.column_stack([np.interp(np.linspace(0, task.length, 50), along, axis) for axis in task.path.T])
    else:
        return []
    points = np.column_stack([places, np.full(len(places), trace.info.standing_height / 2)])
    points[:, 2] = trace.trial.terrain.height(points)
    route: list[list[float]] = points.round(3).tolist()
    return route
