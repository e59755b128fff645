"""What is in a robot's way, seen from above."""

from collections.abc import Iterable

import numpy as np

from harness.frames import Array
from harness.scenario import Box, Cylinder, Terrain

PROBES = np.array([complex(x, y) for x in np.linspace(-0.38, 0.62, 6) for y in np.linspace(-0.6, 0.6, 7)])
"""Where the eyes report how near an obstacle is. What they are asked about lies inside the grid."""
PROBE_MIRROR = np.kron(np.eye(6), np.eye(7)[::-1])
PROBE_REACH = 0.22
FAR = 2.0


def distance(shapes: Iterable[Box | Cylinder], places: Array) -> Array:
    """From each place to the nearest of the shapes' footprints, up to `FAR`. It is negative inside one."""
    nearest = np.full(places.shape, FAR)
    for shape in shapes:
        offset = places - complex(*shape.center[:2])
        if isinstance(shape, Cylinder):
            nearest = np.minimum(nearest, np.abs(offset) - shape.radius)
        else:
            offset = offset * np.exp(-1j * shape.yaw)
            x, y = np.abs(offset.real) - shape.size[0] / 2, np.abs(offset.imag) - shape.size[1] / 2
            nearest = np.minimum(nearest, np.hypot(x.clip(0), y.clip(0)) + np.maximum(x, y).clip(max=0))
    return nearest


def nearness(distances: Array) -> Array:
    """1 on an obstacle, and 0 from `PROBE_REACH` away."""
    return (1 - distances / PROBE_REACH).clip(0, 1)


def in_the_way(terrain: Terrain) -> list[Box | Cylinder]:
    """The shapes that stand on the ground and are too tall to step on."""
    return [shape for shape in terrain.shapes if _bottom(shape) == 0 and shape.center[2] > 0.3]


def overhead(terrain: Terrain) -> list[Box | Cylinder]:
    return [shape for shape in terrain.shapes if _bottom(shape) > 0.8]


def _bottom(shape: Box | Cylinder) -> float:
    return shape.center[2] - (shape.height if isinstance(shape, Cylinder) else shape.size[2]) / 2
