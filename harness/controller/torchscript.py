"""TorchScript policies. State that a module hides becomes inputs and outputs, so each trial has its own."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np

from harness.controller.network import Network, Port
from harness.errors import SetupError
from harness.files import DAMAGED_ARCHIVE
from harness.frames import Array

MAX_WIDTH = 10_000
EPSILON = 0.01
"""What rsl_rl adds to a normaliser's standard deviation."""
PROBES = 12
"""Calls to watch for attributes that change."""


@dataclass(frozen=True, eq=False)
class TorchNetwork(Network):
    """`graph` is the TorchScript file. Its attribute `x` is the input `x_in` and the output `x_out`."""

    def batches(self, trials: int) -> bool:  # type: ignore[override]
        return False  # torch's results depend on the size of the batch

    def normaliser(self) -> tuple[Array, Array] | None:
        """The mean and gain in the attributes that hold the observation's statistics, if there are any."""
        statistics = {
            kind: value
            for name in self._module.attributes
            if (kind := name.rpartition(".")[2].rpartition("_")[2]) in ("mean", "std", "var")
            and len(value := self._module.get(name).ravel()) == self.inputs["obs"].width
        }
        if "mean" not in statistics or len(statistics) < 2:
            return None
        deviation = statistics["std"] if "std" in statistics else np.sqrt(statistics["var"])
        return statistics["mean"], 1 / (deviation + EPSILON)

    @cached_property
    def _module(self) -> _Module:
        return _shared_module(self.graph)

    def _run_each(self, feeds: Mapping[str, Array]) -> dict[str, Array]:
        hidden = [name.removesuffix("_in") for name in self.inputs if name != "obs"]
        results: dict[str, list[Array]] = {name: [] for name in self.outputs}
        for trial, observation in enumerate(feeds["obs"]):
            for name in hidden:
                port = self.inputs[f"{name}_in"]
                self._module.set(name, feeds[f"{name}_in"][trial].astype(port.dtype).reshape(port.shape))
            results["actions"].append(self._module(observation).ravel())
            for name in hidden:
                results[f"{name}_out"].append(self._module.get(name).ravel())
        return {name: np.array(rows) for name, rows in results.items()}


class _Module:
    """A loaded module that takes and gives NumPy arrays."""

    def __init__(self, content: bytes) -> None:
        try:
            import torch
            from torch.jit._serialization import load  # torch 2.16 has no public reader of the format
        except ImportError:
            raise SetupError("TorchScript needs torch: pip install 'legged-harness[torch]'.") from None
        try:
            with warnings.catch_warnings(action="ignore"):  # torch deprecates the format
                self._module = load(BytesIO(content), map_location="cpu").eval()  # type: ignore[no-untyped-call, unused-ignore]
        except RuntimeError, ValueError:
            raise SetupError(
                "not a whole TorchScript file. A training checkpoint must be exported first, to ONNX or TorchScript."
            ) from None
        torch.set_num_threads(1)
        self._torch: Any = torch
        self.attributes = {
            f"{prefix}.{name}".lstrip("."): (owner, name)
            for prefix, owner in self._module.named_modules()
            for name, (_, is_parameter) in owner._concrete_type.get_attributes().items()
            if not is_parameter and isinstance(getattr(owner, name), torch.Tensor | int | float)
        }

    def __call__(self, observation: Array) -> Array:
        # Optimisation starts after a few calls, and could make later trials differ from the first.
        with self._torch.no_grad(), self._torch.jit.optimized_execution(False):
            result = self._module(self._torch.tensor(observation[None], dtype=self._torch.float32))
        return np.array((result[0] if isinstance(result, tuple | list) else result).detach().numpy())

    def get(self, attribute: str) -> Array:
        value = getattr(*self.attributes[attribute])
        return np.array(value.detach().numpy() if isinstance(value, self._torch.Tensor) else value)

    def set(self, attribute: str, value: Array) -> None:
        owner, name = self.attributes[attribute]
        is_tensor = isinstance(getattr(owner, name), self._torch.Tensor)
        setattr(owner, name, self._torch.tensor(value) if is_tensor else value.item())

    def reset(self) -> None:
        """Call the module's own reset, if it has one."""
        for name in ("reset", "reset_memory"):
            method = getattr(self._module, name, None)
            if method and all(argument.has_default_value() for argument in method.schema.arguments[1:]):
                with self._torch.no_grad():
                    method()

    def width(self) -> int:
        """TorchScript does not record its input's shape, so this is the least width that runs."""
        if (count := len(self._module.forward.schema.arguments) - 1) != 1:
            raise SetupError(f"the module takes {count} arguments, not one observation. Export it to ONNX.")
        for width in range(2, MAX_WIDTH):  # one value would broadcast against a normaliser
            try:
                self(np.zeros(width))
            except RuntimeError, IndexError, self._torch.jit.Error:
                continue
            return width
        raise SetupError(f"the module runs on no observation shaped (1, N) up to N = {MAX_WIDTH:,}. Export it to ONNX.")


_shared_module = lru_cache(maxsize=4)(_Module)


def read_torchscript(path: Path, content: bytes) -> Network:
    _check_whole(content)
    width, module = _Module(content).width(), _Module(content)
    module.reset()
    initial = {name: module.get(name) for name in module.attributes}
    hidden: dict[str, Array] = {}
    for observation in np.random.default_rng(0).normal(size=(PROBES, width)):
        action = module(observation)
        hidden |= {name: value for name, value in initial.items() if not np.array_equal(module.get(name), value)}
    if grown := [name for name, value in hidden.items() if module.get(name).shape != value.shape]:
        raise SetupError(f"the module's state {grown[0]!r} changes its shape as it runs. Export it to ONNX.")
    ports = {name: Port(value.shape, value.dtype.name) for name, value in hidden.items()}
    network = TorchNetwork(
        path,
        sha256(content).hexdigest(),
        graph=content,
        batched_graph=b"",
        inputs={"obs": Port((1, width), "float32")} | {f"{name}_in": port for name, port in ports.items()},
        outputs={"actions": Port(action.shape, "float32")} | {f"{name}_out": port for name, port in ports.items()},
        initial_state={f"{name}_in": value.ravel() for name, value in hidden.items()},
    )
    start = {"obs": observation, **network.initial_state}
    repeats = network({name: np.tile(value, (PROBES, 1)) for name, value in start.items()})["actions"]
    if not np.array_equal(repeats[1:], repeats[:-1], equal_nan=True):
        raise SetupError(
            "the same input gives different actions. Modules that sample at random, or keep state in anything "
            "but tensors and numbers, are not supported. Export the mean action to ONNX."
        )
    return network


def _check_whole(content: bytes) -> None:
    """torch ignores its archive's checksums, and would run damaged weights."""
    try:
        with ZipFile(BytesIO(content)) as archive:
            for entry in archive.infolist():
                if entry.CRC:  # torch can be told to write none
                    archive.read(entry)
    except DAMAGED_ARCHIVE as error:
        raise SetupError(f"not a whole TorchScript file: {error}") from None
