"""The ground: a plane at z = 0, with boxes and cylinders on it. Every engine builds the same shapes."""

from dataclasses import dataclass, field
from functools import cached_property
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
        yaw, pitch = (
            frames.from_axis_angle(frames.UP, self.yaw),
            frames.from_axis_angle((0, 1, 0), self.pitch),
        )
        return frames.multiply(yaw, pitch)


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
        ground = np.zeros(points.shape[:-1])
        for spans in (self._box_spans, self._cylinder_spans) if self.shapes else ():
            bottom, top = spans(points[..., None, :2])
            under = (bottom <= top) & (bottom <= points[..., 2:])
            ground = np.maximum(ground, np.where(under, top, 0).max(axis=-1, initial=0))
        return ground

    def _box_spans(self, xy: Array) -> tuple[Array, Array]:
        """Where the vertical line through each point enters and leaves each box."""
        center, half, axes = self._boxes
        offset = xy - center[:, :2]
        across = offset[..., :1] * axes[:, 0] + offset[..., 1:] * axes[:, 1]
        rise = np.where(np.abs(axes[:, 2]) < 1e-12, 1e-12, axes[:, 2])
        middle, reach = -across / rise, np.abs(half / rise)
        return center[:, 2] + (middle - reach).max(axis=-1), center[:, 2] + (middle + reach).min(axis=-1)

    def _cylinder_spans(self, xy: Array) -> tuple[Array, Array]:
        x, y, z, radius, height = self._cylinders
        inside = (xy[..., 0] - x) ** 2 + (xy[..., 1] - y) ** 2 <= radius**2
        return np.where(inside, z - height / 2, np.inf), z + height / 2

    @cached_property
    def _boxes(self) -> tuple[Array, Array, Array]:
        boxes = [shape for shape in self.shapes if isinstance(shape, Box)]
        return (
            np.reshape([box.center for box in boxes], (-1, 3)),
            np.reshape([box.size for box in boxes], (-1, 3)) / 2,
            frames.to_matrix(np.reshape([box.quat for box in boxes], (-1, 4))),
        )

    @cached_property
    def _cylinders(self) -> Array:
        rows = [(*s.center, s.radius, s.height) for s in self.shapes if isinstance(s, Cylinder)]
        return np.reshape(rows, (-1, 5)).T


FLAT = Terrain()
