"""The voxel grids that a policy saw, packed for the page's player."""

import zlib
from base64 import b64encode

import numpy as np

from harness.report.meshes import Json
from harness.robot import Robot
from harness.trace import Trace

LEAST_SECONDS = 0.1
"""Between the grids that are kept."""


def packed_voxels(trace: Trace, robot: Robot, start: float) -> Json | None:
    """From `start` on, each as bits in x, y, z order, with where the grid sits on the robot."""
    if "grid" not in trace.readings or not trace.info.sensors or not (grid := trace.info.sensors.grid):
        return None
    arrivals = trace.readings["grid"].rows[::-1]
    _, newest = np.unique(np.floor(arrivals * trace.info.dt / LEAST_SECONDS + 1e-6), return_index=True)
    rows = arrivals[newest]
    rows = rows[max(0, np.searchsorted(rows, start / trace.info.dt, side="right") - 1) :]
    grids = trace.readings["grid"].at(rows).reshape(-1, *grid.shape)
    ordered = grids.transpose(0, *(1 + grid.axes.index(axis) for axis in "xyz")).reshape(len(rows), -1)
    frame = robot.frame(grid.body)
    return {
        "times": (rows * trace.info.dt).round(3).tolist(),
        "data": b64encode(zlib.compress(np.packbits(ordered, axis=1).tobytes())).decode(),
        "frame": {"link": frame.link, "pos": frame.pos.tolist(), "quat": frame.quat.tolist()},
        **grid.model_dump(include={"corner", "cell", "cells"}),
    }
