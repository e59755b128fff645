"""A scenario, and the trials drawn from it."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields, is_dataclass, replace
from functools import cached_property, partial
from hashlib import sha256
from typing import Any
from zlib import crc32

import numpy as np

from harness.errors import SetupError, unknown
from harness.scenario.events import Command, Push, Switch
from harness.scenario.sight import FULL_SIGHT, Sight
from harness.scenario.tasks import GOAL_SECONDS, Follow, Reach, Task, Track, Walk
from harness.scenario.terrain import FLAT, Terrain
from harness.scenario.tiles import Tile
from harness.scenario.variations import Uniform, Value, Variations, check_range

MAX_SECONDS = 3600
COMMON_SOURCE = "0" * 12


@dataclass(frozen=True)
class Trial:
    """A scenario with every random value drawn. It alone decides what an engine is asked to do."""

    scenario: str
    """The digest of the scenario that it was drawn from, whatever its sight; zeros for common draws."""
    seed: int
    index: int
    task: Walk | Track | Follow | Reach
    seconds: float
    terrain: Terrain
    events: tuple[Push[float] | Command[float] | Switch[float], ...]
    variations: Variations[float]
    step_divisor: int
    sight: Sight = FULL_SIGHT

    @property
    def goal(self) -> tuple[float, float]:
        """Where a policy that takes a goal is sent. With any other task than `Reach`, that is where it starts."""
        return getattr(self.task, "goal", (0.0, 0.0))

    def random(self, purpose: str) -> np.random.Generator:
        """This trial's own stream of numbers for one purpose, such as sensor noise."""
        return _stream(self.seed, self.scenario, self.index, purpose)


@dataclass(frozen=True, init=False)
class Scenario:
    """A task for some seconds, on a terrain, with events. Other keywords are `Variations`."""

    task: Task
    seconds: float
    terrain: Terrain | Tile
    events: tuple[Push[Value] | Command[Value] | Switch[Value], ...]
    variations: Variations[Value]
    step_divisor: int
    """Run the physics at this fraction of the contract's step: 2 halves it."""
    sight: Sight
    common_draws: bool
    """Scenarios that set this draw the same random numbers, so the levels of a sweep differ in the level alone."""

    def __init__(
        self,
        task: Task,
        *,
        seconds: float | None = None,
        terrain: Terrain | Tile = FLAT,
        events: Iterable[Push[Value] | Command[Value] | Switch[Value]] = (),
        step_divisor: int = 1,
        sight: Sight = FULL_SIGHT,
        common_draws: bool = False,
        **variations: Value,
    ) -> None:
        if not isinstance(task, Task):
            raise SetupError(f"a task is Walk(...), Stand(), Follow(...) or Reach(), not {task!r}.")
        if not isinstance(terrain, Terrain | Tile):
            raise SetupError(f"a terrain is a Terrain, or a Tile such as Tile('forest', 0.5), not {terrain!r:.200}.")
        if not isinstance(sight, Sight):
            raise SetupError(f"a sight is such as Sight(blind=True), not {sight!r:.200}.")
        known = [field.name for field in fields(Variations)]
        for name in variations.keys() - known:
            raise SetupError(unknown("variation", name, known))
        if seconds is None:
            seconds = GOAL_SECONDS if isinstance(task, Reach) else 8.0
        check_range("seconds", seconds, 0.01, MAX_SECONDS)
        check_range("step_divisor", step_divisor, 1, 100)
        vars(self).update(
            task=task, seconds=seconds, terrain=terrain, events=tuple(events), common_draws=bool(common_draws)
        )
        vars(self).update(variations=Variations(**variations), step_divisor=step_divisor, sight=sight)
        for event in self.events:
            check_range(f"the time of {event}", event.at, 0, seconds - 1e-6, drawn=True)
            if isinstance(event, Command) and not isinstance(task, Walk):
                raise SetupError(f"the operator gives the commands, so {type(task).__name__} takes no Command event.")

    @cached_property
    def digest(self) -> str:
        """Equal for equal scenarios, on any machine."""
        return self._digest(self.sight)

    @cached_property
    def _source(self) -> str:
        """What its trials are drawn by. It ignores the sight, so that an ablation repeats the same trials."""
        if self.common_draws:
            return COMMON_SOURCE
        return self.digest if self.sight == FULL_SIGHT else self._digest(FULL_SIGHT)

    def _digest(self, sight: Sight) -> str:
        rounded = json.loads(
            json.dumps(asdict(self)), parse_int=float, parse_float=lambda text: round(float(text), 9) + 0.0
        )
        # Defaults are left out, so that a new kind of variation changes no digest.
        rounded["variations"] = {name: rounded["variations"][name] for name in self.variations.stated()}
        if sight == FULL_SIGHT:
            del rounded["sight"]
        if not self.common_draws:
            del rounded["common_draws"]
        return sha256(json.dumps(rounded, sort_keys=True).encode()).hexdigest()[:12]

    def trial(self, index: int, seed: int = 0) -> Trial:
        """Draw one trial. Its values depend only on the seed, the scenario and the index."""
        stream = partial(_stream, seed, self._source, index)

        def drawn(value: Any, purpose: str) -> Any:
            if isinstance(value, Uniform):
                return float(stream(purpose).uniform(value.low, value.high))
            if isinstance(value, tuple):
                return tuple(drawn(item, f"{purpose}.{i}") for i, item in enumerate(value))
            if is_dataclass(value) and not isinstance(value, type):
                parts = {key: drawn(part, f"{purpose}.{key}") for key, part in vars(value).items()}
                return value if parts == vars(value) else replace(value, **parts)
            return value

        events, variations = drawn(self.events, "events"), drawn(self.variations, "variations")
        task, terrain = self.task, self.terrain
        if isinstance(task, Reach):
            task = task.draw(stream("goal"), terrain.pit if isinstance(terrain, Tile) else None)
        if isinstance(terrain, Tile):
            terrain = terrain.draw(stream("terrain"))
        return Trial(
            self._source, seed, index, task, self.seconds, terrain, events, variations, self.step_divisor, self.sight
        )

    def describe(self) -> dict[str, str]:
        """What sets this scenario apart, in words."""
        parts: dict[str, object] = {"task": self.task, "seconds": self.seconds, "events": list(self.events) or None}
        parts |= {
            "terrain": self.terrain.describe(),
            "stature": self.terrain.stature if isinstance(self.terrain, Tile) else None,
            "sight": self.sight.describe(),
            "draws": "common" if self.common_draws else None,
            "step_divisor": self.step_divisor if self.step_divisor > 1 else None,
        }
        return {key: str(value) for key, value in (parts | self.variations.stated()).items() if value is not None}

    def trials(self, count: int, seed: int = 0) -> list[Trial]:
        return [self.trial(index, seed) for index in range(count)]


def _stream(seed: int, scenario: str, index: int, purpose: str) -> np.random.Generator:
    return np.random.default_rng([seed, int(scenario, 16), index, crc32(purpose.encode())])
