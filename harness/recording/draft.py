"""What to tell someone who has a log and no mapping: its columns, and a mapping with the unknowns left open."""

import json
import re
from collections import defaultdict

from harness.recording.formats import BAGS
from harness.recording.formats.base import Log
from harness.recording.mapping import CHANNELS
from harness.recording.unitree import ROBOTS

MOST_LISTED = 80
_INDEX = re.compile(r"(?<=\[)[^\]]+(?=\])|(?<=[._])[wxyz]$|\d+(?!.*[\d\[])(?!.*[._][wxyz]$)")
_TIME = re.compile(r"(?i)^t$|time|stamp|tick")
_HINTS = {
    "kp": "kp|stiff",
    "kd": "kd|damp",
    "action": "action",
    "observation": "obs",
    "base_quat_w": "quat|orient",
    "base_ang_vel_b": "gyro|ang(ular)?_?vel",
    "base_lin_vel_b": "lin(ear)?_?vel",
    "target": "des|target|cmd(?!_vel)|ref",
    "torque": "tau|torque|effort",
    "joint_vel": "(?<!cmd_)vel|dq|qd|speed",
    "joint_pos": r"pos|angle|\bq",
}
"""A pattern is offered for the first channel that its name suggests."""


def draft(log: Log) -> str:
    names = [name for name in log.names() if name]
    groups = _grouped(names)
    listed = [_described(pattern, labels) for pattern, labels in groups.items()]
    listed[MOST_LISTED:] = [f"and {len(listed) - MOST_LISTED} more"] if len(listed) > MOST_LISTED else []
    lines = [f"file: {json.dumps(log.path.name)}", 'base: "?"  # fixed, as on a stand, or free']
    if "/lowstate.motor_state[{i}].q" in groups:
        lines.append(f'unitree: "?"  # {", ".join(ROBOTS)}')
    else:
        lines += _keys(log, names, groups)
    return "\n".join(
        [
            "a mapping must say what its columns hold. They are:",
            *(f"  {line}" for line in [*listed, *log.notes]),
            "Save this draft beside the log, check its columns, fill in each ?, and pass it as --mapping:",
            *(f"  {line}" for line in lines),
        ]
    )


def _grouped(names: list[str]) -> dict[str, list[str]]:
    """Columns that differ only in an index or a label, under their pattern."""
    groups: dict[str, list[str]] = defaultdict(list)
    for name in names:
        if found := _INDEX.search(name):
            mark = "{i}" if found[0].isdigit() else "{name}"
            groups[name[: found.start()] + mark + name[found.end() :]].append(found[0])
        else:
            groups[name] = []
    return groups


def _described(pattern: str, labels: list[str]) -> str:
    if not labels:
        return pattern
    return f"{pattern}, for " + (f"i from {labels[0]} to {labels[-1]}" if "{i}" in pattern else ", ".join(labels))


def _keys(log: Log, names: list[str], groups: dict[str, list[str]]) -> list[str]:
    offered: dict[str, str] = {}
    for pattern, labels in groups.items():
        hinted = next((name for name, hint in _HINTS.items() if re.search(hint, pattern, re.IGNORECASE)), None)
        if hinted and (labels or hinted in ("kp", "kd")) and "covariance" not in pattern:
            offered.setdefault(hinted, pattern)
    positions = offered.setdefault("joint_pos", "?")
    joints = groups[positions] if "[{name}]" in positions else ["?"]
    lines = [f"joints: {json.dumps(joints)}  # the robot's names, in the log's order"]
    if not log.path.is_dir() and log.path.suffix.lower() not in BAGS:
        clock = next(filter(_TIME.search, names), None)
        timed = f'time: {{column: {json.dumps(clock)}, unit: "?"}}  # s, ms, us or ns'
        lines.append(timed if clock else 'time: {rate: "?"}  # rows a second')
    for name, channel in CHANNELS.items():
        if name in offered:
            labels = groups.get(offered[name], [])
            keys = [f"columns: {json.dumps(offered[name])}", 'unit: "?"' if channel.units else f"count: {len(labels)}"]
            keys += [f"first: {labels[0]}"] if labels and labels[0].isdigit() and int(labels[0]) else []
            lines.append(f"{name}: {{{', '.join(keys)}}}" + f"  # {', '.join(channel.units)}" * bool(channel.units))
    return lines
