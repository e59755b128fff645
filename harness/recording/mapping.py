"""The mapping file: which columns of a log hold what, in which unit and in which order of joints."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, Tag, model_validator

from harness.errors import SetupError, unknown
from harness.files import Schema, by_shape

DEGREE = np.pi / 180
SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
ANGLE = {"rad": 1.0, "deg": DEGREE}
SPEED = {"rad/s": 1.0, "deg/s": DEGREE, "rpm": 6 * DEGREE}
TORQUE = {"Nm": 1.0, "mNm": 1e-3}
XYZ, EULER = ("x", "y", "z"), ("roll", "pitch", "yaw")
MOST_COLUMNS = 4096


@dataclass(frozen=True)
class Channel:
    parts: tuple[str, ...] | Literal["joints", "feet", "count"]
    units: dict[str, float]
    is_held: bool = False
    """Whether a value lasts until the next, and so is not interpolated."""
    is_streamed: bool = True
    """Whether silence is a gap in the log, and not merely the absence of news."""


CHANNELS = {
    "joint_pos": Channel("joints", ANGLE),
    "joint_vel": Channel("joints", SPEED),
    "torque": Channel("joints", TORQUE),
    "target": Channel("joints", ANGLE, is_held=True),
    "target_vel": Channel("joints", SPEED, is_held=True, is_streamed=False),
    "feedforward": Channel("joints", TORQUE, is_held=True, is_streamed=False),
    "kp": Channel("joints", {"Nm/rad": 1.0, "Nm/deg": 1 / DEGREE}, is_held=True, is_streamed=False),
    "kd": Channel("joints", {"Nms/rad": 1.0, "Nms/deg": 1 / DEGREE}, is_held=True, is_streamed=False),
    "base_quat_w": Channel(EULER, {"wxyz": 1.0, "xyzw": 1.0, **ANGLE}, is_held=True),
    "base_ang_vel_b": Channel(XYZ, SPEED),
    "base_pos_w": Channel(XYZ, {"m": 1.0, "mm": 1e-3}),
    "base_lin_vel_b": Channel(XYZ, {"m/s": 1.0, "mm/s": 1e-3}),
    "command": Channel(("vx", "vy", "yaw_rate"), {"SI": 1.0}, is_held=True, is_streamed=False),
    "foot_contact": Channel("feet", {}, is_held=True),
    "action": Channel("count", {}, is_held=True),
    "observation": Channel("count", {}, is_held=True),
}


Numbers = Annotated[
    Annotated[float, Tag("<number>")] | Annotated[tuple[float, ...], Tag("<list>")],
    by_shape("a number, or a list with one for each column"),
]


class Clock(Schema):
    column: str | None = None
    unit: Literal["s", "ms", "us", "ns"] | None = None
    rate: float | None = Field(None, ge=1, le=100_000)
    """Rows a second, for a log without timestamps."""

    @model_validator(mode="after")
    def _is_one_kind(self) -> Clock:
        if (self.column is None) != (self.unit is None) or (self.column is None) == (self.rate is None):
            raise ValueError("give `column` with its `unit` (s, ms, us or ns), or else `rate` in rows a second.")
        return self


Time = Annotated[
    Annotated[Literal["received", "stamp"], Tag("<text>")] | Annotated[Clock, Tag("<mapping>")],
    by_shape("{column: NAME, unit: s}, {rate: HZ}, or for a bag `received` or `stamp`"),
]


class Source(Schema):
    """Where a channel is in the log. Its value is `scale` times the column in SI units, plus `offset`."""

    columns: Annotated[
        Annotated[str, Tag("<text>")] | Annotated[tuple[str, ...], Tag("<list>")],
        by_shape("a list of names, or one name with {i} or {name} in it"),
    ]
    unit: str | None = None
    first: int = 0
    """Where `{i}` starts."""
    count: int | None = Field(None, ge=1, le=MOST_COLUMNS)
    scale: Numbers = 1.0
    offset: Numbers = 0.0
    above: float | None = None
    """The reading past which a foot is on the ground."""
    time: Time | None = None


Gain = Annotated[
    Annotated[NonNegativeFloat, Tag("<number>")]
    | Annotated[tuple[NonNegativeFloat, ...], Tag("<list>")]
    | Annotated[Source, Tag("<mapping>")],
    by_shape("a number, a list with one for each joint, or {columns: ..., unit: ...}"),
]


@dataclass(frozen=True)
class Signal:
    """One column of the log, and how it becomes one column of a channel."""

    column: str
    time: Time | None
    scale: float
    offset: float


class Mapping(Schema):
    file: Path | None = None
    """The log, so that the mapping alone names a recording."""
    base: Literal["fixed", "free"]
    joints: tuple[str | None, ...] = Field(min_length=1, max_length=MOST_COLUMNS)
    """In the log's order. None skips a place."""
    feet: tuple[str, ...] = ()
    time: Time | None = None
    rate: float | None = Field(None, ge=1, le=100_000)
    """Of the trace; by default that of the joint positions."""
    start: NonNegativeFloat = 0.0
    end: PositiveFloat | None = None
    unitree: str | None = None
    """A robot whose low-level messages the log holds. It fills in whichever keys are not given."""
    topics: dict[str, str] = {}
    """For a topic that the columns name, what the bag calls it."""
    messages: Path | None = None
    """A folder of `PACKAGE/msg/NAME.msg` files, for a bag that holds no definitions."""

    joint_pos: Source
    joint_vel: Source | None = None
    torque: Source | None = None
    target: Source | None = None
    target_vel: Source | None = None
    feedforward: Source | None = None
    kp: Gain | None = None
    kd: Gain | None = None
    base_quat_w: Source | None = None
    base_ang_vel_b: Source | None = None
    base_pos_w: Source | None = None
    base_lin_vel_b: Source | None = None
    command: Source | None = None
    foot_contact: Source | None = None
    action: Source | None = None
    observation: Source | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Mapping:
        if twice := [name for name in self.joint_names if self.joints.count(name) > 1]:
            raise ValueError(f"joints: {twice[0]!r} is listed twice.")
        if not self.joint_names or "?" in self.joints:
            raise ValueError("joints: list the robot's names of the joints, in the order of the log's columns.")
        if self.foot_contact and (not self.feet or self.foot_contact.above is None):
            raise ValueError("foot_contact needs `above`, the reading that means contact, and the list `feet`.")
        return self

    @property
    def joint_names(self) -> list[str]:
        return [name for name in self.joints if name is not None]

    def stated_gain(self, name: str) -> list[float]:
        """For each joint; NaN unless the mapping gives numbers."""
        gain = getattr(self, name)
        return _each(name, np.nan if gain is None or isinstance(gain, Source) else gain, len(self.joint_names))

    def signals(self) -> dict[str, list[Signal]]:
        """By channel, with every pattern spelt out."""
        sources = {name: getattr(self, name) for name in CHANNELS}
        return {name: self._signals(name, source) for name, source in sources.items() if isinstance(source, Source)}

    def _signals(self, name: str, source: Source) -> list[Signal]:
        units, parts = CHANNELS[name].units, self._parts(name, source)
        if source.unit not in (units or [None]):
            problem = unknown("unit", source.unit, units) if source.unit else f"give its `unit`: {', '.join(units)}."
            raise SetupError(f"{name}: {problem}")
        if not isinstance(pattern := source.columns, str):
            columns = list(pattern)
        else:
            columns = [
                pattern.replace("{i}", str(index)).replace("{name}", part or "")
                for index, part in enumerate(parts, source.first)
            ]
        if len(columns) != len(parts):
            raise SetupError(f"{name}: {len(columns)} columns are listed, and {len(parts)} are needed.")
        kept = (column.partition(".") for column, part in zip(columns, parts, strict=True) if part is not None)
        columns = [self.topics.get(topic, topic) + dot + path for topic, dot, path in kept]
        if len(set(columns)) < len(columns) and name not in ("kp", "kd"):
            raise SetupError(f"{name}: a column is used twice. List them all, or put {{i}} or {{name}} in the name.")
        scales, offsets = (_each(f"{name}.{key}", getattr(source, key), len(columns)) for key in ("scale", "offset"))
        return [
            Signal(column, source.time or self.time, scale * units.get(source.unit or "", 1.0), offset)
            for column, scale, offset in zip(columns, scales, offsets, strict=True)
        ]

    def _parts(self, name: str, source: Source) -> tuple[str | None, ...]:
        match CHANNELS[name].parts:
            case "joints":
                return self.joints
            case "feet":
                return self.feet
            case "count":
                if isinstance(source.columns, str) and source.count is None:
                    raise SetupError(f"{name}: give `count`, its number of columns.")
                return tuple(map(str, range(source.count or len(source.columns))))
            case parts:
                return tuple(source.unit) if source.unit in ("wxyz", "xyzw") else parts


def _each(key: str, value: float | tuple[float, ...], count: int) -> list[float]:
    if isinstance(value, tuple) and len(value) != count:
        raise SetupError(f"{key}: {len(value)} values are listed, and {count} are needed.")
    return list(value) if isinstance(value, tuple) else [value] * count
