"""What a reader is given, and what readers share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import ConfigDict, Field

from harness.contract.partial import Values
from harness.errors import SetupError
from harness.files import Schema
from harness.frames import Array
from harness.robot import Robot

Count = Annotated[int, Field(gt=0, le=100_000)]


class Upstream(Schema):
    """The keys that we read from another stack's file."""

    model_config = ConfigDict(extra="ignore", allow_inf_nan=True, protected_namespaces=())


@dataclass(frozen=True)
class Export:
    """What readers may know of the policy's own file."""

    path: Path
    metadata: Mapping[str, str] = field(default_factory=dict)
    probe: Callable[[], Mapping[str, Array]] = dict
    """Gives the network's outputs, (2, width) each, for two different inputs."""


@dataclass(frozen=True)
class Context:
    path: Path
    """The file being read."""
    export: Export
    robot: Callable[[], Robot]
    stated_joints: Sequence[str] | None = None
    """The order of the actions, if a source with more authority gives it."""
    warnings: list[str] = field(default_factory=list)

    def warn(self, message: str) -> None:
        self.warnings.append(f"{self.path}: {message}")

    def renamed(self, names: Sequence[str], driven: Sequence[str] | None = None) -> list[str]:
        """The file's joint names, or the user's for a model that calls the driven joints something else."""
        driven, stated = driven or names, self.stated_joints or ()
        if len(stated) != len(driven) or set(driven) <= set(self.robot().joint_names):
            return list(names)
        new = dict(zip(driven, stated, strict=True))
        return [new.get(name, name) for name in names]


@dataclass(frozen=True)
class Reader:
    recognises: Callable[[Values], bool]
    read: Callable[[Values, Context], Values]
    """From the file's content to the keys of a native contract."""
    policy_name: Callable[[Values], object] = lambda _: None
    """The network's file, if the format names it."""
    supplement: bool = False
    """Whether it only adds to another source."""


def has(*keys: str) -> Callable[[Values], bool]:
    return lambda data: all(key in data for key in keys)


def by_name[T](key: str, values: Sequence[T] | float, joints: Sequence[str]) -> dict[str, Any]:
    """A file's list, or its one number, as a value for each joint."""
    if not isinstance(values, Sequence):
        return dict.fromkeys(joints, values)
    if len(values) != len(joints):
        raise SetupError(f"`{key}` has {len(values)} values for {len(joints)} joints.")
    return dict(zip(joints, values, strict=True))


def pick[T](key: str, items: Sequence[T], indices: Sequence[int]) -> list[T]:
    if outside := [index for index in indices if not 0 <= index < len(items)]:
        raise SetupError(f"`{key}` holds {outside[0]}, but there are only {len(items)} joints to choose from.")
    return [items[index] for index in indices]


def servos(
    context: Context, driven: Sequence[str], pose: Mapping[str, Any], kp: Mapping[str, Any], kd: Mapping[str, Any]
) -> Values:
    """The contract's keys for these joints. Other joints with gains are held, if the robot has them."""
    if unpowered := [name for name in driven if name not in kp or name not in kd or name not in pose]:
        raise SetupError(f"the file gives no pose or gains for {', '.join(unpowered)}.")
    others = [name for name in kp if name not in driven and name in context.robot().joint_names]
    return {
        "joints": list(driven),
        "default_pose": {name: pose[name] for name in driven},
        "kp": {name: kp[name] for name in driven},
        "kd": {name: kd[name] for name in driven},
        "held_joints": {name: {"position": pose[name], "kp": kp[name], "kd": kd[name]} for name in others},
    }
