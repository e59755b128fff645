"""Search for a scenario in which the policy falls, and shrink it."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from harness.analysis.falsification.record import Failure, Falsification
from harness.analysis.probing import probe
from harness.execution.executor import Executor
from harness.results import Envelope
from harness.rollout import Subject
from harness.scenario import Scenario, Trial
from harness.trace import Ending, Trace

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

EXAMPLES = 200
SHRINKS = 150
"""Simulations that shrinking may use."""
LOOK_AHEAD = 32
REPEATS = 10

Outcome = tuple[Ending, float]
"""How a trial ended, and when."""


def falsify(
    subject: Subject,
    engine: str = "mujoco",
    strategy: SearchStrategy[Scenario] | None = None,
    *,
    examples: int = EXAMPLES,
    shrinks: int = SHRINKS,
    seed: int = 0,
    executor: Executor | None = None,
) -> Falsification:
    """Try up to `examples` scenarios, by default inside the policy's claims. The same seed gives the same result."""
    # Hypothesis is slow to import, and every run reads the failures that earlier searches saved.
    from harness.analysis.falsification.shrinking import simplest_failing
    from harness.analysis.falsification.strategies import scenarios

    strategy = scenarios(Envelope(subject)) if strategy is None else strategy

    def run(trials: list[Trial]) -> list[Outcome]:
        return probe([(subject, trial) for trial in trials], engine, _outcome, executor, base_only=True)

    # Hypothesis asks for one example at a time. A dry run with the same seed tells which, so they can be batched.
    coming: dict[Scenario, None] = {}
    simplest_failing(strategy, lambda scenario: bool(coming.setdefault(scenario)), examples, seed)
    judge = _Judge(lambda batch: run([scenario.trial(0, seed) for scenario in batch]), list(coming), shrinks)
    failure = None
    if simplest := simplest_failing(strategy, judge.fails, examples, seed):
        ending, seconds = judge.outcomes[simplest]
        repeats = run(simplest.trials(1 + REPEATS, seed)[1:])
        failure = Failure(
            trial=simplest.trial(0, seed),
            engine=engine,
            ending=ending,
            seconds=seconds,
            is_minimal=judge.shrinks_left >= 0,
            repeats=(sum(ending.is_early for ending, _ in repeats), REPEATS),
        )
    return Falsification(engine=engine, seed=seed, examples=len(judge.outcomes), failure=failure)


class _Judge:
    """Simulates each scenario once: in batches until one fails, and then singly while the budget lasts."""

    def __init__(self, run: Callable[[list[Scenario]], list[Outcome]], coming: list[Scenario], shrinks: int) -> None:
        self._run, self._coming, self._is_shrinking = run, coming, False
        self.shrinks_left = shrinks
        self.outcomes: dict[Scenario, Outcome] = {}

    def fails(self, scenario: Scenario) -> bool:
        if scenario not in self.outcomes:
            self.shrinks_left -= self._is_shrinking
            if self.shrinks_left < 0:
                return False
            ahead = [] if self._is_shrinking else [other for other in self._coming if other not in self.outcomes]
            batch = list(dict.fromkeys([scenario, *ahead]))[:LOOK_AHEAD]
            self.outcomes |= zip(batch, self._run(batch), strict=True)
        failed = self.outcomes[scenario][0].is_early
        self._is_shrinking |= failed
        return failed


def _outcome(trace: Trace) -> Outcome:
    return trace.info.ending, trace.end_time
