"""Cut a list of trials into batches that keep every worker busy to the end."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from harness.engines import ENGINES
from harness.rollout import Subject
from harness.rollout.sharing import beginning
from harness.scenario import Terrain, Trial

MAX_ROWS = 50_000
"""Control steps that a batch may hold in memory."""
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
    batches: list[_Batch] = []
    filling: dict[tuple[str, int], _Batch] = {}

    def has_room(batch: _Batch, engine: str, trial: Trial, first: int) -> bool:
        return (
            (first in batch.beginnings or len(batch.beginnings) < ENGINES[engine].batch_size)
            and (len(batch.indices) + 1) * max(batch.longest, trial.seconds) * subject.contract.control_hz <= MAX_ROWS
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
