"""Read a policy's file: ONNX, or TorchScript."""

from collections.abc import Iterable, Iterator
from hashlib import sha256
from pathlib import Path
from threading import Timer
from typing import Any

import numpy as np
from onnxruntime import InferenceSession, RunOptions

from harness.controller.graphs import parse_model
from harness.controller.network import Network, Port, open_session
from harness.controller.torchscript import read_torchscript
from harness.errors import SetupError
from harness.files import naming, read_bytes
from harness.frames import Array

MAX_POLICY_BYTES = 1_000_000_000
MAX_CALL_SECONDS = 5
DTYPES = {
    "tensor(float)": "float32",
    "tensor(double)": "float64",
    "tensor(float16)": "float16",
    "tensor(int32)": "int32",
    "tensor(int64)": "int64",
    "tensor(uint8)": "uint8",
    "tensor(bool)": "bool",
}
SAMPLERS = {"Bernoulli", "Multinomial", "RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike"}


def load_network(path: Path) -> Network:
    content = read_bytes(path, "policy", MAX_POLICY_BYTES)
    with naming(path):
        if content.startswith(b"version https://git-lfs"):
            raise SetupError("this is a Git LFS pointer, not the network. Run `git lfs pull`.")
        if content.startswith(b"PK"):
            return read_torchscript(path, content)
        try:
            return _read_onnx(path, content)
        except SetupError:
            raise
        except Exception as error:  # protobuf's and onnxruntime's errors share no base
            reason = " ".join(str(error).split())[:300]
            raise SetupError(f"not a whole ONNX model ({len(content):,} bytes): {reason}") from None


def _read_onnx(path: Path, content: bytes) -> Network:
    model = parse_model(content, path.parent)
    if samplers := SAMPLERS.intersection(_operators([model.graph, *model.functions])):
        raise SetupError(
            f"graphs that sample at random ({', '.join(sorted(samplers))}) are not supported. Export the mean action."
        )
    graph = model.SerializeToString()
    session = open_session(graph)
    inputs = {
        node.name: Port(tuple(size if isinstance(size, int) else 1 for size in node.shape), DTYPES[node.type])
        for node in session.get_inputs()
    }
    values = _first_call(session, {name: np.zeros(port.shape, port.dtype) for name, port in inputs.items()})
    names = [node.name for node in session.get_outputs()]
    outputs = {name: Port(value.shape, value.dtype.name) for name, value in zip(names, values, strict=True)}
    del model.graph.value_info[:]
    for node in model.graph.output:
        node.type.tensor_type.ClearField("shape")
    for node in model.graph.input:
        if port := inputs.get(node.name):
            dimensions = node.type.tensor_type.shape.dim
            if len(port.shape) < 2:
                dimensions.insert(0, node.type.tensor_type.shape.Dimension())
            dimensions[port.batch_axis].dim_param = "trials"
    whole = content if len(graph) <= len(content) else graph  # the file's own hash, unless weights lie beside it
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    return Network(path, sha256(whole).hexdigest(), graph, model.SerializeToString(), inputs, outputs, metadata)


def _first_call(session: InferenceSession, feeds: dict[str, Array]) -> list[Array]:
    """A graph can hold a loop with no end."""
    options = RunOptions()
    (deadline := Timer(MAX_CALL_SECONDS, setattr, (options, "terminate", True))).start()
    try:
        return list(session.run(None, feeds, options))
    except Exception:
        if options.terminate:
            raise SetupError(f"one call of the network takes more than {MAX_CALL_SECONDS} s.") from None
        raise
    finally:
        deadline.cancel()
        deadline.join()


def _operators(graphs: Iterable[Any]) -> Iterator[str]:
    for graph in graphs:
        for node in graph.node:
            yield node.op_type
            yield from _operators(attribute.g for attribute in node.attribute)
