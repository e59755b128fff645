"""The actor and the critic, and the actor's export."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from harness.frames import Array
from policies.training import mirror

HIDDEN = (128, 128)
FIRST_NOISE = 0.7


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


class MirroredNetwork(nn.Module):
    def __init__(self, inputs: Array, outputs: Array) -> None:
        super().__init__()
        mirrors = [inputs, *(np.kron(mirror.SWAP, np.eye(width // 2)) for width in HIDDEN), outputs]
        gains = [*(1.4 for _ in HIDDEN), 0.05]
        self.layers = [MirroredLinear(*pair, gain) for pair, gain in zip(pairwise(mirrors), gains, strict=True)]
        self._registered = nn.ModuleList(self.layers)

    def forward(self, values: Tensor) -> Tensor:
        *hidden, last = (layer.tied() for layer in self.layers)
        values = values.bfloat16()  # the hidden layers are most of an update's time
        for weight, bias in hidden:
            values = functional.elu(functional.linear(values, weight.bfloat16(), bias.bfloat16()))
        return functional.linear(values.float(), *last)


class ActorCritic(nn.Module):
    def __init__(self, actor_mirror: Array, critic_mirror: Array) -> None:
        super().__init__()
        self.actor = MirroredNetwork(actor_mirror, mirror.JOINTS)
        self.critic = MirroredNetwork(critic_mirror, np.eye(1))
        self.log_noise = nn.Parameter(torch.full((len(mirror.JOINTS) // 2,), FIRST_NOISE).log())
        """For the joints of one leg; the other's are the same."""

    def policy(self, observation: Tensor) -> torch.distributions.Normal:
        return torch.distributions.Normal(self.actor(observation), self.log_noise.exp().repeat(2), validate_args=False)

    def value(self, truth: Tensor) -> Tensor:
        return self.critic.forward(truth)[..., 0]


def export(actor: MirroredNetwork, path: Path) -> None:
    """Write the actor as plain dense layers, for any size of batch."""
    nodes, source = [], "observation"
    weights: list[onnx.TensorProto] = []
    for index, layer in enumerate(actor.layers):
        names = [f"weight{index}", f"bias{index}"]
        weights += map(numpy_helper.from_array, (part.detach().numpy() for part in layer.tied()), names)
        if layer is actor.layers[-1]:
            nodes.append(helper.make_node("Gemm", [source, *names], ["action"], transB=1))
        else:
            nodes.append(helper.make_node("Gemm", [source, *names], [f"sum{index}"], transB=1))
            nodes.append(helper.make_node("Elu", [f"sum{index}"], [source := f"hidden{index}"]))
    widths = {"observation": actor.layers[0].weight.shape[1], "action": len(actor.layers[-1].bias)}
    takes, gives = (helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, ["batch", w]) for n, w in widths.items())
    graph = helper.make_graph(nodes, "actor", [takes], [gives], weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)


def _signed_permutation(matrix: Array) -> tuple[Tensor, Tensor]:
    return torch.tensor(np.abs(matrix).argmax(axis=1)), torch.tensor(matrix.sum(axis=1), dtype=torch.float32)
