"""What a policy must meet: a modest floor, sized to the robot and raised by the contract's claims."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np

from harness.contract import Claims
from harness.errors import NotApplicable
from harness.robot.extent import outermost
from harness.rollout import Subject
from harness.rollout.referee import why_untouchable
from harness.scenario import Command, Follow, Reach, Scenario, Stand, Stature, Tile, Track, Uniform, Walk
from harness.scenario.tasks import GOAL_DISTANCE, GOAL_SECONDS
from harness.scenario.tiles import OBSTACLES, TILE_NAMES, TileName

HUMANOID_HEIGHT = 0.8
FLOOR_COMMANDS = {"vx": (-0.3, 0.5), "vy": (-0.3, 0.3), "yaw_rate": (-0.5, 0.5)}
"""In m/s and rad/s. Each end lies outside the dead zone that most policies have."""
FLOOR_PUSH = 0.3
"""In m/s for a humanoid; it scales as the speed of a pendulum of the robot's height does."""
FLOOR_FRICTION = (0.5, 1.0)
FLOOR_PAYLOAD = 0.05
"""As a share of the robot's mass."""
FLOOR_DELAY = 0.01
FLOOR_NOISE = 1.0
TRIED_DIFFICULTY = 0.5
"""Of a tile that the contract does not claim."""
TERRAIN_CLAIMS = {"slope": "degrees", "roughness": "m", "step_height": "m", "stair_height": "m"}


@dataclass(frozen=True)
class Envelope:
    """Scenario functions take one, so that the same suite fits any robot."""

    subject: Subject
    recordings: tuple[Path, ...] = ()
    """Those that the settings file lists."""

    @property
    def claims(self) -> Claims:
        return self.subject.contract.claims

    @property
    def mass(self) -> float:
        return round(self.subject.robot.mass, 1)

    @property
    def leg_length(self) -> float:
        """The base's standing height, to 5 cm, so that a new default pose rarely changes the scenarios."""
        return round(max(0.05, round(self.subject.standing_height / 0.05) * 0.05), 2)

    @property
    def vx(self) -> tuple[float, float]:
        return self._commands("vx")

    @property
    def vy(self) -> tuple[float, float]:
        return self._commands("vy")

    @property
    def yaw_rate(self) -> tuple[float, float]:
        return self._commands("yaw_rate")

    @property
    def speed(self) -> float:
        """An easy forward speed."""
        return self.easy("vx")[1]

    @property
    def walks(self) -> bool:
        return not self.navigates and self.subject.takes_commands and self.speed > 0

    @property
    def walk(self) -> Walk:
        """Straight ahead at an easy speed."""
        if not self.walks:
            raise NotApplicable("the policy takes no velocity command")
        return Walk(vx=self.speed)

    @property
    def navigates(self) -> bool:
        return self.subject.contract.sensors.goal is not None

    @property
    def usual_task(self) -> Walk | Reach:
        """What the policy is for: walking, reaching a goal, its motion clip, or else standing."""
        if self.navigates:
            return replace(self._goal_task, goal=(GOAL_DISTANCE, 0.0))
        return self.walk if self.walks else Track() if self.subject.clip_seconds else Stand()

    @property
    def usual_seconds(self) -> float:
        clip = self.subject.clip_seconds
        return GOAL_SECONDS if self.navigates else max(math.ceil(clip or 0) + 1.0, 6.0)

    @cached_property
    def stature(self) -> Stature:
        """To a centimetre, in the default pose."""
        robot, pose = self.subject.robot, self.subject.wiring.default_pose
        top, left, right = (
            outermost(robot, pose, np.array(way))[1] for way in ((0, 0, 1.0), (0, 1.0, 0), (0, -1.0, 0))
        )
        return Stature(*(round(size, 2) for size in (top, self.subject.standing_height, left + right)))

    @property
    def terrains(self) -> dict[TileName, float]:
        """The tiles that gate, with their difficulties. A policy that takes a goal must at least cross the plane."""
        floor: dict[TileName, float] = {"plane": TRIED_DIFFICULTY} if self.navigates else {}
        claimed = floor | self.claims.terrains
        return {name: claimed[name] for name in TILE_NAMES if name in claimed}

    def reach(self, terrain: str, difficulty: float | None = None, **details: Any) -> Scenario:
        """Gallant's goal task on a tile of the robot's size, by default as hard as claimed. `details` go to `Scenario`.

        A policy that takes a goal starts facing anywhere. One that takes commands faces the goal, and is steered to it.
        """
        name = cast(TileName, terrain)
        if name in OBSTACLES and (why := why_untouchable(self.subject)):
            raise NotApplicable(why)
        tile = Tile(name, self.terrains.get(name, TRIED_DIFFICULTY) if difficulty is None else difficulty, self.stature)
        if self.navigates:
            return Scenario(self._goal_task, terrain=tile, **{"heading": Uniform(-math.pi, math.pi), **details})
        task = replace(
            self._goal_task, goal=(GOAL_DISTANCE, 0.0), speed=max(self.walk.vx, min(self.vx[1], Reach().speed))
        )
        return Scenario(task, terrain=tile, **details)

    @property
    def _goal_task(self) -> Reach:
        return Reach(**dict(self.subject.contract.navigation))

    def usual(self, **details: Any) -> Scenario:
        """The usual task, for 6 s, a whole clip or the time that a goal allows, with `Scenario`'s other keywords."""
        return Scenario(self.usual_task, seconds=self.usual_seconds, **details)

    # Scenarios that several files read; equal scenarios are simulated once.

    @property
    def cruise(self) -> Scenario:
        return Scenario(self.walk, seconds=self.usual_seconds)

    @property
    def five_metres(self) -> Scenario:
        """Steered along a straight line, with twice the time that it should take."""
        path = Follow(((5, 0),), self.walk.vx)
        return Scenario(path, seconds=round(2 * path.length / path.speed), friction=Uniform(*self.friction))

    @property
    def reversal(self) -> Scenario:
        return Scenario(self.walk, seconds=8, events=[Command(Uniform(3, 4), vx=self.easy("vx")[0])])

    @property
    def push(self) -> float:
        floor = round(FLOOR_PUSH * math.sqrt(self.leg_length / HUMANOID_HEIGHT), 2)
        return max(floor, self.claims.push or 0)

    @property
    def friction(self) -> tuple[float, float]:
        return _widened(FLOOR_FRICTION, self.claims.friction)

    @property
    def payload(self) -> float:
        return max(round(FLOOR_PAYLOAD * self.mass, 1), self.claims.payload or 0)

    @property
    def delay(self) -> float:
        return max(FLOOR_DELAY, self.claims.delay or 0)

    @property
    def sensor_noise(self) -> float:
        return max(FLOOR_NOISE, self.claims.sensor_noise or 0)

    def easy(self, axis: str) -> tuple[float, float]:
        """The floor of the commands on one axis, as far as the deploy program passes them on."""
        (low, high), (floor_low, floor_high) = self._commands(axis), FLOOR_COMMANDS[axis]
        return max(low, floor_low), min(high, floor_high)

    def _commands(self, axis: str) -> tuple[float, float]:
        """A deploy program that clamps never passes on more than the contract's range, so neither do we."""
        commands = self.subject.contract.commands
        claimed: tuple[float, float] | None = getattr(commands, axis)
        return claimed if claimed and commands.clamp else _widened(FLOOR_COMMANDS[axis], claimed)

    def table(self) -> Iterator[tuple[str, str, str]]:
        """Each quantity, its value, and where that came from."""
        units = {"vx": "m/s", "vy": "m/s", "yaw_rate": "rad/s"} if self.walks else {}
        units |= {"push": "m/s", "friction": "", "payload": "kg", "delay": "s", "sensor_noise": "x standard"}
        for name, unit in units.items():
            value = getattr(self, name)
            claimed = getattr(self.subject.contract.commands if name in FLOOR_COMMANDS else self.claims, name)
            source = "assumed" if claimed is None else "claimed" if claimed == value else "claimed, raised to the floor"
            shown = f"{value[0]:g} to {value[1]:g}" if isinstance(value, tuple) else f"{value:g}"
            yield name, f"{shown} {unit}".strip(), source
        for tile, difficulty in self.terrains.items():
            yield tile, f"difficulty {difficulty:g}", "claimed" if tile in self.claims.terrains else "assumed"
        for name, unit in TERRAIN_CLAIMS.items() if not self.navigates else ():
            claimed = getattr(self.claims, name)
            yield (name, f"{claimed:g} {unit}", "claimed") if claimed else (name, "measured only", "not claimed")


def _widened(floor: tuple[float, float], claimed: tuple[float, float] | None) -> tuple[float, float]:
    return (min(floor[0], claimed[0]), max(floor[1], claimed[1])) if claimed else floor
