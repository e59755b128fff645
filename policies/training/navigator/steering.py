"""The steering: a small recurrent network from the goal and the nearby obstacles to a command for the legs."""

import numpy as np
import torch
from scipy.linalg import block_diag
from torch import Tensor, nn
from torch.nn import functional

from policies.training import mirror
from policies.training.navigator.obstacles import PROBE_MIRROR
from policies.training.networks import MirroredLinear

PERIOD = 0.1
"""Between its decisions, in s."""
MEMORY = 128
FAR_GOAL, NEAR_GOAL = 5.0, 0.5
"""It is told the way to the goal twice, cut to each of these lengths."""
MIDDLE, SPAN = torch.tensor([(0.4, 0.0, 0.0), (0.8, 0.33, 2.1)])
"""Of its commands."""

Weights = list[tuple[Tensor, Tensor]]


class Steering(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        hidden, goal = np.kron(mirror.SWAP, np.eye(MEMORY // 2)), np.diag([1, -1])
        both, told = (
            block_diag(hidden, hidden),
            block_diag(PROBE_MIRROR, goal, goal, mirror.TERMS["clock"], mirror.VELOCITY),
        )
        self.sense = MirroredLinear(told, hidden, 2.0)
        self.recall = MirroredLinear(both, both, 1.4)
        self.decide = MirroredLinear(both, hidden, 1.4)
        self.command = MirroredLinear(hidden, mirror.VELOCITY, 0.1)

    def tied(self) -> Weights:
        return [layer.tied() for layer in (self.sense, self.recall, self.decide, self.command)]


def steer(
    weights: Weights, nearness: Tensor, goal: Tensor, clock: Tensor, command: Tensor, memory: Tensor
) -> tuple[Tensor, Tensor]:
    """The next command and memory. `goal` is (robots, 2), in the robot's frame."""
    sense, recall, decide, last = weights
    length = goal.norm(dim=1, keepdim=True)
    ways = goal / length.clamp(min=FAR_GOAL), goal / length.clamp(min=NEAR_GOAL)
    sensed = functional.elu(functional.linear(torch.cat([nearness, *ways, clock, command], dim=1), *sense))
    gate, news = functional.linear(torch.cat([sensed, memory], dim=1), *recall).chunk(2, dim=1)
    memory = torch.lerp(memory, news.tanh(), gate.sigmoid())
    decided = functional.elu(functional.linear(torch.cat([sensed, memory], dim=1), *decide))
    return MIDDLE + SPAN * functional.linear(decided, *last).tanh(), memory
