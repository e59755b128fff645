"""A persistent pool of spawned workers."""

import gc
import os
import signal
import time
from concurrent.futures import BrokenExecutor
from importlib import import_module
from itertools import count
from queue import PriorityQueue
from threading import Lock, Thread

from loky import ProcessPoolExecutor, cpu_count

from harness.errors import SimulationError
from harness.execution.executor import Executor, Job, Result

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
ROOM_TO_GROW = {"LOKY_MAX_MEMORY_LEAK_SIZE": "2e9"}
"""In bytes. By default loky restarts a worker, and warns of a leak, at 300 MB, which one large batch can take."""
STOP, URGENT, NORMAL = range(3)


class Pool(Executor):
    """Each worker has a thread here that feeds it one job at a time, so a death is blamed on the right job."""

    def __init__(self, workers: int | None = None) -> None:
        self.workers = workers or cpu_count()
        self._queue: PriorityQueue[tuple[int, int, tuple[Job, Result] | None]] = PriorityQueue()
        self._order, self._lock, self._closed = count(), Lock(), False
        self._processes = [_start_worker() for _ in range(self.workers)]
        self._threads = [Thread(target=self._feed, args=(slot,), daemon=True) for slot in range(self.workers)]
        for thread in self._threads:
            thread.start()

    def submit(self, job: Job, result: Result, urgent: bool = False) -> None:
        self._queue.put((URGENT if urgent else NORMAL, next(self._order), (job, result)))

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for process in self._processes:
            self._queue.put((STOP, next(self._order), None))
            process.shutdown(kill_workers=True)
        for thread in self._threads:
            thread.join()

    def _feed(self, slot: int) -> None:
        while queued := self._queue.get()[2]:
            self._run(slot, *queued)

    def _run(self, slot: int, job: Job, result: Result) -> None:
        """A call of its own, so that a job's traces are let go before the next job's arrive."""
        try:
            traces = self._processes[slot].submit(job.run).result()
        except BrokenExecutor as error:
            self._replace_worker(slot)
            codes = [line for line in str(error).splitlines() if "exit codes" in line]
            result.set_exception(SimulationError(" ".join(["its worker died.", *codes])))
        except Exception as error:
            result.set_exception(error)
        else:
            result.set_result(traces)

    def _replace_worker(self, slot: int) -> None:
        with self._lock:
            if not self._closed:
                self._processes[slot].shutdown(kill_workers=True)
                self._processes[slot] = _start_worker()


def _start_worker() -> ProcessPoolExecutor:
    env = ONE_THREAD | ROOM_TO_GROW
    process = ProcessPoolExecutor(1, initializer=_prepare_worker, initargs=(os.getpid(),), env=env)
    process.submit(int)  # start now, while the parent is still loading
    return process


def _prepare_worker(parent: int) -> None:
    def leave_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C does
    Thread(target=leave_with_parent, daemon=True).start()
    if os.name == "posix":
        os.nice(5)  # the parent's imports and checks stand between a finished batch and the verdict
    gc.disable()
    for module in "harness.rollout", "harness.engines.mujoco":  # while the parent loads the robot
        import_module(module)
    gc.freeze()  # modules hold no garbage
    gc.enable()
