"""A likeness of the legs: a small recurrent network that tells how the body moves under the steering's commands."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Normal
from torch.nn import functional

from policies.training.navigator.drill import RADII, Drills
from policies.training.navigator.optimiser import Optimiser

HABITS = 64
BATCH, RATE = 64, 6e-3
PLACING = 50
"""The loss for a metre of error in the posture."""
OUTLINE_SCALE = 0.2
"""In m: about how far the parts of the body are from the base."""


class Likeness(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.recall = nn.GRUCell(8, HABITS)
        self.tell = nn.Sequential(nn.Linear(HABITS, HABITS), nn.ELU(), nn.Linear(HABITS, 7 + 2 * len(RADII)))

    def forward(self, command: Tensor, clock: Tensor, velocity: Tensor, habits: Tensor) -> Tensor:
        """The habits after one more decision. `velocity` is the mean over the last one."""
        return self.recall.forward(torch.cat([command, clock, velocity], dim=-1), habits)

    def velocity(self, habits: Tensor) -> Normal:
        told = self.tell(habits)
        return Normal(told[..., :3], 0.1 * told[..., 3:6].exp(), validate_args=False)

    def posture(self, habits: Tensor) -> tuple[Tensor, Tensor]:
        """How near each other the feet come, and where the discs are, in the frame of `Drills`."""
        told = OUTLINE_SCALE * self.tell(habits)
        return told[..., 6], torch.complex(*told[..., 7:].chunk(2, dim=-1))


def imitate(likeness: Likeness, drills: Drills, updates: int) -> Iterator[float]:
    """Train the likeness in place, and report the loss of each update."""
    optimiser = Optimiser(likeness, RATE, updates)
    for _ in range(updates):
        rows = torch.randint(drills.command.shape[1], (BATCH,)).numpy()
        command, clock, velocity, apart, outline = (torch.from_numpy(np.take(each, rows, 1)) for each in drills)
        before, state = functional.pad(velocity[:-1], (0, 0, 0, 0, 1, 0)), torch.zeros(BATCH, HABITS)
        habits = torch.stack([state := likeness(*told, state) for told in zip(command, clock, before, strict=True)])
        own_apart, own_outline = likeness.posture(habits)
        misplaced = (own_apart - apart).abs().mean() + (own_outline - outline).abs().mean()
        guess = likeness.velocity(habits)
        surprise = functional.gaussian_nll_loss(guess.mean, velocity, guess.variance, full=True)
        yield optimiser.descend(PLACING * misplaced + surprise)
