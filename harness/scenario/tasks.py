"""What the robot is told to do."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from harness.errors import SetupError
from harness.frames import Array
from harness.scenario.variations import check_range


@dataclass(frozen=True)
class Walk:
    """A velocity command with no steering, in m/s and rad/s."""

    vx: float = 0.0
    vy: float = 0.0
    yaw_rate: float = 0.0
    kind: Literal["walk"] = field(default="walk", repr=False)

    def __post_init__(self) -> None:
        for name in ("vx", "vy", "yaw_rate"):
            check_range(name, getattr(self, name))


@dataclass(frozen=True)
class Track(Walk):
    """Perform the motion clip that the policy carries. The velocity command is zero."""

    kind: Literal["track"] = field(default="track", repr=False)  # type: ignore[assignment]


def Stand() -> Walk:  # noqa: N802
    """A command of zero."""
    return Walk()


@dataclass(frozen=True)
class Follow:
    """Walk from the origin through waypoints, steered as an operator would. The trial ends on arrival."""

    waypoints: tuple[tuple[float, float], ...]
    speed: float
    kind: Literal["follow"] = field(default="follow", repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "waypoints", tuple((x, y) for x, y in self.waypoints))
        check_range("speed", self.speed, low=0.01)
        if not self.waypoints or not np.diff(self.path, axis=0).any(axis=1).all():
            raise SetupError(f"each waypoint must differ from the one before, from (0, 0) on: {self.waypoints}.")

    @property
    def path(self) -> Array:
        """(waypoints + 1, 2), with the origin first."""
        return np.array([(0.0, 0.0), *self.waypoints])

    @property
    def length(self) -> float:
        return float(np.linalg.norm(np.diff(self.path, axis=0), axis=1).sum())
