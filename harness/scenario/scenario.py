"""A scenario, and the trials drawn from it."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields, is_dataclass, replace
from functools import cached_property
from hashlib import sha256
from typing import Any
from zlib import crc32

import numpy as np

from harness.errors import SetupError, unknown
from harness.scenario.events import Command, Push, Switch
from harness.scenario.tasks import Follow, Track, Walk
from harness.scenario.terrain import FLAT, Terrain
from harness.scenario.variations import Uniform, Value, Variations, check_range

MAX_SECONDS = 3600


@dataclass(frozen=True)
class Trial:
    """A scenario with every random value drawn. It alone decides what an engine is asked to do."""

    scenario: str
    """The digest of the scenario that it was drawn from."""
    seed: int
    index: int
    task: Walk | Track | Follow
    seconds: float
    terrain: Terrain
    events: tuple[Push[float] | Command[float] | Switch[float], ...]
    variations: Variations[float]
    step_divisor: int

    def random(self, purpose: str) -> np.random.Generator:
        """This trial's own stream of numbers for one purpose, such as sensor noise."""
        return _stream(self.seed, self.scenario, self.index, purpose)


@dataclass(frozen=True, init=False)
class Scenario:
    """A task for some seconds, on a terrain, with events. Other keywords are `Variations`."""

    task: Walk | Follow
    seconds: float
    terrain: Terrain
    events: tuple[Push[Value] | Command[Value] | Switch[Value], ...]
    variations: Variations[Value]
    step_divisor: int
    """Run the physics at this fraction of the contract's step: 2 halves it."""

    def __init__(
        self,
        task: Walk | Follow,
        *,
        seconds: float = 8.0,
        terrain: Terrain = FLAT,
        events: Iterable[Push[Value] | Command[Value] | Switch[Value]] = (),
        step_divisor: int = 1,
        **variations: Value,
    ) -> None:
        if not isinstance(task, Walk | Follow):
            raise SetupError(f"a task is Walk(...), Stand() or Follow(...), not {task!r}.")
        known = [field.name for field in fields(Variations)]
        for name in variations.keys() - known:
            raise SetupError(unknown("variation", name, known))
        check_range("seconds", seconds, 0.01, MAX_SECONDS)
        check_range("step_divisor", step_divisor, 1, 100)
        vars(self).update(task=task, seconds=seconds, terrain=terrain, events=tuple(events))
        vars(self).update(variations=Variations(**variations), step_divisor=step_divisor)
        for event in self.events:
            check_range(f"the time of {event}", event.at, 0, seconds - 1e-6)
            if isinstance(event, Command) and isinstance(task, Follow):
                raise SetupError("the path follower gives the commands, so Follow takes no Command event.")

    @cached_property
    def digest(self) -> str:
        """Equal for equal scenarios, on any machine."""
        rounded = json.loads(
            json.dumps(asdict(self)), parse_int=float, parse_float=lambda text: round(float(text), 9) + 0.0
        )
        # Defaults are left out, so that a new kind of variation changes no digest.
        rounded["variations"] = {name: rounded["variations"][name] for name in self.variations.stated()}
        return sha256(json.dumps(rounded, sort_keys=True).encode()).hexdigest()[:12]

    def trial(self, index: int, seed: int = 0) -> Trial:
        """Draw one trial. Its values depend only on the seed, the scenario and the index."""

        def drawn(value: Any, purpose: str) -> Any:
            if isinstance(value, Uniform):
                return float(_stream(seed, self.digest, index, purpose).uniform(value.low, value.high))
            if isinstance(value, tuple):
                return tuple(drawn(item, f"{purpose}.{i}") for i, item in enumerate(value))
            if is_dataclass(value) and not isinstance(value, type):
                parts = {key: drawn(part, f"{purpose}.{key}") for key, part in vars(value).items()}
                return value if parts == vars(value) else replace(value, **parts)
            return value

        events, variations = drawn(self.events, "events"), drawn(self.variations, "variations")
        return Trial(
            self.digest,
            seed,
            index,
            self.task,
            self.seconds,
            self.terrain,
            events,
            variations,
            self.step_divisor,
        )

    def describe(self) -> dict[str, str]:
        """What sets this scenario apart, in words."""
        parts: dict[str, object] = {"task": self.task, "seconds": self.seconds, "events": list(self.events) or None}
        parts |= {
            "terrain": self.terrain.describe(),
            "step_divisor": self.step_divisor if self.step_divisor > 1 else None,
        }
        return {key: str(value) for key, value in (parts | self.variations.stated()).items() if value is not None}

    def trials(self, count: int, seed: int = 0) -> list[Trial]:
        return [self.trial(index, seed) for index in range(count)]


def _stream(seed: int, scenario: str, index: int, purpose: str) -> np.random.Generator:
    return np.random.default_rng([seed, int(scenario, 16), index, crc32(purpose.encode())])
