"""The workers of a Dask scheduler."""

import asyncio
import time
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from threading import Thread
from typing import Any, NoReturn, cast
from uuid import uuid4

import dask
import distributed

from harness.engines import ENGINES
from harness.errors import HarnessError, SetupError, SimulationError
from harness.execution import remote
from harness.execution.executor import Executor, Job, Result
from harness.execution.packing import Packer

PATIENCE = "distributed.comm.timeouts.connect"
"""Dask's setting, which here is also how long a run waits with no worker."""
HEARTBEAT_SECONDS, FAREWELL_SECONDS = 0.5, 2
FETCHED_AT_ONCE = 4
"""Other finished batches wait on their workers, so this process's memory does not grow with the cluster."""


class Cluster(Executor):
    """Dask gives a dead worker's batches to another. One thread does all the talking, so any wait can be cut short."""

    def __init__(self, address: str) -> None:
        self._address, self._patience = address, dask.utils.parse_timedelta(dask.config.get(PATIENCE))
        self._packer, self._order = Packer(), count()
        self._datasets: list[str] = []
        self._waiting: set[Result] = set()
        self._queue: asyncio.Queue[tuple[Job, Result, bool]] = asyncio.Queue()
        self._fetching = asyncio.Semaphore(FETCHED_AT_ONCE)
        self._loop = asyncio.new_event_loop()
        ready: Future[None] = Future()
        self._life = self._loop.create_task(self._live(ready))
        self._thread = Thread(target=self._run_loop, daemon=True)
        self._thread.start()
        try:
            ready.result()
        except BaseException:
            self.close()
            raise

    def submit(self, job: Job, result: Result, urgent: bool = False) -> None:
        self._loop.call_soon_threadsafe(self._queue.put_nowait, (job, result, urgent))

    def close(self) -> None:
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._life.cancel)
            self._thread.join()

    def _run_loop(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop), suppress(asyncio.CancelledError):
            self._loop.run_until_complete(self._life)

    async def _live(self, ready: Future[None]) -> None:
        """Until `close` cancels it. Once the cluster is lost, every job fails at once."""
        client, connect = None, cast(Any, distributed.Client)
        try:
            client = connect(self._address, asynchronous=True, set_as_default=False, timeout=self._patience)
            await self._join(client)
            ready.set_result(None)
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._watch(client))
                await self._dispatch(client, tasks)
        except Exception as error:
            problem = self._explained(error.exceptions[0] if isinstance(error, ExceptionGroup) else error)
            if not ready.done():
                ready.set_exception(SetupError(problem))
            for result in self._waiting:
                result.set_exception(SimulationError(problem))
            while True:
                (await self._queue.get())[1].set_exception(SimulationError(problem))
        finally:
            if client:
                await self._leave(client)

    def _explained(self, error: Exception) -> str:
        if isinstance(error, HarnessError):
            return str(error)
        if isinstance(error, OSError):
            return f"no Dask scheduler answers at {self._address}. Check the address, and that it is running."
        return f"the scheduler at {self._address} cannot be used: {error}"

    async def _join(self, client: Any) -> None:
        async with asyncio.timeout(self._patience):
            await client
        await self._count_workers(client)
        async with asyncio.timeout(self._patience):
            try:
                await client.run_on_scheduler(remote.versions)
            except (ImportError, AttributeError) as error:
                raise SetupError(_lacks_the_harness(f"the scheduler at {self._address}", error)) from None
            replies = await client.run(remote.admit, remote.versions(), on_error="return")
        for worker, reply in replies.items():
            if isinstance(reply, SetupError):
                raise reply
            if reply and not isinstance(reply, OSError):  # which is a worker that has just died
                raise SetupError(_lacks_the_harness(f"the worker at {worker}", reply))

    async def _count_workers(self, client: Any) -> None:
        deadline = time.monotonic() + self._patience
        while not (workers := await asyncio.wait_for(client.nthreads(), self._patience)):
            if time.monotonic() > deadline:
                raise SetupError(
                    f"the scheduler at {self._address} has had no worker for {self._patience:g} s. Start some, "
                    "or wait longer with DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT=10m."
                )
            await asyncio.sleep(HEARTBEAT_SECONDS)
        self.workers = len(workers)

    async def _watch(self, client: Any) -> NoReturn:
        """Dask itself would wait for ever for a worker, or for a frozen scheduler."""
        while True:
            await asyncio.sleep(HEARTBEAT_SECONDS)
            if self._waiting:
                await self._count_workers(client)

    async def _dispatch(self, client: Any, tasks: asyncio.TaskGroup) -> NoReturn:
        while True:
            job, result, urgent = await self._queue.get()
            try:
                expected = remote.versions() | {job.engine: ENGINES[job.engine].version()}
                packed = self._packer.pack(job)
            except Exception as error:
                result.set_exception(error)
                continue
            self._waiting.add(result)
            for name, content in self._packer.take_unsent().items():
                self._datasets.append(name)
                await client.publish_dataset(content, name=name)
            priority = (2**32 if urgent else 0) - next(self._order)
            task = client.submit(
                remote.run, expected, job.engine, packed, key=f"batch-{uuid4().hex}", priority=priority
            )
            tasks.create_task(self._collect(task, result))
            await asyncio.sleep(0)  # so that the first jobs leave while the rest are packed

    async def _collect(self, task: Any, result: Result) -> None:
        error = await task.exception()
        if task.cancelled():  # as all are when the connection breaks
            raise ConnectionError
        async with self._fetching:
            try:
                outcome = error or await task
            except Exception as late:  # its worker died holding the traces, and they failed when run again
                outcome = late
            if isinstance(outcome, distributed.KilledWorker):
                outcome = SimulationError(f"every worker that ran it died, {outcome.allowed_failures + 1} in all.")
            task.release()
            self._waiting.remove(result)
            deliver = result.set_exception if isinstance(outcome, BaseException) else result.set_result
            await asyncio.shield(asyncio.to_thread(deliver, outcome))  # which writes the traces

    async def _leave(self, client: Any) -> None:
        """Closing the client cancels its jobs. Its datasets would outlive it."""
        with suppress(OSError, KeyError):
            async with asyncio.timeout(FAREWELL_SECONDS):
                await asyncio.gather(*map(client.unpublish_dataset, self._datasets))
        with suppress(OSError):
            await asyncio.wait_for(client.close(), FAREWELL_SECONDS)


def _lacks_the_harness(who: str, error: Exception) -> str:
    return f"{who} is refused: it lacks this release of the harness ({error}). Install it there, and restart it."
