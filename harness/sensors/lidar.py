"""A LiDAR's scans, as points in the grid's frame and as voxels."""

from dataclasses import dataclass
from functools import lru_cache
from math import prod

import numpy as np

from harness.contract.sensors import Grid, Lidar
from harness.frames import Array
from harness.sensors.fan import Fan
from harness.sensors.mount import Mount, Surroundings
from harness.sensors.poses import Pose, place

NOISE_REACH = 4
"""Hits this many standard deviations outside the grid can still land in it."""


@dataclass(frozen=True, eq=False)
class Scan:
    points: Array
    """(3, hits), in the grid's frame."""
    origin: Array
    """Of the rays, in the grid's frame."""
    frame: Pose
    """The grid's, in the world."""


@lru_cache(maxsize=8)
def pattern(azimuth: tuple[float, float], elevation: tuple[float, float], rays: tuple[int, int]) -> Fan:
    goes_round = azimuth[1] - azimuth[0] == 360
    around = np.radians(np.linspace(*azimuth, rays[0], endpoint=not goes_round))
    up = np.radians(np.linspace(*elevation, rays[1]))[:, None]
    return Fan(np.stack(np.broadcast_arrays(np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)), -1))


class Scanner:
    """One LiDAR in one trial. Its rays end where they leave the grid."""

    def __init__(self, lidar: Lidar, grid: Grid, around: Surroundings, random: np.random.Generator) -> None:
        self._lidar, self._grid, self._random = lidar, grid, random
        self._noise, self._missing = around.noise * lidar.noise, around.noise * lidar.missing
        self.fan = pattern(lidar.azimuth, lidar.elevation, lidar.rays)
        self.mount = Mount(lidar, self.fan, around, random, lidar.mount_error == "shifts_origin")
        self._link, self._on_link = place(around.robot, grid.body)
        self._aimed: tuple[Pose, Array] | None = None

    def scan(self, poses: Pose) -> Scan:
        frame = poses[self._link].then(self._on_link)
        if self._link != self.mount.link:
            self._aimed = self._aim(frame.inverse().then(poses[self.mount.link]).then(self.mount.believed))
        elif self._aimed is None:
            self._aimed = self._aim(self._on_link.inverse().then(self.mount.believed))
        in_grid, limit = self._aimed
        ranges = self.mount.ranges(poses, limit)
        hits = np.flatnonzero(ranges < limit)
        directions = self.fan.directions.reshape(-1, 3).take(hits, axis=0)
        points = in_grid.rotation.astype(np.float32) @ directions.T * ranges.take(hits)
        points += in_grid.position[:, None].astype(np.float32)
        if self._noise:
            points += self._noise * self._random.standard_normal(points.shape, np.float32)
        return Scan(points, in_grid.position, frame)

    def thinned(self, voxels: Array) -> Array:
        """Without the voxels that this LiDAR loses."""
        if self._missing:
            occupied = np.flatnonzero(voxels)
            voxels[occupied[self._random.random(len(occupied)) < self._missing]] = False
        return voxels

    def _aim(self, in_grid: Pose) -> tuple[Pose, Array]:
        """The LiDAR's pose in the grid, and the length of each ray up to the grid's far side."""
        grid, directions = self._grid, self.fan.directions @ in_grid.rotation.T.astype(np.float32)
        margin = np.add(grid.cell, NOISE_REACH * self._noise)
        low = grid.corner - margin - in_grid.position
        high = grid.corner + np.multiply(grid.cells, grid.cell) + margin - in_grid.position
        with np.errstate(divide="ignore", invalid="ignore"):
            leaves = np.fmax(low.astype(np.float32) / directions, high.astype(np.float32) / directions).min(axis=-1)
        return in_grid, leaves.clip(0, self._lidar.range[1]) * self.fan.is_real


def cells_of(points: Array, grid: Grid) -> tuple[Array, Array]:
    """For (3, n) points, which lie in the grid, and the indices of those in the flattened grid."""
    corner, cell = np.array([grid.corner, grid.cell], np.float32)[..., None]
    scaled = (points - corner) / cell
    cells = (np.floor(scaled) if grid.rounding == "floor" else scaled).astype(np.int32)
    within = cells.view(np.uint32) < np.array(grid.cells, np.uint32)[:, None]  # negative ones wrap round
    inside = within[0] & within[1] & within[2]
    first, second, third = (cells["xyz".index(axis)] for axis in grid.axes)
    _, rows, columns = grid.shape
    return inside, ((first * rows + second) * columns + third)[inside]


def voxelise(points: Array, grid: Grid) -> Array:
    """The flattened grid that (3, n) points fill."""
    voxels = np.zeros(prod(grid.cells), dtype=bool)
    voxels[cells_of(points, grid)[1]] = True
    return voxels
