"""A trace recorded in the training simulator: a NumPy archive with one row for each call of the policy."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from harness.contract.binding import joint_indices
from harness.contract.sensors import Readings
from harness.errors import SetupError
from harness.files import naming, read_arrays
from harness.frames import Array
from harness.robot import State
from harness.rollout import Subject

MAX_BYTES = 200_000_000
"""Unpacked."""
ROWS = range(10, 20_001)


@dataclass(frozen=True, eq=False)
class Recording:
    """In the robot's order of joints, whatever the file's."""

    state: State
    command: Array
    observation: Array
    action: Array
    target: Array | None
    encoder_observation: Array | None
    step: Array
    """Control steps since the latest reset."""
    dt: float
    readings: Readings


def read_recording(path: Path, subject: Subject) -> Recording:
    arrays = read_arrays(path, "trace", MAX_BYTES)
    with naming(path):
        try:
            return _checked(arrays, subject)
        except (ValueError, TypeError) as error:
            raise SetupError(f"not a readable trace, since an array holds no numbers: {error}") from None


def _checked(arrays: dict[str, Array], subject: Subject) -> Recording:
    blanks = subject.contract.sensors.blank(1)
    required = ("joint_names", "time", "qpos", "qvel", "command", "obs", "action", *blanks)
    if missing := [name for name in required if name not in arrays]:
        raise SetupError(f"the trace lacks {', '.join(missing)}. It needs {', '.join(required)}.")
    names, rows = arrays["joint_names"].astype(str).ravel().tolist(), arrays["time"].size
    if rows not in ROWS:
        raise SetupError(f"the trace has {rows} rows; it needs from {ROWS[0]} to {ROWS[-1]:,}.")
    joints = joint_indices(subject.robot, names)
    if absent := [name for name in subject.contract.joints if name not in names]:
        raise SetupError(f"`joint_names` lacks {', '.join(absent)}, which the policy drives.")

    def column(name: str, width: int | None = None, dtype: DTypeLike = float) -> Array:
        values = arrays[name].astype(dtype)
        if values.shape[:1] != (rows,) or (width and values.size != rows * width):
            raise SetupError(f"`{name}` has the shape {values.shape}, not ({rows}, {width or 'N'}).")
        if not np.isfinite(values).all():
            raise SetupError(f"`{name}` holds NaN or infinity.")
        return values.reshape(rows, -1)

    def spread(values: Array, rest: Array) -> Array:
        whole = np.tile(rest, (rows, 1))
        whole[:, joints] = values
        return whole

    pose, time = subject.wiring.default_pose, column("time", 1)[:, 0]
    qpos, qvel = column("qpos", 7 + len(names)), column("qvel", 6 + len(names))
    if not np.allclose(np.linalg.norm(qpos[:, 3:7], axis=1), 1, atol=0.01):
        raise SetupError("`qpos[:, 3:7]` must be the base's unit quaternion, with w first.")
    gaps = np.diff(time)
    if not (gaps > 0).any():
        raise SetupError("`time` never advances. It counts seconds from the latest reset.")
    starts = np.where(np.r_[True, gaps <= 0], np.arange(rows), 0)
    return Recording(
        State(
            np.hstack([qpos[:, :7], spread(qpos[:, 7:], pose)]), np.hstack([qvel[:, :6], spread(qvel[:, 6:], 0 * pose)])
        ),
        column("command", 3),
        column("obs"),
        column("action", len(subject.contract.joints)),
        spread(column("target", len(names)), pose) if "target" in arrays else None,
        column("encoder_obs") if "encoder_obs" in arrays else None,
        np.arange(rows) - np.maximum.accumulate(starts),
        float(np.median(gaps[gaps > 0])),
        {name: column(name, blank.size, blank.dtype) for name, blank in blanks.items()},
    )
