"""The voxel grids and images that a policy was given, packed for the page's player."""

import zlib
from base64 import b64encode

import numpy as np

from harness.contract.sensors import Depth, Grid, HeightMap
from harness.frames import Array
from harness.report.meshes import Json
from harness.robot import Robot
from harness.trace import Trace

LEAST_SECONDS = 0.1
"""Between the readings that are kept."""


def packed_readings(trace: Trace, robot: Robot, start: float) -> dict[str, Json]:
    """By sensor, from `start` on: the times of its readings, and their bytes one after another."""
    packed = {}
    for name, sensor in trace.info.sensors.images.items() if trace.info.sensors else ():
        if held := trace.readings.get(name):
            rows = _thinned(held.rows, trace.info.dt, start)
            values = held.at(rows).reshape(-1, *sensor.shape)
            content, about = _voxels(values, sensor, robot) if isinstance(sensor, Grid) else _pixels(values, sensor)
            data = b64encode(zlib.compress(content.tobytes())).decode()
            packed[name] = {"times": (rows * trace.info.dt).round(3).tolist(), "data": data, **about}
    return packed


def _thinned(rows: Array, dt: float, start: float) -> Array:
    _, newest = np.unique(np.floor(rows[::-1] * dt / LEAST_SECONDS + 1e-6), return_index=True)
    kept: Array = rows[::-1][newest]
    return kept[max(0, int(np.searchsorted(kept, start / dt, side="right")) - 1) :]


def _voxels(grids: Array, grid: Grid, robot: Robot) -> tuple[Array, Json]:
    """Bits in x, y, z order, and where the grid sits on the robot."""
    ordered = grids.transpose(0, *(1 + grid.axes.index(axis) for axis in "xyz")).reshape(len(grids), -1)
    frame = robot.frame(grid.body)
    place = {"link": frame.link, "pos": frame.pos.tolist(), "quat": frame.quat.tolist()}
    return np.packbits(ordered, axis=1), {"frame": place, **grid.model_dump(include={"corner", "cell", "cells"})}


def _pixels(images: Array, sensor: HeightMap | Depth) -> tuple[Array, Json]:
    """Greys, light for what is near or high. A height map is seen from above, with forwards at the top."""
    if isinstance(sensor, HeightMap):
        images = (images if sensor.axes == "xy" else images.swapaxes(1, 2))[:, ::-1, ::-1]
    distances = images * np.sign(getattr(sensor, "scale", 1))
    greys = 255 * (distances.max() - distances) / max(float(np.ptp(distances)), 1e-3)
    return greys.astype(np.uint8), {"height": images.shape[1], "width": images.shape[2]}
