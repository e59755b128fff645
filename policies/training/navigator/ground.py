"""The ground under a batch of robots, read from rasters of their terrains."""

from collections.abc import Sequence

import numpy as np

from harness.frames import Array
from harness.scenario import Terrain
from policies.training import mirror
from policies.training.navigator.plane import around

REACH, CELL = 5.0, 0.02
AHEAD, LANES = np.linspace(0.02, 0.72, 8), (0.11, -0.11)
RELIEF = np.array([complex(x, y) for y in LANES for x in AHEAD])
"""Where the legs are told the ground's height."""
RELIEF_MIRROR = np.kron(mirror.SWAP, np.eye(len(AHEAD)))
RELIEF_SCALE = 8.0
UNDER_BASE = np.linspace(-0.2, 0.2, 5)
"""The ground that the base rides over."""


def relief(heights: Array) -> Array:
    """The shape of the ground, from its heights at `RELIEF`. Level ground gives zeros."""
    return np.asarray(RELIEF_SCALE * (heights - heights.mean(axis=-1, keepdims=True)))


class Ground:
    def __init__(self, terrains: Sequence[Terrain], robots: int) -> None:
        axis = np.arange(-REACH, REACH, CELL) + CELL / 2
        rows = [np.column_stack(np.broadcast_arrays(x, axis, 10.0)) for x in axis]
        distinct = list(dict.fromkeys(terrains))
        self._rasters = np.array([[terrain.height(row) for row in rows] for terrain in distinct], np.float32)
        self.terrains = [terrains[robot % len(terrains)] for robot in range(robots)]
        self.is_flat = np.array([not terrain.shapes for terrain in self.terrains])
        self._raster_of = np.array([[distinct.index(terrain)] for terrain in self.terrains])

    def heights(self, pose: Array, offsets: Array) -> Array:
        """(robots, offsets), around each robot's pose."""
        cells = (around(pose, offsets) + complex(REACH, REACH)) / CELL
        x, y = (part.astype(int).clip(0, self._rasters.shape[1] - 1) for part in (cells.real, cells.imag))
        return np.asarray(self._rasters[self._raster_of, x, y])
