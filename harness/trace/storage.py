"""Traces on disk: a NumPy archive of the channels, with the rest as JSON under `info`."""

import json
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from harness.errors import SetupError
from harness.files import replacing, validate
from harness.trace.trace import FORMAT, Trace, TraceInfo


def write_trace(trace: Trace, path: Path) -> None:
    arrays: dict[str, Any] = {"info": np.bytes_(trace.info.model_dump_json().encode()), **trace.channels}
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez(file, **arrays)


def read_trace(path: Path) -> Trace:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            channels = dict(archive)
        info = json.loads(channels.pop("info").item())
        version = int(info["format"])
    except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
        raise SetupError(f"{path}: not a readable trace: {error}") from None
    if version > FORMAT:
        raise SetupError(f"{path}: trace format {version} is newer than this release reads ({FORMAT}).")
    return Trace(validate(TraceInfo, info, path), channels)
