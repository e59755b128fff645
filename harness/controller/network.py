"""An exported network, run once for a whole batch of trials."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from math import prod
from pathlib import Path

import numpy as np
import onnxruntime

from harness.errors import SetupError
from harness.files import naming, read_bytes
from harness.frames import Array

MAX_POLICY_BYTES = 1_000_000_000
DTYPES = {
    "tensor(float)": "float32",
    "tensor(double)": "float64",
    "tensor(float16)": "float16",
    "tensor(int32)": "int32",
    "tensor(int64)": "int64",
    "tensor(bool)": "bool",
}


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

    def __hash__(self) -> int:
        return hash(self.digest)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Network) and other.digest == self.digest

    def __call__(self, feeds: Mapping[str, Array]) -> dict[str, Array]:
        trials = len(next(iter(feeds.values())))
        return self._run_batch(feeds) if trials > 1 and self.batches(trials) else self._run_each(feeds)

    @lru_cache(maxsize=256)  # noqa: B019
    def batches(self, trials: int) -> bool:
        """Whether one call on this many trials gives exactly what the exported graph gives for each."""
        random = np.random.default_rng(0)
        feeds = {name: random.normal(size=(trials, port.width)) for name, port in self.inputs.items()}
        try:
            together = self._run_batch(feeds)
        except Exception:  # any graph with a batch of one built in; onnxruntime's errors share no base
            return False
        alone = self._run_each(feeds)
        return all(np.array_equal(together[name], alone[name], equal_nan=True) for name in self.outputs)

    def _run_batch(self, feeds: Mapping[str, Array]) -> dict[str, Array]:
        trials = len(next(iter(feeds.values())))
        packed = {name: port.pack(feeds[name]) for name, port in self.inputs.items()}
        results = zip(self.outputs.items(), _session(self.batched_graph).run(None, packed), strict=True)
        return {name: port.unpack(values, trials) for (name, port), values in results}

    def _run_each(self, feeds: Mapping[str, Array]) -> dict[str, Array]:
        rows = [feeds[name].astype(port.dtype).reshape(-1, *port.shape) for name, port in self.inputs.items()]
        run = _session(self.graph).run
        calls = [run(None, dict(zip(self.inputs, trial, strict=True))) for trial in zip(*rows, strict=True)]
        results = zip(self.outputs, zip(*calls, strict=True), strict=True)
        return {name: np.array(values).reshape(len(calls), -1) for name, values in results}


@lru_cache(maxsize=8)
def _session(graph: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def load_network(path: Path) -> Network:
    content = read_bytes(path, "policy", MAX_POLICY_BYTES)
    with naming(path):
        try:
            return _read_onnx(path, content)
        except SetupError:
            raise
        except Exception as error:  # protobuf's and onnxruntime's errors share no base
            reason = " ".join(str(error).split())[:300]
            raise SetupError(f"not a whole ONNX model ({len(content):,} bytes): {reason}") from None


def _read_onnx(path: Path, content: bytes) -> Network:
    import onnx  # workers only run graphs, and start sooner without it

    model = onnx.load_from_string(content)
    onnx.load_external_data_for_model(model, str(path.parent))
    graph = model.SerializeToString()
    session = _session(graph)
    inputs = {
        node.name: Port(tuple(size if isinstance(size, int) else 1 for size in node.shape), DTYPES[node.type])
        for node in session.get_inputs()
    }
    values = session.run(None, {name: np.zeros(port.shape, port.dtype) for name, port in inputs.items()})
    names = [node.name for node in session.get_outputs()]
    outputs = {name: Port(value.shape, value.dtype.name) for name, value in zip(names, values, strict=True)}
    del model.graph.value_info[:]
    for node in model.graph.output:
        node.type.tensor_type.ClearField("shape")
    for node in model.graph.input:
        if port := inputs.get(node.name):
            dimensions = node.type.tensor_type.shape.dim
            if len(port.shape) < 2:
                dimensions.insert(0, onnx.TensorShapeProto.Dimension())
            dimensions[port.batch_axis].dim_param = "trials"
    whole = content if len(graph) <= len(content) else graph  # the file's own hash, unless weights lie beside it
    return Network(path, sha256(whole).hexdigest(), graph, model.SerializeToString(), inputs, outputs)
