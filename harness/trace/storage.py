"""Traces on disk: a NumPy archive of the channels, with the rest as JSON under `info`."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from harness.errors import SetupError
from harness.files import naming, read_arrays, replacing, validate
from harness.trace.damage import find_damage
from harness.trace.readings import Held
from harness.trace.trace import FORMAT, Trace, TraceInfo

MAX_TRACE_BYTES = 5_000_000_000
"""Unpacked. The longest recording that can be imported fits."""


def write_trace(trace: Trace, path: Path) -> None:
    arrays: dict[str, Any] = {"info": np.bytes_(trace.info.model_dump_json().encode()), **trace.channels}
    for sensor, held in trace.readings.items():
        arrays |= {f"{sensor}/{part}": values for part, values in vars(held).items()}
    with replacing(path) as partial, partial.open("wb") as file:
        (np.savez_compressed if trace.readings else np.savez)(file, **arrays)  # voxels shrink a lot; the rest barely


def read_trace(path: Path) -> Trace:
    channels = read_arrays(path, "trace", MAX_TRACE_BYTES)
    try:
        info = json.loads(channels.pop("info").item())
        version = int(info["format"])
        sensors = [name.removesuffix("/rows") for name in channels if name.endswith("/rows")]
        readings = {sensor: _held(channels, sensor) for sensor in sensors}
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        raise SetupError(f"{path}: not a readable trace: {error!r}") from None
    if version > FORMAT:
        raise SetupError(f"{path}: trace format {version} is newer than this release reads ({FORMAT}).")
    with naming(path):
        trace = Trace(validate(TraceInfo, info), channels, readings=readings)
    if damage := next(find_damage(trace), None):
        raise SetupError(f"{path}: the trace is damaged: {damage}.")
    return trace


def _held(arrays: dict[str, Any], sensor: str) -> Held:
    rows, values, width = (arrays.pop(f"{sensor}/{part}") for part in ("rows", "values", "width"))
    return Held(rows, values, int(width))
