"""The ground: a plane at z = 0, with boxes and cylinders on it. Every engine builds the same shapes."""

from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Literal
from zlib import crc32

import numpy as np

from harness import frames
from harness.frames import Array
from harness.scenario.variations import check_range


@dataclass(frozen=True)
class Box:
    """A box with full side lengths `size`, turned by `yaw` and then by `pitch` (positive tips +x down)."""

    center: tuple[float, float, float]
    size: tuple[float, float, float]
    yaw: float = 0.0
    pitch: float = 0.0
    kind: Literal["box"] = field(default="box", repr=False)

    def __post_init__(self) -> None:
        check_range("a box's size", min(self.size), low=1e-4)

    @property
    def quat(self) -> Array:
        halves = np.array([self.yaw, self.pitch]) / 2
        (cos_yaw, cos_pitch), (sin_yaw, sin_pitch) = np.cos(halves).tolist(), np.sin(halves).tolist()
        return np.array([cos_yaw * cos_pitch, 0.0 - sin_yaw * sin_pitch, cos_yaw * sin_pitch, sin_yaw * cos_pitch])


@dataclass(frozen=True)
class Cylinder:
    """An upright cylinder."""

    center: tuple[float, float, float]
    radius: float
    height: float
    kind: Literal["cylinder"] = field(default="cylinder", repr=False)

    def __post_init__(self) -> None:
        check_range("a cylinder's size", min(self.radius, self.height), low=1e-4)


@dataclass(frozen=True)
class Terrain:
    shapes: tuple[Box | Cylinder, ...] = ()
    name: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "shapes", tuple(self.shapes))

    def describe(self) -> str | None:
        if not self.shapes:
            return None
        return f"{self.name or 'shapes'} ({len(self.shapes)} shapes, {crc32(repr(self.shapes).encode()):08x})"

    def height(self, points: Array) -> Array:
        """The height of the ground at (..., 3) points. A shape that lies wholly above a point is ignored."""
        flat = points.reshape(-1, 3)
        ground = np.zeros(len(flat))
        point, shape = self._near(flat)
        if len(point):
            center, half, axes, _, is_round = self._solids
            offset, axes, half = flat[point] - center[shape], axes[shape], half[shape]
            # Where the vertical line through the point enters and leaves the slab along each of the box's axes.
            rise = np.where(np.abs(axes[:, 2]) < 1e-12, 1e-12, axes[:, 2])
            middle, extent = -(offset[:, :1] * axes[:, 0] + offset[:, 1:2] * axes[:, 1]) / rise, np.abs(half / rise)
            bottom, top = reduce(np.maximum, (middle - extent).T), reduce(np.minimum, (middle + extent).T)
            misses_cylinder = is_round[shape] & (np.hypot(offset[:, 0], offset[:, 1]) > half[:, 0])
            under = (bottom <= top) & (bottom <= offset[:, 2]) & ~misses_cylinder
            np.maximum.at(ground, point[under], (center[shape, 2] + top)[under])
        return ground.reshape(points.shape[:-1])

    def _near(self, points: Array) -> tuple[Array, ...]:
        """Each pair of a point and a shape whose bounds, seen from above, hold it."""
        if not self.shapes:
            return np.empty(0, int), np.empty(0, int)
        center, _, _, reach, _ = self._solids
        point, shape = np.nonzero(np.abs(points[:, :1] - center[:, 0]) <= reach[:, 0])
        within = np.abs(points[point, 1] - center[shape, 1]) <= reach[shape, 1]
        return point[within], shape[within]

    @cached_property
    def _solids(self) -> tuple[Array, ...]:
        """Each shape's box: centre, half size, axes, reach along the world's axes, and whether it is a cylinder."""
        boxes = [
            s if isinstance(s, Box) else Box(s.center, (2 * s.radius, 2 * s.radius, s.height)) for s in self.shapes
        ]
        half, axes = np.array([box.size for box in boxes]) / 2, frames.to_matrix(np.array([box.quat for box in boxes]))
        reach = (np.abs(axes) * half[:, None]).sum(axis=2)
        is_round = np.array([isinstance(shape, Cylinder) for shape in self.shapes])
        return np.array([box.center for box in boxes]), half, axes, reach, is_round


FLAT = Terrain()
