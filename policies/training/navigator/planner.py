"""The steering's teacher, which knows the whole map: the cost of the best way from every place to a goal."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra
from torch import Tensor

from harness.frames import Array
from harness.scenario import Terrain
from policies.training.navigator.obstacles import distance, in_the_way

REACH, NODES = 5.04, 127
CELL = 2 * REACH / (NODES - 1)
_AXIS = np.linspace(-REACH, REACH, NODES)
PLACES = (_AXIS[:, None] + 1j * _AXIS).ravel()
MOVES = ((1, 0), (0, 1), (1, 1), (1, -1), (2, 1), (2, -1), (1, 2), (1, -2))
TOLLS = (0.15, 0.28, 0.34, 0.4, 0.5), (30, 15, 4, 1.5, 1)
"""Distances from an obstacle, and what a metre of the way costs there."""
START, URGENCY = 1.5, 1.2
"""The way out of this circle costs this much again, for a robot that lingers near its start for 4 s has failed."""


class Maps:
    """Each terrain's distances from its obstacles, and the costs to each of its goals."""

    def __init__(self, terrains: Sequence[Terrain], goals: Array) -> None:
        """`goals` is (terrains, goals). Each moves to the nearest node."""
        nodes = np.array([np.abs(PLACES - each[:, None]).argmin(axis=1) for each in goals])
        distances = [distance(in_the_way(terrain), PLACES) for terrain in terrains]
        self.goals = torch.tensor(PLACES[nodes].ravel(), dtype=torch.complex64)
        """One for each route, which is a terrain and one of its goals."""
        self._goals_each = goals.shape[1]
        self._distances = torch.tensor(np.array(distances), dtype=torch.float32)
        self._costs = torch.tensor(np.vstack(list(map(_costs_to, distances, nodes, strict=True))), dtype=torch.float32)

    def distance(self, routes: Tensor, places: Tensor) -> Tensor:
        return _interpolated(self._distances, routes // self._goals_each, places)

    def cost(self, routes: Tensor, places: Tensor) -> Tensor:
        return _interpolated(self._costs, routes, places)

    @torch.no_grad()
    def way(self, routes: Tensor, places: Tensor) -> Tensor:
        """The direction in which the cost falls fastest."""
        here = self.cost(routes, places)
        return torch.complex(*(here - self.cost(routes, places + step) for step in (0.01, 0.01j))).sgn()


def _costs_to(distances: Array, goals: Array) -> Array:
    toll, (x, y) = np.interp(distances, *TOLLS), np.divmod(np.arange(NODES**2), NODES)
    edges = []
    for along, across in MOVES:
        start = np.flatnonzero((x + along < NODES) & (y + across >= 0) & (y + across < NODES))
        end = start + along * NODES + across
        edges.append((CELL * np.hypot(along, across) * (toll[start] + toll[end]) / 2, start, end))
    costs, *ends = map(np.concatenate, zip(*edges, strict=True))
    graph = coo_array((costs, tuple(ends)), shape=(NODES**2, NODES**2))
    way_out = dijkstra(graph, directed=False, indices=np.flatnonzero(np.abs(PLACES) > START), min_only=True)
    return np.asarray(dijkstra(graph, directed=False, indices=goals) + URGENCY * way_out, np.float32)


def _interpolated(fields: Tensor, which: Tensor, places: Tensor) -> Tensor:
    """Bilinear, and so differentiable in the places."""
    x, y = (((part + REACH) / CELL).clamp(0, NODES - 1.001) for part in (places.real, places.imag))
    corner = (which * NODES + x.long()) * NODES + y.long()
    near, far = (torch.lerp(fields.take(corner + row), fields.take(corner + row + 1), y.frac()) for row in (0, NODES))
    return torch.lerp(near, far, x.frac())
