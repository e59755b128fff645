"""Run each distinct trial once, and keep its trace on disk."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Lock

from cachetools import LRUCache
from loky import cpu_count

from harness.engines import ENGINES
from harness.errors import SetupError, SimulationError
from harness.execution.batching import cost, plan_batches
from harness.execution.executor import Executor, Inline, Job, Result
from harness.execution.pool import Pool
from harness.rollout import Subject
from harness.scenario import Trial
from harness.trace import Ending, Trace, read_trace, write_trace

RECENT_BYTES = 100_000_000
WORTH_A_POOL = 80_000
"""In MuJoCo physics steps: less than this is done before workers have started."""


def _size(trace: Trace) -> int:
    arrays = [*trace.channels.values(), *(held.values for held in trace.readings.values())]
    return min(RECENT_BYTES, sum(values.nbytes for values in arrays))


@dataclass(frozen=True)
class Request:
    """A trial in an engine, and the file for its trace. Requests for one file are one simulation."""

    engine: str
    trial: Trial
    path: Path


class Runner:
    """Traces go to disk as their batches finish, so memory does not grow with the number of trials."""

    def __init__(self, subject: Subject, executor: Executor) -> None:
        self._subject, self._executor = subject, executor
        self._saved: dict[Path, Future[None]] = {}
        self._running: dict[Path, Result] = {}
        self._costs: dict[Path, float] = {}
        self._recent: LRUCache[Path, Trace] = LRUCache(RECENT_BYTES, _size)
        self._lock = Lock()

    def start(self, requests: Iterable[Request], urgent: bool = False) -> None:
        """Queue those that are new, in this order."""
        new = list({r.path: r for r in requests if r.path not in self._saved and not r.path.exists()}.values())
        for request in new:
            self._saved[request.path] = Future()
            self._costs[request.path] = cost(self._subject, request.engine, request.trial)
        for indices in plan_batches(self._subject, [(r.engine, r.trial) for r in new], self._executor.workers):
            batch, result = [new[index] for index in indices], Result()
            self._running |= {request.path: result for request in batch}
            result.add_done_callback(partial(self._save, batch))
            self._executor.submit(Job(self._subject, batch[0].engine, [r.trial for r in batch]), result, urgent)

    def wait(self, requests: Sequence[Request] | None = None, timeout: float | None = None) -> bool:
        """Wait for these requests, by default for all that were started; return whether they are over."""
        paths = list(self._saved) if requests is None else [r.path for r in requests if r.path in self._saved]
        for path in paths:
            if result := self._running.get(path):
                self._executor.attend(result)
        return not wait([self._saved[path] for path in paths], timeout).not_done

    def finish(self, requests: Sequence[Request]) -> None:
        """Return once every trace is on disk, or raise for a trial that gave no result."""
        self.start(requests, urgent=True)
        self.wait(requests)
        for request in requests:
            if request.path in self._saved:
                self._saved[request.path].result()

    def trace(self, path: Path) -> Trace:
        """A finished trace, from memory if it is recent."""
        with self._lock:
            trace = self._recent.get(path)
        return self._remember(path, read_trace(path)) if trace is None else trace

    def _remember(self, path: Path, trace: Trace) -> Trace:
        for values in trace.channels.values():
            values.flags.writeable = False  # tests share it
        with self._lock:
            self._recent[path] = trace
        return trace

    def progress(self) -> tuple[int, int, float]:
        """Trials finished, trials started, and the share of the work that is done."""
        done = [path for path, saved in self._saved.items() if saved.done()]
        return len(done), len(self._saved), sum(self._costs[path] for path in done) / sum(self._costs.values())

    def _save(self, batch: Sequence[Request], result: Result) -> None:
        for index, request in enumerate(batch):
            del self._running[request.path]
            try:
                write_trace(self._remember(request.path, result.result()[index]), request.path)
            except Exception as cause:
                error = SimulationError(f"trial {request.path.stem} gave no result: {cause}")
                error.__cause__ = cause
                self._saved[request.path].set_exception(error)
            else:
                self._saved[request.path].set_result(None)


def run_trials(
    subject: Subject, trials: Sequence[Trial], engine: str = "mujoco", jobs: int | Executor | None = None
) -> list[Trace]:
    """One trace for each trial. `jobs` is a number of workers, by default one a core, or a `Pool` to reuse."""
    return list(stream_trials(subject, trials, engine, jobs))


def stream_trials(
    subject: Subject,
    trials: Sequence[Trial],
    engine: str = "mujoco",
    jobs: int | Executor | None = None,
    *,
    base_only: bool = False,
) -> Iterator[Trace]:
    """As `run_trials`, but a trace is let go once it has been yielded. `base_only` is `simulate_each`'s."""
    if reason := ENGINES[engine].cannot_hold(subject.robot):
        raise SetupError(f"{engine}: {reason}.")
    if not isinstance(jobs, Executor):
        workers = min(jobs or cpu_count(), len(trials))
        is_small = jobs is None and sum(cost(subject, engine, trial) for trial in trials) < WORTH_A_POOL
        with Inline() if workers <= 1 or is_small else Pool(workers) as executor:
            yield from stream_trials(subject, trials, engine, executor, base_only=base_only)
        return
    batches = deque((batch, Result()) for batch in plan_batches(subject, [(engine, t) for t in trials], jobs.workers))
    for batch, result in batches:
        jobs.submit(Job(subject, engine, [trials[index] for index in batch], base_only=base_only), result)
    finished: dict[int, Trace] = {}
    for index in range(len(trials)):
        while index not in finished:
            batch, result = batches.popleft()
            jobs.attend(result)
            try:
                finished |= zip(batch, result.result(), strict=True)
            except SimulationError as error:
                raise SimulationError(f"trials {batch} in {engine} gave no result: {error}") from None
        trace = finished.pop(index)
        if trace.info.ending is Ending.DIVERGED:
            raise SimulationError(f"trial {index} in {engine}: {trace.info.ending} at {trace.end_time:.2f} s.")
        yield trace
