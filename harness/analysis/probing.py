"""Run the trials of a search, in which a blow-up is one more way to fail, and keep only what is asked of each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from harness.engines import ENGINES
from harness.errors import SetupError
from harness.execution.batching import plan_batches
from harness.execution.executor import Executor, Inline, Job, Result
from harness.rollout import Subject, simulate_each
from harness.scenario import Trial
from harness.trace import Trace


@dataclass(frozen=True)
class _MixedJob(Job):
    subjects: Sequence[Subject]

    def run(self) -> list[Trace]:
        return simulate_each(self.subjects, self.engine, self.trials, base_only=self.base_only)


def probe[T](
    pairs: Sequence[tuple[Subject, Trial]],
    engine: str,
    read: Callable[[Trace], T],
    executor: Executor | None = None,
    *,
    base_only: bool = False,
) -> list[T]:
    """What `read` makes of each trial of each subject. With no executor they run in this process.

    Set `base_only` if `read` needs nothing of the joints, the feet or the contacts.
    """
    if not pairs:
        return []
    executor, first = executor or Inline(), pairs[0][0]
    if reason := ENGINES[engine].cannot_hold(first.robot):
        raise SetupError(f"{engine}: {reason}.")
    queued = []
    for batch in plan_batches(first, [(engine, trial) for _, trial in pairs], executor.workers):
        queued.append((batch, Result()))
        subjects, trials = zip(*(pairs[index] for index in batch), strict=True)
        job = _MixedJob(first, engine, trials, subjects, base_only=base_only)
        executor.submit(job, queued[-1][1])
    readings: dict[int, T] = {}
    while queued:
        batch, result = queued.pop(0)
        executor.attend(result)
        readings |= zip(batch, map(read, result.result()), strict=True)
    return [readings[index] for index in range(len(pairs))]
