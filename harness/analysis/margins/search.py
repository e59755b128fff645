"""Search every axis at once: each round is one shared batch."""

import math
from collections.abc import Collection, Sequence
from itertools import count

from harness.analysis.margins.axes import Axis, axes, tolerated
from harness.analysis.margins.estimate import LARGEST_ROUND, Ladder
from harness.analysis.margins.record import Margin, Rung
from harness.analysis.probing import probe
from harness.errors import SetupError, unknown
from harness.execution.executor import Executor
from harness.results import Envelope
from harness.rollout import Subject

TRIALS = 44


def find_margins(
    subject: Subject,
    engine: str = "mujoco",
    names: Collection[str] = (),
    *,
    trials: int = TRIALS,
    seed: int = 0,
    executor: Executor | None = None,
) -> list[Margin]:
    """The margin on each named axis, by default on all. Each gets about `trials` trials, or fewer if it is sharp."""
    known = axes(Envelope(subject))
    for name in set(names) - known.keys():
        raise SetupError(unknown("axis for this policy", name, known))
    return search(subject, engine, [known[name] for name in names or known], trials, seed, executor)


def search(
    subject: Subject, engine: str, chosen: Sequence[Axis], trials: int, seed: int, executor: Executor | None
) -> list[Margin]:
    """As `find_margins`, for any axes."""
    ladders = {axis: Ladder(len(axis.levels)) for axis in chosen}
    seconds: dict[Axis, float] = dict.fromkeys(chosen, 0.0)
    # Numbered by round, so that axes stay in step and can share beginnings; and from 1, as trial 0 has no start noise.
    for first in count(1, LARGEST_ROUND):
        rounds = {axis: ladder.next_round(trials) for axis, ladder in ladders.items()}
        due = [(axis, rung, index) for axis, rungs in rounds.items() for index, rung in enumerate(rungs, first)]
        if not due:
            break
        pairs = [(subject, axis.scenario(axis.levels[rung]).trial(index, seed)) for axis, rung, index in due]
        results = probe(pairs, engine, lambda trace: (tolerated(trace), trace.end_time), executor, base_only=True)
        for (axis, rung, _), (succeeded, lasted) in zip(due, results, strict=True):
            ladders[axis].add(rung, succeeded)
            seconds[axis] += lasted
    return [_margin(axis, engine, ladder, seconds[axis]) for axis, ladder in ladders.items()]


def _margin(axis: Axis, engine: str, ladder: Ladder, seconds: float) -> Margin:
    levels = axis.levels

    def level(rung: int) -> float:
        beyond = math.copysign(math.inf, levels[-1] - levels[0])
        return math.nan if rung < 0 else levels[rung] if rung < len(levels) else beyond

    (low, middle, high), recovery = ladder.margin(), ladder.recovery()
    tried = zip(levels, ladder.successes.tolist(), ladder.trials.tolist(), strict=True)
    return Margin(
        axis=axis.name,
        engine=engine,
        unit=axis.unit,
        value=level(middle),
        interval=(level(min(low, middle)), level(max(high, 0))),
        ladder=(levels[0], levels[-1]),
        recovery=recovery and (levels[recovery[0]], levels[recovery[1]]),
        rungs=tuple(Rung(level=at, successes=successes, trials=trials) for at, successes, trials in tried if trials),
        simulated_seconds=round(seconds, 3),
    )
