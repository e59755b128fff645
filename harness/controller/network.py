"""An exported network, run once for a whole batch of trials."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from harness.errors import SetupError
from harness.frames import Array

PROBES = 13
"""Distinct rows with which a batch is checked; a prime, so that they repeat out of step with any kernel's blocks."""


@dataclass(frozen=True)
class Port:
    """An input or output, as it is for one trial."""

    shape: tuple[int, ...]
    dtype: str

    @property
    def width(self) -> int:
        return prod(self.shape)

    @property
    def batch_axis(self) -> int:
        """Recurrent state is (layers, batch, hidden); everything else has the batch first."""
        return 1 if len(self.shape) == 3 and self.shape[1] == 1 else 0

    def pack(self, rows: Array) -> Array:
        """(trials, width) rows in the shape that the batched graph takes."""
        values = rows.astype(self.dtype, copy=False).reshape(len(rows), *self.shape)
        if len(self.shape) < 2:
            return values
        return np.ascontiguousarray(values.swapaxes(0, self.batch_axis + 1)[0])

    def unpack(self, values: Array, trials: int) -> Array:
        return values.swapaxes(0, self.batch_axis).reshape(trials, self.width)


@dataclass(frozen=True, eq=False)
class Network:
    """Takes and gives (trials, width) arrays by name. It is plain data, so it can be sent to a worker."""

    path: Path
    digest: str
    graph: bytes
    batched_graph: bytes
    inputs: dict[str, Port]
    outputs: dict[str, Port]
    metadata: dict[str, str] = field(default_factory=dict)
    initial_state: dict[str, Array] = field(default_factory=dict)
    """The state inputs that do not start at zero."""

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __hash__(self) -> int:
        return hash(self.digest)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Network) and other.digest == self.digest

    def __call__(self, feeds: Mapping[str, Array]) -> dict[str, Array]:
        trials = len(next(iter(feeds.values())))
        try:
            return self._run_batch(feeds) if trials > 1 and self.batches(trials) else self._run_each(feeds)
        except Exception as error:  # onnxruntime's and torch's errors share no base
            raise SetupError(
                f"{self.path}: the network fails on some inputs: {' '.join(str(error).split()):.300}"
            ) from error

    def random_feeds(self, trials: int) -> dict[str, Array]:
        """Seeded values for every input, to probe the network with."""
        random = np.random.default_rng(0)
        feeds = {name: random.normal(size=(trials, port.width)) for name, port in self.inputs.items()}
        grids = [name for name, port in self.inputs.items() if port.dtype in ("bool", "uint8")]
        return feeds | {name: feeds[name] > 1.5 for name in grids}

    @lru_cache(maxsize=1024)  # noqa: B019
    def batches(self, trials: int) -> bool:
        """Whether one call on this many trials gives exactly what the exported graph gives for each."""
        rows = np.arange(trials) % PROBES
        try:
            feeds, alone = self._probes()
            together = self._run_batch({name: values[rows] for name, values in feeds.items()})
        except Exception:  # any graph with a batch of one built in; onnxruntime's errors share no base
            return False
        return all(np.array_equal(together[name], alone[name][rows], equal_nan=True) for name in self.outputs)

    @lru_cache(maxsize=8)  # noqa: B019
    def _probes(self) -> tuple[dict[str, Array], dict[str, Array]]:
        """Feeds, and what the exported graph gives for each. A batch shrinks as trials end, so many sizes ask."""
        feeds = self.random_feeds(PROBES)
        return feeds, self._run_each(feeds)

    # Held here, because finding a session by its graph compares megabytes.
    @cached_property
    def _session(self) -> onnxruntime.InferenceSession:
        return open_session(self.graph)

    @cached_property
    def _batched_session(self) -> onnxruntime.InferenceSession:
        return open_session(self.batched_graph)

    def _run_batch(self, feeds: Mapping[str, Array]) -> dict[str, Array]:
        trials = len(next(iter(feeds.values())))
        packed = {name: port.pack(feeds[name]) for name, port in self.inputs.items()}
        results = zip(self.outputs.items(), self._batched_session.run(None, packed), strict=True)
        return {name: port.unpack(values, trials) for (name, port), values in results}

    def _run_each(self, feeds: Mapping[str, Array]) -> dict[str, Array]:
        ports = self.inputs.items()
        rows = [np.ascontiguousarray(feeds[name], port.dtype).reshape(-1, *port.shape) for name, port in ports]
        run = self._session.run
        calls = [run(None, dict(zip(self.inputs, trial, strict=True))) for trial in zip(*rows, strict=True)]
        results = zip(self.outputs, zip(*calls, strict=True), strict=True)
        return {name: np.array(values).reshape(len(calls), -1) for name, values in results}


@lru_cache(maxsize=8)
def open_session(graph: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
