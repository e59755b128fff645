"""Things that happen during a trial, each at the first control step from its time `at`."""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from harness import frames
from harness.errors import SetupError
from harness.frames import Array
from harness.scenario.variations import Value, check_range


def row_at(time: float, dt: float) -> int:
    """The first control step at or after a time."""
    return math.ceil(time / dt - 1e-6)


@dataclass(frozen=True)
class Push[V: Value]:
    """A step in the robot's velocity, in m/s: forwards and to its left, as it then faces."""

    at: V
    velocity: tuple[V, V]
    kind: Literal["push"] = field(default="push", repr=False)

    def __post_init__(self) -> None:
        if len(self.velocity) != 2:
            raise SetupError(f"a push's velocity is (forwards, left), not {self.velocity!r}.")
        for value in self.velocity:
            check_range("a push's velocity", value, drawn=True)

    def velocity_w(self, base_quat_w: Array) -> Array:
        """In the world, for a trial's push of a robot that is turned so."""
        return frames.rotate(frames.facing(base_quat_w), np.array([*self.velocity, 0.0]))


@dataclass(frozen=True)
class Command[V: Value]:
    """A new velocity command."""

    at: V
    vx: float = 0.0
    vy: float = 0.0
    yaw_rate: float = 0.0
    kind: Literal["command"] = field(default="command", repr=False)


@dataclass(frozen=True)
class Switch[V: Value]:
    """Hand the robot to the contract's companion, or back to the policy. The one that takes over restarts."""

    at: V
    to: Literal["companion", "policy"]
    kind: Literal["switch"] = field(default="switch", repr=False)
