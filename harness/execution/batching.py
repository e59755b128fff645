"""Cut a list of trials into batches that keep every worker busy to the end."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from math import prod

from harness.engines import ENGINES
from harness.rollout import Subject
from harness.rollout.sharing import beginning
from harness.scenario import Terrain, Trial

MAX_BYTES = 75_000_000
"""Of the traces of one batch."""
ROW_BYTES = 1500
"""Of the channels of one control step, for a large robot."""
MAX_MODEL_TEXT = 8_000_000
"""Each terrain of a batch has its own copy of the robot, which takes some thirty times the size of its MJCF."""
LEAST_COST = 40_000
"""In MuJoCo physics steps. Below this, the loop around a batch costs more than balancing gains."""


def cost(subject: Subject, engine: str, trial: Trial) -> float:
    return ENGINES[engine].step_cost * trial.seconds * trial.step_divisor / subject.wiring.physics_dt


@dataclass
class _Batch:
    indices: list[int] = field(default_factory=list)
    beginnings: set[int] = field(default_factory=set)
    terrains: set[Terrain] = field(default_factory=set)
    longest: float = 0.0
    cost: float = 0.0


def plan_batches(subject: Subject, wanted: Sequence[tuple[str, Trial]], workers: int) -> list[list[int]]:
    """Indices into `wanted`, each batch in one engine. They come in the order of need, and shrink at the end.

    Trials that begin alike come together, and count as one towards the engine's batch size.
    """
    queue = list(_by_beginning(subject, wanted))
    remaining = sum(price for _, _, price in queue)
    least = min(LEAST_COST, remaining / workers)
    most_seconds = MAX_BYTES / _bytes_per_second(subject)
    batches: list[_Batch] = []
    filling: dict[tuple[str, int], _Batch] = {}

    def has_room(batch: _Batch, engine: str, trial: Trial, first: int) -> bool:
        return (
            (first in batch.beginnings or len(batch.beginnings) < ENGINES[engine].batch_size)
            and (len(batch.indices) + 1) * max(batch.longest, trial.seconds) <= most_seconds
            and (trial.terrain in batch.terrains or len(batch.terrains) * len(subject.robot.mjcf) < MAX_MODEL_TEXT)
            and batch.cost < max(least, (remaining + batch.cost) / workers)
        )

    for index, first, price in queue:
        engine, trial = wanted[index]
        batch = filling.get(kind := (engine, trial.step_divisor))
        if batch is None or not has_room(batch, engine, trial, first):
            batches.append(batch := _Batch())
            filling[kind] = batch
        batch.indices.append(index)
        batch.beginnings.add(first)
        batch.terrains.add(trial.terrain)
        batch.longest, batch.cost, remaining = max(batch.longest, trial.seconds), batch.cost + price, remaining - price
    return [batch.indices for batch in batches]


def _bytes_per_second(subject: Subject) -> float:
    """Of a trace. Its images take a float for each value and its grid a bit, each time that they change."""
    sensors, hz = subject.contract.sensors, subject.contract.control_hz
    images = sum(4 * prod(each.shape) * min(each.hz, hz) for each in (sensors.depth, sensors.height_map) if each)
    scans = min(sum(lidar.hz for lidar in sensors.lidars.values()), hz)
    return ROW_BYTES * hz + images + (prod(sensors.grid.shape) / 8 * scans if sensors.grid else 0)


def _by_beginning(subject: Subject, wanted: Sequence[tuple[str, Trial]]) -> Iterator[tuple[int, int, float]]:
    """Each index, the first that begins as it does, and what it costs when simulated together with that one."""
    alike: dict[Hashable, list[int]] = defaultdict(list)
    for index, (engine, trial) in enumerate(wanted):
        alike[(engine, beginning(trial)) if ENGINES[engine].can_fork else index].append(index)
    for indices in alike.values():
        for index in indices:
            engine, trial = wanted[index]
            shared = min((event.at for event in trial.events), default=0) if index != indices[0] else 0
            yield index, indices[0], cost(subject, engine, trial) * (1 - shared / trial.seconds)
