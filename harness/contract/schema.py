"""The contract's keys. docs/contracts.md describes each of them."""

from collections import Counter
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

import numpy as np
from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    Tag,
    field_validator,
    model_validator,
)

from harness.files import Schema, by_shape
from harness.frames import Array
from harness.robot import RobotSpec

FORMAT = 1
MAX_HISTORY = 1000
MAX_CONTROL_HZ = 10_000
MIN_PHYSICS_DT = 1e-5

PDMode = Literal["explicit", "implicit", "passive"]
"""How kd acts: as torque from the last state, through the integrator, or as the joint's own damping."""


def _ordered(bounds: tuple[float, float]) -> tuple[float, float]:
    if not bounds[0] <= bounds[1]:
        raise ValueError(f"{list(bounds)} must be [lowest, highest].")
    return bounds


def _symmetric(value: object) -> object:
    return (-value, value) if isinstance(value, int | float) else value


Number = TypeVar("Number")
PerJoint = Annotated[
    Annotated[Number, Tag("<number>")]
    | Annotated[tuple[Number, ...], Tag("<list>")]
    | Annotated[dict[str, Number], Tag("<mapping>")],
    by_shape("a number, a list in the order of `joints`, or a mapping from joint names or patterns"),
]
PerElement = Annotated[
    Annotated[float, Tag("<number>")] | Annotated[tuple[float, ...], Tag("<list>")],
    by_shape("a number or a list of numbers"),
]
Range = Annotated[tuple[float, float], BeforeValidator(_symmetric), AfterValidator(_ordered)]
"""`[lowest, highest]`, or one number for plus and minus that much."""


class Term(Schema):
    """One part of the observation. Keys other than these are the term's own options."""

    model_config = ConfigDict(extra="allow")

    term: str
    clip: Range | None = None
    """Applied before `scale`."""
    scale: PerElement = 1.0
    history: int | None = Field(None, ge=1, le=MAX_HISTORY)
    """This term's own history length, in a per-term layout."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: object) -> object:
        return {"term": value} if isinstance(value, str) else value

    @property
    def options(self) -> dict[str, Any]:
        return self.model_extra or {}


class History(Schema):
    """Every layout has the same width, so none of these has a default."""

    length: int = Field(ge=1, le=MAX_HISTORY)
    layout: Literal["per_term", "per_frame"]
    order: Literal["oldest_first", "newest_first"]
    fill: Literal["first", "zeros"]


class Observation(Schema):
    terms: tuple[Term, ...] = Field(min_length=1)
    clip: Range | None = None
    """Applied after each term's `scale`."""
    history: History | None = None

    @model_validator(mode="after")
    def _lengths_need_a_per_term_layout(self) -> Self:
        own = [term.term for term in self.terms if term.history is not None]
        if own and (self.history is None or self.history.layout != "per_term"):
            raise ValueError(f"{own[0]} has its own `history` length, which needs `history.layout: per_term`.")
        return self


class Action(Schema):
    """target = offset + scale * filter(clip(action))"""

    scale: PerJoint[float]
    offset: PerJoint[float] | None = None
    """The default pose if not given."""
    clip: Range | None = None
    filter: float = Field(1.0, gt=0, le=1)
    """The new action's weight in a first-order low-pass filter; 1 is no filter."""
    clip_to_joint_range: bool = False


class HeldJoint(Schema):
    """A joint that the policy does not drive. With no gains it swings freely."""

    position: float
    kp: NonNegativeFloat
    kd: NonNegativeFloat


class Commands(Schema):
    """The ranges that the policy claims, in m/s and rad/s."""

    vx: Range | None = None
    vy: Range | None = None
    yaw_rate: Range | None = None
    clamp: bool = False
    """Whether the deploy program clamps commands to these ranges."""

    def bounds(self) -> Array:
        """(2, 3): the lowest and the highest command, infinite where nothing is claimed."""
        return np.array([claimed or (-np.inf, np.inf) for claimed in (self.vx, self.vy, self.yaw_rate)]).T


class Claims(Schema):
    """What the policy claims to tolerate. Each claim raises the suite's floor."""

    friction: Range | None = None
    push: NonNegativeFloat | None = None
    """A step in the base's velocity, in m/s."""
    payload: NonNegativeFloat | None = None
    """In kg, on the base."""
    delay: NonNegativeFloat | None = None
    """From sensing to torque, in s."""
    sensor_noise: NonNegativeFloat | None = None
    """As a multiple of the standard noise."""
    slope: NonNegativeFloat | None = None
    """In degrees."""
    roughness: NonNegativeFloat | None = None
    step_height: NonNegativeFloat | None = None
    stair_height: NonNegativeFloat | None = None


class Gait(Schema):
    """The stance mask: when in its clock's cycle each foot is meant to be on the ground."""

    period: PositiveFloat
    stance: dict[str, tuple[float, float]]
    """For each foot, the phases of touchdown and lift-off, from 0 to 1; it may wrap around."""


class Contract(Schema):
    format: Literal[1] = 1
    robot: RobotSpec = RobotSpec()
    control_hz: float = Field(gt=0, le=MAX_CONTROL_HZ)
    physics_dt: float | None = Field(None, ge=MIN_PHYSICS_DT)
    """The robot file's time step if not given."""
    pd: PDMode = "explicit"
    joints: tuple[str, ...] = Field(min_length=1)
    """The joints that the policy drives, in the order of its actions."""
    default_pose: PerJoint[float]
    kp: PerJoint[NonNegativeFloat]
    kd: PerJoint[NonNegativeFloat]
    torque_limit: PerJoint[PositiveFloat] | None = None
    """The robot file's limits if not given."""
    rated_torque: PerJoint[PositiveFloat] | None = None
    """What each motor can hold without overheating."""
    held_joints: dict[str, HeldJoint] = Field(default_factory=dict)
    observation: Observation
    recurrent: dict[str, str] | None = None
    """Each state input, and the output that feeds it. Names like `h_in` and `h_out` pair by themselves."""
    action: Action
    commands: Commands = Commands()
    claims: Claims = Claims()
    gait: Gait | None = None
    companion: Path | None = None
    """A standing policy that takes over at zero command. Its contract lies beside it."""
    sources: dict[str, str] = Field(default_factory=dict, exclude=True)
    """Where each key came from. Filled in by the readers."""

    @field_validator("robot", mode="before")
    @classmethod
    def _robot_from_file_name(cls, value: object) -> object:
        return {"file": value} if isinstance(value, str) else value

    @field_validator("joints")
    @classmethod
    def _joints_are_distinct(cls, joints: tuple[str, ...]) -> tuple[str, ...]:
        name, count = Counter(joints).most_common(1)[0]
        if count > 1:
            raise ValueError(f"{name!r} is listed {count} times.")
        return joints

    @property
    def control_dt(self) -> float:
        return 1 / self.control_hz

    @property
    def digest(self) -> str:
        """A hash of the values, whatever files and folders they came from."""
        return sha256(self.model_dump_json(exclude={"robot": {"file"}, "companion": True}).encode()).hexdigest()

    def source(self, key: str) -> str:
        return self.sources.get(key, "default")
