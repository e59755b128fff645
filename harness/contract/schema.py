"""The contract's keys. docs/contracts.md describes each of them."""

import json
from collections import Counter
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import ConfigDict, Field, NonNegativeFloat, PositiveFloat, field_validator, model_validator

from harness.contract.sensors import Sensors
from harness.contract.values import PerElement, PerJoint, Range, RangePerJoint
from harness.files import Schema
from harness.frames import Array
from harness.robot import RobotSpec
from harness.scenario.tiles import TileName

FORMAT = 1
ASSUMED = "assumed: "
"""How the source of a value that no file states begins."""
MAX_HISTORY = 1000
MAX_STRIDE = 100
MAX_CONTROL_HZ = 10_000
MIN_PHYSICS_DT = 1e-5
PER_JOINT = {"default_pose", "kp", "kd", "torque_limit", "rated_torque", "trained_armature"}
PER_JOINT |= {"action.scale", "action.offset", "action.clip", "action.target_clip"}
PER_JOINT |= {"torque_speed.knee", "torque_speed.no_load"}

PDMode = Literal["explicit", "implicit", "passive"]
"""How kd acts: as torque from the last state, through the integrator, or as the joint's own damping."""


class Term(Schema):
    """One part of the observation. Keys other than these are the term's own options."""

    model_config = ConfigDict(extra="allow")

    term: str
    clip: Range | None = None
    """Applied before `scale`."""
    scale: PerElement = 1.0
    history: int | None = Field(None, ge=1, le=MAX_HISTORY)
    """This term's own history length."""
    input: str | None = None
    """The input that it goes to, if the network has several."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: object) -> object:
        return {"term": value} if isinstance(value, str) else value

    @property
    def options(self) -> dict[str, Any]:
        return self.model_extra or {}

    @property
    def file(self) -> Path | None:
        """The Python file of a user's own term, which is written `FILE.py:FUNCTION`."""
        file = self.term.rpartition(":")[0]
        return Path(file) if file.endswith(".py") else None


class History(Schema):
    """Every layout has the same width, so none of these has a default."""

    length: int = Field(ge=1, le=MAX_HISTORY)
    layout: Literal["per_term", "per_frame"]
    order: Literal["oldest_first", "newest_first"]
    fill: Literal["first", "zeros"]
    stride: int = Field(1, ge=1, le=MAX_STRIDE)
    """Control steps between the samples."""


class Observation(Schema):
    terms: tuple[Term, ...] = Field(min_length=1)
    clip: Range | None = None
    """Applied after each term's `scale`."""
    history: History | None = None

    @model_validator(mode="after")
    def _lengths_fit_the_layout(self) -> Self:
        for term in self.terms:
            if term.history is None:
                continue
            lengths = {self.length(other) for other in self.terms if other.input == term.input}
            if self.history is None or (self.history.layout == "per_frame" and len(lengths) > 1):
                raise ValueError(f"{term.term} has its own `history` length, which needs `history.layout: per_term`.")
        return self

    def length(self, term: Term) -> int:
        """How many samples of a term the network sees."""
        return term.history or (self.history.length if self.history else 1)


class Encoder(Schema):
    """A second network, whose output the policy sees as the term `encoder_output`."""

    file: Path
    observation: Observation


class Motion(Schema):
    """A clip inside the graph, which the policy tracks."""

    anchor: str
    bodies: tuple[str, ...] = Field(min_length=1)
    """In the clip's order, with the base first."""
    input: str = "time_step"
    """The input that takes the frame's number."""

    @model_validator(mode="after")
    def _anchor_is_tracked(self) -> Self:
        if self.anchor not in self.bodies:
            raise ValueError(f"the anchor {self.anchor!r} is not among the `bodies`.")
        return self


class Action(Schema):
    """target = target_clip(offset + scale * filter(delay(clip(action))))"""

    type: str = "position"
    output: str | None = None
    """The network's output that holds the action, if its name does not tell."""
    scale: PerJoint[float]
    offset: PerJoint[float] | None = None
    """The default pose if not given."""
    clip: RangePerJoint | None = None
    delay: int = Field(0, ge=0, le=MAX_STRIDE)
    """Control steps for which each action is held back, as some trainers do to imitate latency."""
    filter: float = Field(1.0, gt=0, le=1)
    """The new action's weight in a first-order low-pass filter; 1 is no filter."""
    target_clip: RangePerJoint | None = None
    clip_to_joint_range: bool = False

    @field_validator("type")
    @classmethod
    def _is_supported(cls, kind: str) -> str:
        if kind != "position":
            raise ValueError(f"{kind} actions are not supported; only `position` targets for a PD law are.")
        return kind


class TorqueSpeed(Schema):
    """A motor drives with its full torque up to the `knee` speed, and with none at `no_load`, in rad/s."""

    knee: PerJoint[NonNegativeFloat]
    no_load: PerJoint[PositiveFloat]


class Verify(Schema):
    """What `harness verify` compares the policy with."""

    torchscript: Path | None = None
    trace: Path | None = None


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
    extra: tuple[float, ...] = ()
    """Fixed values for what the policy's command holds after those three, such as a height."""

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
    terrains: dict[TileName, Annotated[float, Field(ge=0, le=1)]] = Field(default_factory=dict)
    """Gallant's terrains on which it reaches the goal, each with a difficulty."""
    symmetric: bool = False
    """Whether it answers a mirrored situation with the mirrored action."""


class Navigation(Schema):
    """The goal task's rules, where they differ from the paper's. Each is a keyword of `Reach`."""

    aside: float = Field(0.0, ge=0, le=4)
    body_links: tuple[str, ...] | None = Field(None, min_length=1)
    summed: bool = False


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
    torque_speed: TorqueSpeed | None = None
    trained_armature: PerJoint[NonNegativeFloat] | None = None
    """What the joints had in training, for lint."""
    held_joints: dict[str, HeldJoint] = Field(default_factory=dict)
    observation: Observation
    sensors: Sensors = Sensors()
    recurrent: dict[str, str] | None = None
    """Each state input, and the output that feeds it. Names like `h_in` and `h_out` pair by themselves."""
    initial_state: dict[str, tuple[float, ...]] = Field(default_factory=dict)
    """The state inputs that do not start at zero, flattened."""
    encoder: Encoder | None = None
    motion: Motion | None = None
    normalised: bool | None = None
    """Whether training normalised the observation, so that the graph must too. For lint."""
    action: Action
    commands: Commands = Commands()
    claims: Claims = Claims()
    navigation: Navigation = Navigation()
    gait: Gait | None = None
    companion: Path | None = None
    """A standing policy that takes over at zero command. Its contract lies beside it."""
    weights: str | None = Field(None, pattern="^[0-9a-f]{64}$")
    """The SHA-256 of the network that this contract was saved for."""
    verify: Verify = Verify()
    sources: dict[str, str] = Field(default_factory=dict, exclude=True)
    """Where each key, such as `kp` or `action.scale`, came from. Filled in by the readers."""
    warnings: tuple[str, ...] = Field((), exclude=True)
    """What the readers noticed, for lint."""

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
    def terms(self) -> tuple[Term, ...]:
        """The policy's terms, and its encoder's."""
        return self.observation.terms + (self.encoder.observation.terms if self.encoder else ())

    def plain(self) -> dict[str, Any]:
        """The values that are not defaults, as JSON data, with one value where all the joints share it."""

        def brief(value: Any, key: str) -> Any:
            if not isinstance(value, dict):
                return value
            each = list(value.values())
            if key in PER_JOINT and tuple(value) == self.joints and each.count(each[0]) == len(each):
                return each[0]
            return {name: brief(inner, f"{key}.{name}") for name, inner in value.items()}

        return {key: brief(value, key) for key, value in self.model_dump(mode="json", exclude_defaults=True).items()}

    @property
    def digest(self) -> str:
        """A hash of the values, whatever files and folders they came from."""
        robot = self.robot.model_dump(exclude={"file"}, exclude_defaults=True)
        values = {k: v for k, v in self.plain().items() if k not in ("robot", "companion", "weights", "verify")}
        text = json.dumps([robot, values])
        for file in filter(None, [self.encoder.file if self.encoder else None, *(term.file for term in self.terms)]):
            text = text.replace(json.dumps(str(file))[1:-1], sha256(file.read_bytes()).hexdigest())
        return sha256(text.encode()).hexdigest()

    def source(self, key: str) -> str:
        """Where a key such as `action.scale` came from, or the parts of a section such as `action`."""
        parts = [source for name, source in self.sources.items() if f"{name}.".startswith(f"{key}.")]
        stated = [source for source in parts if not source.startswith(ASSUMED)]
        if parts:
            return " and ".join(dict.fromkeys(stated or parts))
        return self.sources.get(key.partition(".")[0], "default")
