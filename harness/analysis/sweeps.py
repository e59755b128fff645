"""Which levels of a sweep a policy takes, from no more trials than it needs to tell."""

import math
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass

from harness.errors import SetupError
from harness.execution.choice import executor_for
from harness.execution.executor import Executor
from harness.execution.runner import stream_trials
from harness.rollout import Subject
from harness.scenario import Scenario
from harness.trace import Trace


@dataclass
class _Tally:
    """What is left before a level is settled, one way or the other."""

    successes: int
    failures: int
    tried: int = 0

    def due(self) -> range:
        """The next trials, none of which can turn out to be needless."""
        return range(self.tried, self.tried + min(self.successes, self.failures))


def sweep[Level](
    subject: Subject,
    cases: Mapping[Level, Scenario],
    trials: int = 10,
    rate: float = 0.8,
    *,
    succeeded: Callable[[Trace], object] = lambda _: True,
    engine: str = "mujoco",
    seed: int = 0,
    jobs: int | Executor | None = None,
) -> dict[Level, bool]:
    """For each case, whether at least `rate` of its `trials` succeed: just as if all had run.

    A trial succeeds if it does not end early and `succeeded` is true of it. That sees the base's channels alone.
    """
    if trials < 1 or not 0 < rate <= 1:
        raise SetupError(f"a sweep needs at least one trial and a rate above 0 and up to 1, not {trials} and {rate}.")
    needed = max(1, math.ceil(rate * trials - 1e-9))
    tallies = {level: _Tally(needed, trials - needed + 1) for level in cases}
    with nullcontext(jobs) if isinstance(jobs, Executor) else executor_for(jobs) as executor:
        while due := [(level, index) for level, tally in tallies.items() for index in tally.due()]:
            drawn = [cases[level].trial(index, seed) for level, index in due]
            traces = stream_trials(subject, drawn, engine, executor, base_only=True)
            for (level, _), trace in zip(due, traces, strict=True):
                tally, is_success = tallies[level], not trace.ended_early and bool(succeeded(trace))
                tally.tried += 1
                tally.successes -= is_success
                tally.failures -= not is_success
    return {level: not tally.successes for level, tally in tallies.items()}
