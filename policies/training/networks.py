"""The actor and the critic, and the actor's export."""

from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx.parser
import torch
from onnx.numpy_helper import from_array, to_array
from scipy.linalg import block_diag
from torch import Tensor, nn
from torch.distributions import Normal
from torch.nn import functional

from harness.contract import Observation
from harness.frames import Array
from policies.training import mirror

HIDDEN = (128, 128)
FIRST_NOISE, ADOPTED_NOISE = 0.7, 0.4
PRECISION = torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32
"""Of the hidden layers in training, which are most of an update's time. Emulated bfloat16 is fifty times slower."""
NO_CUES = np.eye(0)
COMMAND_GAIN, COMMANDED = 25.0, 2.0
"""The input that tells of a command rises this steeply, to this height."""

GRAPH = """
<ir_version: 8, opset_import: ["": 17]>
actor (float[batch, {inputs}] observation) => (float[batch, {outputs}] action) {{
    size = Abs(observation)
    command = MatMul(size, command_gain)
    commanded = Min(command, most)
    inputs = Concat<axis = 1>(observation, commanded)
    sum0 = Gemm<transB = 1>(inputs, weight0, bias0)
    hidden0 = Elu(sum0)
    sum1 = Gemm<transB = 1>(hidden0, weight1, bias1)
    hidden1 = Elu(sum1)
    action = Gemm<transB = 1>(hidden1, weight2, bias2)
}}
"""


class MirroredLinear(nn.Module):
    """A dense layer that gives the mirror of its output for the mirror of its input."""

    def __init__(self, inputs: Array, outputs: Array, gain: float) -> None:
        super().__init__()
        self._inputs, self._outputs = _signed_permutation(inputs), _signed_permutation(outputs)
        self.weight = nn.Parameter(gain * torch.randn(len(outputs), len(inputs)) / len(inputs) ** 0.5)
        self.bias = nn.Parameter(torch.zeros(len(outputs)))

    def tied(self) -> tuple[Tensor, Tensor]:
        """The weight and bias of the plain layer that this one equals."""
        (columns, column_signs), (rows, row_signs) = self._inputs, self._outputs
        mirrored = self.weight.index_select(0, rows).index_select(1, columns) * torch.outer(row_signs, column_signs)
        return (self.weight + mirrored) / 2, (self.bias + self.bias[rows] * row_signs) / 2


class MirroredNetwork(nn.Sequential):
    def __init__(self, inputs: Array, outputs: Array) -> None:
        mirrors = [inputs, *(np.kron(mirror.SWAP, np.eye(width // 2)) for width in HIDDEN), outputs]
        gains = [*(1.4 for _ in HIDDEN), 0.05]
        super().__init__(*(MirroredLinear(*pair, gain) for pair, gain in zip(pairwise(mirrors), gains, strict=True)))

    def tied(self) -> list[tuple[Tensor, Tensor]]:
        return [layer.tied() for layer in self if isinstance(layer, MirroredLinear)]

    def forward(self, values: Tensor) -> Tensor:
        return _through(self.tied(), values.to(PRECISION))


class ActorCritic(nn.Module):
    """The actor works out one more input, whether there is any command: a slow walk is nothing like a stand."""

    def __init__(self, observation: Observation, truth_mirror: Array, cue_mirror: Array = NO_CUES) -> None:
        super().__init__()
        self.actor = MirroredNetwork(block_diag(mirror.of_observation(observation), cue_mirror, 1), mirror.JOINTS)
        self.critic = MirroredNetwork(truth_mirror, np.eye(1))
        self.log_noise = nn.Parameter(torch.full((len(mirror.JOINTS) // 2,), FIRST_NOISE).log())
        """For the joints of one leg; the other's are the same."""
        is_command = [[term.term == "command"] for term in observation.terms for _ in mirror.TERMS[term.term]]
        self._command_gain = COMMAND_GAIN * torch.tensor(is_command + [[False]] * len(cue_mirror))

    def policy(self, observation: Tensor) -> Normal:
        mean = self.actor(self._with_commanded(observation))
        return Normal(mean, self.log_noise.exp().repeat(2), validate_args=False)

    def frozen(self) -> Callable[[Tensor], Tensor]:
        """The policy's mean, in single precision and with plain dense layers."""
        layers = self.actor.tied()
        return lambda observation: _through(layers, self._with_commanded(observation))

    def _with_commanded(self, observation: Tensor) -> Tensor:
        return torch.cat([observation, (observation.abs() @ self._command_gain).clamp(max=COMMANDED)], dim=-1)

    def value(self, truth: Tensor) -> Tensor:
        return self.critic.forward(truth)[..., 0]

    @torch.no_grad()
    def adopt(self, path: Path) -> None:
        """Act like an exported actor that takes no cues."""
        saved = {value.name: torch.tensor(to_array(value)) for value in onnx.load(path).graph.initializer}
        first, cues = saved["weight0"], len(self._command_gain) - len(saved["command_gain"])
        saved["weight0"] = torch.cat([first[:, :-1], torch.zeros(len(first), cues), first[:, -1:]], dim=1)
        self.actor.load_state_dict({name: saved["".join(name.split(".")[::-1])] for name in self.actor.state_dict()})
        self.log_noise[:] = np.log(ADOPTED_NOISE)

    def export(self, path: Path) -> None:
        """Write the policy's mean, in single precision and with plain dense layers."""
        model = onnx.parser.parse_model(GRAPH.format(inputs=len(self._command_gain), outputs=len(mirror.JOINTS)))
        values = {"command_gain": self._command_gain, "most": torch.tensor(COMMANDED)}
        for index, (weight, bias) in enumerate(self.actor.tied()):
            values |= {f"weight{index}": weight, f"bias{index}": bias}
        model.graph.initializer.extend(from_array(value.detach().numpy(), name) for name, value in values.items())
        onnx.save(model, path)


def _through(layers: list[tuple[Tensor, Tensor]], values: Tensor) -> Tensor:
    """The hidden layers work in the precision of the values."""
    *hidden, last = layers
    for weight, bias in hidden:
        values = functional.elu(functional.linear(values, weight.to(values.dtype), bias.to(values.dtype)))
    return functional.linear(values.float(), *last)


def _signed_permutation(matrix: Array) -> tuple[Tensor, Tensor]:
    return torch.tensor(np.abs(matrix).argmax(axis=1)), torch.tensor(matrix.sum(axis=1), dtype=torch.float32)
