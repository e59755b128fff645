"""The height scan: the ground on a grid that moves and turns with the robot."""

from collections import defaultdict
from functools import cache
from typing import Literal

import numpy as np
from pydantic import PositiveFloat

from harness import frames
from harness.controller.terms import Inputs
from harness.errors import SetupError
from harness.frames import Array

MAX_POINTS = 100_000


def height_scan(
    inputs: Inputs,
    size: tuple[PositiveFloat, PositiveFloat],
    resolution: PositiveFloat,
    order: Literal["x_first", "y_first"],
    offset: float = 0.0,
    body: str = "base",
    centre: tuple[float, float] = (0.0, 0.0),
    cell: PositiveFloat | None = None,
) -> Array:
    """The body's height above each point, less `offset`. `order` names the axis that runs fastest.

    With `cell`, a point reads the lowest of three nodes of a world grid, as in legged_gym.
    """
    motion, grid = inputs.motion(body), _grid(size, resolution, order, centre)
    heights = np.repeat(motion.pos[:, 2:] - offset, len(grid), axis=1)
    on_terrain = defaultdict(list)
    for trial, terrain in enumerate(inputs.terrains):
        if terrain.shapes:
            on_terrain[id(terrain)].append(trial)
    for trials in on_terrain.values():
        facing = frames.facing(motion.quat[trials])
        points = motion.pos[trials, None] + frames.rotate(facing[:, None], grid)
        ground = inputs.terrains[trials[0]].height
        if cell is None:
            heights[trials] -= ground(points)
        else:
            points[..., :2] = np.floor(points[..., :2] / cell) * cell
            heights[trials] -= ground(points[..., None, :] + cell * np.diag([1, 1, 0])).min(axis=-1)
    return heights


@cache
def _grid(size: tuple[float, float], resolution: float, order: str, centre: tuple[float, float]) -> Array:
    counts = [int(side / resolution + 1e-6) + 1 for side in size]
    if counts[0] * counts[1] > MAX_POINTS:
        raise SetupError(f"{counts[0]} by {counts[1]} points; the limit is {MAX_POINTS:,}.")
    axes = [centre[axis] - size[axis] / 2 + resolution * np.arange(counts[axis]) for axis in (0, 1)]
    x, y = np.meshgrid(*axes, indexing="xy" if order == "x_first" else "ij")
    return np.column_stack([x.ravel(), y.ravel(), np.zeros(x.size)])
