"""The eyes: Gallant's CNN, taught to tell from the voxel grid what the steering and the legs need to know."""

from collections.abc import Iterator

import numpy as np
import torch
from scipy.linalg import block_diag
from torch import Tensor, nn
from torch.nn import functional

from policies.training.navigator.ground import RELIEF_MIRROR
from policies.training.navigator.obstacles import PROBE_MIRROR
from policies.training.navigator.optimiser import Optimiser
from policies.training.navigator.scans import GRID, Lessons

PARTS = [len(PROBE_MIRROR), len(RELIEF_MIRROR), 1]
"""Nearness, relief, and the logit of a ceiling."""
BATCH, RATE = 128, 4e-3
EMPTY = 2
"""Grids of each batch that are emptied: where nothing is seen, nothing is in the way."""

_MIRRORED = torch.tensor(block_diag(PROBE_MIRROR, RELIEF_MIRROR, 1).argmax(axis=1))


class Eyes(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        convolutions = [part for inputs in (GRID[0], 8, 8) for part in (nn.Conv2d(inputs, 8, 3, 2, 1), nn.Mish())]
        dense = nn.Linear(128, 256), nn.LayerNorm(256), nn.Mish(), nn.Linear(256, 64)
        self.cnn = nn.Sequential(*convolutions, nn.Flatten(), *dense)
        self.head = nn.Linear(64, sum(PARTS))

    def forward(self, grid: Tensor) -> Tensor:
        """The mean of a look at the grid and one at its mirror, which makes the eyes exactly symmetric."""
        return (self.look(grid) + self.look(grid.flip(-1))[:, _MIRRORED]) / 2

    def look(self, grid: Tensor) -> Tensor:
        return self.head.forward(self.cnn(grid.float()))


def study(eyes: Eyes, lessons: Lessons, updates: int) -> Iterator[float]:
    """Train the eyes in place, and report the loss of each update."""
    optimiser = Optimiser(eyes, RATE, updates)
    for update in range(updates):
        rows = torch.randint(len(lessons.grids), (BATCH,)).numpy()
        grid, truth = unpacked(lessons.grids[rows]), torch.from_numpy(lessons.truth[rows])
        grid[:EMPTY], truth[:EMPTY] = 0, 0
        if update % 2:
            grid, truth = grid.flip(-1), truth[:, _MIRRORED]
        yield optimiser.descend(_loss(eyes.look(grid), truth))


def unpacked(grids: np.ndarray) -> Tensor:
    return torch.from_numpy(np.unpackbits(grids).reshape(*grids.shape[:-1], -1)).permute(0, 3, 1, 2)


def _loss(seen: Tensor, truth: Tensor) -> Tensor:
    near, relief, ceiling = torch.split(seen, PARTS, dim=1)
    true_near, true_relief, true_ceiling = torch.split(truth, PARTS, dim=1)
    near = torch.where(true_near > 0, near, near.clamp(min=0))  # the steering gets it clamped
    return (
        4 * functional.smooth_l1_loss(near, true_near, beta=0.2)
        + functional.smooth_l1_loss(relief, true_relief, beta=0.2)
        + 0.2 * functional.binary_cross_entropy_with_logits(ceiling, true_ceiling)
    )
