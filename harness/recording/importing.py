"""From a log and its mapping to a trace."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile
from zipfile import ZipFile

import numpy as np

from harness import frames
from harness.errors import SetupError
from harness.files import DAMAGED_ARCHIVE, naming, read_yaml, validate
from harness.frames import Array
from harness.recording import unitree
from harness.recording.draft import draft
from harness.recording.formats import open_log
from harness.recording.mapping import Mapping
from harness.recording.plausibility import doubts
from harness.recording.resampling import Resampler
from harness.trace import Ending, Trace, TraceInfo, read_trace
from harness.trace.trace import JointInfo, LogInfo

ENGINE = "recording"
"""What a recording's trace has in place of an engine's name."""


def load_recording(path: Path | str, mapping: Path | str | None = None) -> Trace:
    """A saved trace, a mapping that names its log, or a log with its mapping."""
    path = Path(path)
    if mapping is None and path.suffix.lower() in (".yaml", ".yml"):
        return import_log(None, path)
    if mapping is None:
        with suppress(*DAMAGED_ARCHIVE):
            if path.is_file() and "info.npy" in ZipFile(path).namelist():
                return read_trace(path)
    return import_log(path, mapping)


def import_log(log: Path | str | None, mapping: Path | str | None) -> Trace:
    """The log is by default the mapping's `file`. Without a mapping, the error lists the columns and drafts one."""
    if mapping is None:
        with _reading(log):
            raise SetupError(draft(open_log(Path(log or ""))))
    stated, folder = _read_mapping(Path(mapping)), Path(mapping).parent
    with naming(mapping):
        signals, gains = stated.signals(), {name: stated.stated_gain(name) for name in ("kp", "kd")}
        if not (log := log or (stated.file and folder / stated.file)):
            raise SetupError("the mapping names no log. Add `file: LOG`.")
    with _reading(log), TemporaryFile() as store:
        opened = open_log(Path(log), stated.messages and folder / stated.messages)
        resampler = Resampler(opened, stated, signals, store)
        channels = {name: resampler.channel(name) for name in signals} | {"gap": resampler.grid.gap}
        _convert(channels, stated)
    for name in gains.keys() & channels.keys():
        if (channels[name] == channels[name][0]).all():
            gains[name] = channels.pop(name)[0, :].tolist()
    joints = tuple(map(_joint, stated.joint_names, gains["kp"], gains["kd"], strict=True))
    info = TraceInfo(
        trial=None,
        engine=ENGINE,
        ending=Ending.TIME,
        dt=resampler.grid.dt,
        mass=np.nan,
        standing_height=np.nan,
        joints=joints,
        links=(),
        feet=stated.feet,
    )
    trace, notes = Trace(info, channels), (*opened.notes, *resampler.notes)
    source = LogInfo(file=Path(log).name, fixed_base=stated.base == "fixed", notes=notes, warnings=(*doubts(trace),))
    return replace(trace, info=info.model_copy(update={"log": source}))


@contextmanager
def _reading(log: Path | str | None) -> Iterator[None]:
    with naming(log):
        try:
            yield
        except OSError as error:
            raise SetupError(f"cannot read the log: {error.strerror}.") from None


def _read_mapping(path: Path) -> Mapping:
    keys = read_yaml(path, "mapping")
    with naming(path):
        implied = unitree.implied_mapping(keys["unitree"]) if keys.get("unitree") else {}
    return validate(Mapping, implied | keys, path)


def _convert(channels: dict[str, Array], stated: Mapping) -> None:
    """To the forms that a trace's channels have."""
    if stated.unitree:
        unitree.clear_unused_targets(channels)
    for name in ("target_vel", "feedforward"):
        if name in channels and not channels[name].any():
            del channels[name]
    if stated.foot_contact:
        channels["foot_contact"] = channels["foot_contact"][:, None] > np.float32(stated.foot_contact.above)
    if stated.base_quat_w:
        channels["base_quat_w"] = _quaternion(channels["base_quat_w"], stated.base_quat_w.unit)


def _quaternion(values: Array, unit: str | None) -> Array:
    if values.shape[1] == 3:
        roll, pitch, yaw = map(frames.from_axis_angle, np.eye(3), values.T, strict=True)
        return frames.multiply(yaw, frames.multiply(pitch, roll)).astype(np.float32)
    size = np.linalg.norm(values, axis=1, keepdims=True)
    if len(wrong := np.flatnonzero(np.abs(size - 1) > 0.02)):
        raise SetupError(
            f"base_quat_w has the length {size[wrong[0], 0]:.3g} in row {wrong[0]}, so it is no rotation. Check its "
            "columns, skip the start of the log with `start`, or leave it out with `base_quat_w: null`."
        )
    return np.asarray(np.roll(values / size, int(unit == "xyzw"), axis=1))


def _joint(name: str, kp: float, kd: float) -> JointInfo:
    limits = {"lower": -np.inf, "upper": np.inf, "torque_limit": np.inf, "speed_limit": np.inf}
    return JointInfo(name=name, driven=True, default=np.nan, kp=kp, kd=kd, rated_torque=None, **limits)
