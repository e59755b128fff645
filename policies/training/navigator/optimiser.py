"""Gradient descent for the eyes and the steering."""

import numpy as np
import torch
from torch import Tensor, nn

MOMENTUM, DECAY = 0.9, 0.02
QUINTIC = 3.4445, -4.775, 2.0315
"""Keller Jordan's, whose iteration takes any singular value up to 1 to about 1."""


class Optimiser:
    """Muon for the hidden matrices, which on these small networks needs far fewer updates, and Adam for the rest.

    torch's own Muon works in bfloat16, which is fifty times slower on a processor that lacks it.
    """

    def __init__(self, network: nn.Module, rate: float, updates: int) -> None:
        self._network = network
        *matrices, _last = (each for each in network.parameters() if each.ndim == 2)
        self._momenta = {matrix: torch.zeros_like(matrix) for matrix in matrices}
        others = [each for each in network.parameters() if each not in self._momenta]
        self._adam = torch.optim.Adam(others, rate, betas=(0.9, 0.99), fused=True)
        self._rates = iter(rate * np.interp(np.linspace(0, 1, updates), (0, 0.02, 0.3, 1), (0.1, 1, 1, 0.02)))

    def descend(self, loss: Tensor) -> float:
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(self._network.parameters(), 1.0)
        rate = self._adam.param_groups[0]["lr"] = float(next(self._rates))
        self._adam.step()
        for matrix, momentum in self._momenta.items():
            assert matrix.grad is not None
            step = _orthogonal(matrix.grad.lerp(momentum.lerp_(matrix.grad, 1 - MOMENTUM), MOMENTUM))
            as_large_as_adams = 0.2 * max(matrix.shape) ** 0.5
            matrix.data.mul_(1 - rate * DECAY).sub_(step, alpha=rate * as_large_as_adams)
        self._network.zero_grad()
        return loss.item()


def _orthogonal(matrix: Tensor) -> Tensor:
    """Roughly, by five Newton-Schulz iterations."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    (linear, cubic, quintic), matrix = QUINTIC, matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(5):
        square = matrix @ matrix.T
        matrix = linear * matrix + (cubic * square + quintic * square @ square) @ matrix
    return matrix
