"""Cut a list of trials into batches that keep every worker busy to the end."""

from collections.abc import Sequence

from harness.engines import ENGINES
from harness.rollout import Subject
from harness.scenario import Trial

MAX_ROWS = 50_000
"""Control steps that a batch may hold in memory."""
LEAST_COST = 40_000
"""In MuJoCo physics steps. Below this, the loop around a batch costs more than balancing gains."""


def cost(subject: Subject, engine: str, trial: Trial) -> float:
    return ENGINES[engine].step_cost * trial.seconds * trial.step_divisor / subject.wiring.physics_dt


def plan_batches(subject: Subject, wanted: Sequence[tuple[str, Trial]], workers: int) -> list[list[int]]:
    """Indices into `wanted`, each batch in one engine. They come in the order of need, and shrink at the end."""
    costs = [cost(subject, engine, trial) for engine, trial in wanted]
    remaining = sum(costs)
    least = min(LEAST_COST, remaining / workers)
    batches: list[list[int]] = []
    filling: dict[tuple[str, int], list[int]] = {}

    def has_room(batch: list[int], engine: str, trial: Trial) -> bool:
        longest = max(trial.seconds, *(wanted[index][1].seconds for index in batch))
        spent = sum(costs[index] for index in batch)
        return (
            len(batch) < ENGINES[engine].batch_size
            and (len(batch) + 1) * longest * subject.contract.control_hz <= MAX_ROWS
            and spent < max(least, (remaining + spent) / workers)
        )

    for index, (engine, trial) in enumerate(wanted):
        kind = engine, trial.step_divisor
        if kind not in filling or not has_room(filling[kind], engine, trial):
            filling[kind] = []
            batches.append(filling[kind])
        filling[kind].append(index)
        remaining -= costs[index]
    return batches
