"""A trial's rows, kept in a mapped file as they happen. No write waits for the disk, and a crash loses none."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from harness import frames
from harness.errors import SetupError
from harness.files import read_bytes, validate
from harness.frames import Array
from harness.trace import Ending, Trace, TraceInfo

SUFFIX = ".journal"
MAX_BYTES = 2_000_000_000
OVER_THE_LAST_STEP = {"torque", "torque_rms", "torque_peak", "saturation", "joint_speed_peak", "power_peak"}
"""A row of the journal has these for the step before it, and a row of a trace for the step after it."""

Shapes = Mapping[str, tuple[int, ...]]


def _layout(shapes: Shapes) -> np.dtype[np.void]:
    return np.dtype([*((name, "<f4", tuple(shape)) for name, shape in shapes.items()), ("time", "<f8")])


class Journal:
    """One line of JSON, and then the rows. What has not been written is NaN."""

    def __init__(self, path: Path, info: TraceInfo, shapes: Shapes, rows: int) -> None:
        header = json.dumps({"info": info.model_dump_json(), "shapes": shapes}).encode() + b"\n"
        path.write_bytes(header + np.full(rows, np.nan, _layout(shapes)).tobytes())
        self._rows = np.asarray(np.memmap(path, _layout(shapes), "r+", len(header)))
        self._rows["time"] = np.nan  # faults the pages in now, and not in the loop

    def write(self, row: int, values: Mapping[str, Array | float]) -> None:
        """A row counts once it has a `time`. Channels that the journal does not keep are left out."""
        for name in self._rows.dtype.names or ():
            if name in values:
                self._rows[name][row] = values[name]


def read_journal(path: Path, ending: Ending = Ending.STOPPED) -> Trace:
    """The trace of a journal, finished or not."""
    header, _, content = read_bytes(path, "journal", MAX_BYTES).partition(b"\n")
    try:
        described = json.loads(header)
        info, rows = json.loads(described["info"]), np.frombuffer(content, _layout(described["shapes"]))
    except ValueError, KeyError, TypeError, AttributeError:
        raise SetupError(f"{path}: not a rig's journal.") from None
    if not len(rows := rows[np.isfinite(rows["time"])]):
        raise SetupError(f"{path}: the trial ended before its first step.")
    channels = {name: rows[name].copy() for name in described["shapes"]}
    for name in OVER_THE_LAST_STEP & channels.keys():
        channels[name][:-1] = channels[name][1:]
    if "base_pos_w" in channels:
        channels["base_height"] = channels["base_pos_w"][:, 2]
        if "base_lin_vel_b" not in channels and len(rows) > 1:
            velocity = np.gradient(channels["base_pos_w"], rows["time"], axis=0)
            channels["base_lin_vel_b"] = frames.rotate_inverse(channels["base_quat_w"], velocity).astype(np.float32)
    return Trace(validate(TraceInfo, info | {"ending": ending}, path), channels)
