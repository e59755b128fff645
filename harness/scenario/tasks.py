"""What the robot is told to do."""

import math
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from typing import Literal

import numpy as np

from harness.errors import SetupError
from harness.frames import Array
from harness.scenario.variations import check_range

GOAL_DISTANCE, GOAL_SECONDS = 4.0, 10.0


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


@dataclass(frozen=True)
class Reach:
    """Gallant's goal task: get to a point by any route. The trial ends on arrival, or when one of five rules is broken.

    The defaults are the paper's. docs/perception.md states the rules.
    """

    goal: tuple[float, float] | None = None
    """If not given, each trial draws one 4 m away along the x or y axis, and up to `aside` to either side."""
    _: KW_ONLY
    aside: float = 0.0
    within: float = 0.2
    force: float = 100.0
    """The most that a link of the body may be pushed with, in N."""
    body_links: tuple[str, ...] | None = None
    """Names or patterns of the links that `force` holds for; all but the feet if not given."""
    summed: bool = False
    """Whether `force` limits the sum over those links, and not each."""
    pit: float | None = None
    """The height under which a foot has fallen off. A tile of pillars sets its own."""
    speed: float = 0.8
    """At which the operator steers straight for the goal, for a policy that takes velocity commands."""
    kind: Literal["reach"] = field(default="reach", repr=False)

    def __post_init__(self) -> None:
        if self.goal is not None:
            if len(self.goal) != 2:
                raise SetupError(f"a goal is (x, y), not {self.goal!r}.")
            object.__setattr__(self, "goal", tuple(self.goal))
            for coordinate in self.goal:
                check_range("a goal's coordinate", coordinate)
            check_range("a goal's distance", math.hypot(*self.goal), low=self.within)
        if isinstance(self.body_links, str):
            raise SetupError(f"`body_links` is a list, such as [{self.body_links!r}].")
        object.__setattr__(self, "body_links", None if self.body_links is None else tuple(self.body_links))
        check_range("aside", self.aside, 0, GOAL_DISTANCE)
        for name in ("within", "force", "speed"):
            check_range(name, getattr(self, name), low=0.01)

    def __repr__(self) -> str:
        stated = (f"{f.name}={getattr(self, f.name)!r}" for f in fields(self) if getattr(self, f.name) != f.default)
        return f"Reach({', '.join(stated)})"

    def draw(self, random: np.random.Generator, pit: float | None) -> Reach:
        """With a goal, and with the terrain's pit unless it has its own."""
        point = complex(GOAL_DISTANCE, random.uniform(-self.aside, self.aside)) * (1, 1j, -1, -1j)[random.integers(4)]
        goal = self.goal or (point.real + 0.0, point.imag + 0.0)
        return replace(self, goal=goal, pit=pit if self.pit is None else self.pit)


Task = Walk | Follow | Reach
