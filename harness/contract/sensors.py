"""What a policy senses of its surroundings. docs/perception.md describes each key."""

from collections.abc import Mapping
from math import ceil, prod
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from harness.contract.values import Range, Span
from harness.files import Schema
from harness.frames import Array

MAX_RAYS = 1_000_000
MAX_CELLS = 2_000_000
MAX_LIDARS = 8
MAX_LATENCY = 5.0

Readings = Mapping[str, Array]
"""By sensor, its newest (trials, width) reading, flattened in the order that the network takes it."""


class Sensor(Schema):
    body: str = "base"
    """The body or site that carries it."""
    hz: float = Field(gt=0, le=10_000)
    latency: Span = (0.0, 0.0)
    """In s, from measuring to the policy. Each trial draws its own from the range."""

    @property
    def most_latency(self) -> float:
        return self.latency[1]

    @model_validator(mode="after")
    def _latency_is_in_seconds(self) -> Self:
        if self.latency[1] > MAX_LATENCY:
            raise ValueError(f"`latency` is in seconds, and at most {MAX_LATENCY:g}, not {self.latency[1]:g}.")
        return self


class Goal(Sensor):
    """Where the goal is from the body, in the plane."""

    frame: Literal["heading", "world"]
    """Along and across the body's heading, or along the world's axes."""


class Mounted(Sensor):
    """A sensor that casts rays from one point. It looks along its own x axis, with z up."""

    position: tuple[float, float, float]
    angles: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """Roll, pitch and yaw on the body, in degrees. A positive pitch looks down."""
    range: Span = (0.0, 100.0)
    noise: NonNegativeFloat = 0.0
    position_error: NonNegativeFloat = 0.0
    angle_error: NonNegativeFloat = 0.0
    """Standard deviations along and about each axis, in m and degrees. Each trial draws its own mount."""

    @model_validator(mode="after")
    def _range_has_two_ends(self) -> Self:
        if self.range[0] == self.range[1]:
            raise ValueError("`range` is [nearest, furthest], in m.")
        return self


class Lidar(Mounted):
    azimuth: Range
    elevation: Range
    """In degrees."""
    rays: tuple[PositiveInt, PositiveInt]
    """How many azimuths and elevations."""
    missing: float = Field(0.0, ge=0, le=1)
    """The share of a scan's occupied voxels that is lost."""
    mount_error: Literal["unknown", "shifts_origin"] = "unknown"
    """Whether points are placed as if the mount were right, or its error only moves where the rays start."""
    whole_scans: bool = False
    """Whether the latency is rounded up to whole scans."""
    stagger: float = Field(0.0, ge=0, le=MAX_LATENCY)
    """Its scans are older again by up to this many seconds, drawn for each trial."""

    def delay(self, latency: float) -> float:
        return ceil(latency * self.hz - 1e-9) / self.hz if self.whole_scans else latency

    @property
    def most_latency(self) -> float:
        return self.delay(self.latency[1]) + self.stagger

    @model_validator(mode="after")
    def _is_within_limits(self) -> Self:
        _check_count("rays", self.rays, MAX_RAYS)
        if self.azimuth[1] - self.azimuth[0] > 360 or max(map(abs, self.elevation)) > 180:
            raise ValueError("`azimuth` spans at most 360 degrees, and `elevation` lies within 180 of level.")
        return self


class Grid(Schema):
    """The voxels that any LiDAR's newest scan has a point in, in the body's frame at the time of that scan."""

    input: str
    axes: Literal["xyz", "xzy", "yxz", "yzx", "zxy", "zyx"]
    type: Literal["bool", "uint8", "float16", "float32"]
    corner: tuple[float, float, float]
    """Where the first voxel begins."""
    cells: tuple[PositiveInt, PositiveInt, PositiveInt] = (32, 32, 40)
    cell: tuple[PositiveFloat, PositiveFloat, PositiveFloat] = (0.05, 0.05, 0.05)
    """Both are along x, y and z, whatever `axes` is."""
    body: str = "base"
    rounding: Literal["floor", "truncate"] = "floor"
    """Truncating makes the first voxel of each axis twice as long."""
    octomap: bool = False

    @model_validator(mode="before")
    @classmethod
    def _cubes(cls, values: object) -> object:
        is_number = isinstance(values, dict) and not isinstance(values.get("cell", ()), list | tuple)
        return values | {"cell": [values["cell"]] * 3} if isinstance(values, dict) and is_number else values

    @model_validator(mode="after")
    def _is_within_limits(self) -> Self:
        _check_count("cells", self.cells, MAX_CELLS)
        return self

    def shape_as(self, axes: str) -> tuple[int, ...]:
        return tuple(self.cells["xyz".index(axis)] for axis in axes)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.shape_as(self.axes)

    def centres(self, voxels: Array) -> Array:
        """(voxels, 3) points in the body's frame, from indices into the flattened grid."""
        indices = dict(zip(self.axes, np.unravel_index(voxels, self.shape), strict=True))
        centres: Array = self.corner + (np.column_stack([indices[axis] for axis in "xyz"]) + 0.5) * self.cell
        return centres


class HeightMap(Sensor):
    """The body's height over the topmost terrain, ceilings included, at points that turn with its heading."""

    axes: Literal["xy", "yx"]
    cells: tuple[PositiveInt, PositiveInt] = (33, 33)
    cell: PositiveFloat = 0.05
    clip: Range = (-1.0, 1.0)
    noise: NonNegativeFloat = 0.0
    input: str | None = None

    @model_validator(mode="after")
    def _is_within_limits(self) -> Self:
        _check_count("cells", self.cells, MAX_RAYS)
        return self

    @property
    def shape(self) -> tuple[int, ...]:
        return self.cells if self.axes == "xy" else self.cells[::-1]


class Blur(Schema):
    """A Gaussian kernel, in pixels. The image is mirrored at its edges, as in OpenCV and torchvision."""

    size: Literal[3, 5, 7, 9, 11]
    sigma: PositiveFloat


class Depth(Mounted):
    """A pinhole camera's distances along its axis in m, row by row from the top left. A miss reads the furthest."""

    pixels: tuple[PositiveInt, PositiveInt]
    """Width and height."""
    fov: Annotated[float, Field(gt=0, lt=180)]
    """Across the width, in degrees. Pixels are square."""
    range: Span
    crop: tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt, NonNegativeInt] = (0, 0, 0, 0)
    """The pixels that are cut from the top, the bottom, the left and the right."""
    blur: Blur | None = None
    """Applied after the crop, and before distances are clipped to `range`."""
    scale: float = 1.0
    offset: float = 0.0
    """The policy gets `scale` x distance + `offset`."""
    input: str | None = None

    @model_validator(mode="after")
    def _is_within_limits(self) -> Self:
        _check_count("pixels", self.pixels, MAX_RAYS)
        if min(self.shape) < 1:
            raise ValueError(f"`crop` is [top, bottom, left, right], and leaves nothing of {list(self.pixels)} pixels.")
        return self

    @property
    def shape(self) -> tuple[int, ...]:
        (width, height), (top, bottom, left, right) = self.pixels, self.crop
        return height - top - bottom, width - left - right


class Sensors(Schema):
    goal: Goal | None = None
    lidars: dict[str, Lidar] = Field(default_factory=dict, max_length=MAX_LIDARS)
    grid: Grid | None = None
    height_map: HeightMap | None = None
    depth: Depth | None = None
    self_scan: Literal["visual", "collision", "none"] = "visual"
    """Which of the robot's own shapes stop a ray."""

    @model_validator(mode="after")
    def _lidars_fill_the_grid(self) -> Self:
        if bool(self.lidars) != bool(self.grid):
            raise ValueError("`lidars` fill the `grid`, so give both or neither.")
        return self

    @property
    def images(self) -> dict[str, Grid | HeightMap | Depth]:
        """Those that are made by casting rays."""
        return {name: image for name in ("grid", "height_map", "depth") if (image := getattr(self, name))}

    @property
    def latency(self) -> float:
        """The most that any ray sensor's measurement is held up for, in s."""
        rays = [*self.lidars.values(), self.height_map, self.depth]
        return max((sensor.most_latency for sensor in rays if sensor), default=0.0)

    @property
    def oldest(self) -> dict[str, float]:
        """The greatest age in s at which the policy is given each reading: just before the next replaces it."""
        sources: dict[str, list[Sensor | None]] = {
            "grid": [*self.lidars.values()],
            "goal": [self.goal],
            "height_map": [self.height_map],
            "depth": [self.depth],
        }
        ages = {name: [s.most_latency + 1 / s.hz for s in each if s] for name, each in sources.items()}
        return {name: max(each) for name, each in ages.items() if each}

    def blank(self, trials: int) -> dict[str, Array]:
        """Readings of zero, to probe a network with."""
        images = {name: np.zeros((trials, prod(image.shape)), np.float32) for name, image in self.images.items()}
        voxels = {"grid": images["grid"].astype(bool)} if self.grid else {}
        return images | voxels | ({"goal": np.zeros((trials, 2), np.float32)} if self.goal else {})


def _check_count(what: str, counts: tuple[int, ...], most: int) -> None:
    if prod(counts) > most:
        raise ValueError(f"{prod(counts):,} {what}; the limit is {most:,}.")
