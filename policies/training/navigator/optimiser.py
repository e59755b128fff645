"""Gradient descent for the eyes and the steering."""

import numpy as np
import torch
from torch import Tensor, nn


class Optimiser:
    """Muon for the hidden matrices, which on these small networks needs far fewer updates, and Adam for the rest."""

    def __init__(self, network: nn.Module, rate: float, updates: int) -> None:
        self._parameters = list(network.parameters())
        *matrices, _last = (each for each in self._parameters if each.ndim == 2)
        others = [each for each in self._parameters if not any(each is matrix for matrix in matrices)]
        self._optimisers: tuple[torch.optim.Optimizer, ...] = (
            torch.optim.Muon(matrices, rate, weight_decay=0.02, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
            torch.optim.Adam(others, rate, betas=(0.9, 0.99), fused=True),
        )
        self._rates = iter(rate * np.interp(np.linspace(0, 1, updates), (0, 0.02, 0.3, 1), (0.1, 1, 1, 0.02)))

    def descend(self, loss: Tensor) -> float:
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(self._parameters, 1.0)
        rate = float(next(self._rates))
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
            optimiser.zero_grad()
        return loss.item()
