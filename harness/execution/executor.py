"""The seam between what is to be simulated and where."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from harness.rollout import Subject
    from harness.scenario import Trial
    from harness.trace import Trace


@dataclass(frozen=True)
class Job:
    """One batch: everything that a worker needs."""

    subject: Subject
    engine: str
    trials: Sequence[Trial]
    base_only: bool = field(default=False, kw_only=True)

    def run(self) -> list[Trace]:
        from harness.rollout import simulate_each

        return simulate_each([self.subject] * len(self.trials), self.engine, self.trials, base_only=self.base_only)


Result = Future[list["Trace"]]


class Executor(ABC):
    workers: int = 1

    @abstractmethod
    def submit(self, job: Job, result: Result, urgent: bool = False) -> None:
        """Queue a job, ahead of the others if it is urgent. Its traces, or its error, go to `result`."""

    def attend(self, result: Result) -> None:  # noqa: B027
        """Called by whoever is about to wait for a result."""

    def close(self) -> None:  # noqa: B027
        """Drop the jobs that have not finished, and leave no process behind."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Inline(Executor):
    """Runs a job in this process, and only once someone waits for it."""

    def __init__(self) -> None:
        self._jobs: dict[Result, Job] = {}

    def submit(self, job: Job, result: Result, urgent: bool = False) -> None:
        self._jobs[result] = job

    def attend(self, result: Result) -> None:
        if job := self._jobs.pop(result, None):
            try:
                traces = job.run()
            except Exception as error:
                result.set_exception(error)
            else:
                result.set_result(traces)
