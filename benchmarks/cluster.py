"""What a Dask scheduler costs for each batch, and how many workers a release run can therefore keep busy.

A scheduler and one worker run on loopback, and every figure is CPU time, so two cores are enough to measure it. The
release suite runs on them first. Batches of its mean size are then sent with their traces ready-made, back to back, so
that the scheduler's idle upkeep is not counted against them. Arguments: a bundle, then options for pytest.
"""

import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from common import ROOT, inputs, run_suite
from distributed import Client, get_worker

from harness import load_subject
from harness.execution.cluster import Cluster
from harness.execution.executor import Job, Result
from harness.results import open_run

sys.path.append(str(ROOT / "tests"))
from loopback import Loopback

BATCHES = 300


@dataclass(frozen=True)
class ReadyMade(Job):
    files: tuple[Path, ...]

    def run(self):
        from harness.trace import read_trace

        kept = vars(get_worker()).setdefault("ready_made", {})
        return kept.get(self.files) or kept.setdefault(self.files, list(map(read_trace, self.files)))


def cpu(process) -> float:
    return sum(psutil.Process(process.pid).cpu_times()[:2])


def per_batch(cluster: Loopback, job: Job) -> tuple[float, float]:
    """The CPU seconds of the scheduler, and of the process that sends the jobs and takes the traces."""
    with Cluster(cluster.address) as executor:
        executor.submit(job, first := Result())
        first.result()
        before, results = (cpu(cluster.scheduler), time.process_time()), [Result() for _ in range(BATCHES)]
        for result in results:
            executor.submit(job, result)
        while results:
            results.pop(0).result()
        return (cpu(cluster.scheduler) - before[0]) / BATCHES, (time.process_time() - before[1]) / BATCHES


def main(name: str = "playground_go1", *options: str) -> None:
    with TemporaryDirectory() as scratch, Loopback(Path(scratch)) as cluster:
        worker, folder = cluster.add_worker(), open_run(Path(scratch) / "run")
        with Client(cluster.address) as client:
            client.wait_for_workers(1)
            before, chosen = cpu(worker), options or ["--engine=mujoco"]
            own = run_suite(
                name, folder.path, "--harness-tier=release", f"--harness-scheduler={cluster.address}", *chosen
            )
            work = cpu(worker) - before
            batches = client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)
        files = sorted(folder.traces.iterdir())
        typical = tuple(files[:: max(1, batches)])
        subject, trials = load_subject(**inputs(name)), [folder.trace(file.stem).trial for file in typical]
        empty = per_batch(cluster, ReadyMade(subject, "mujoco", [], ()))
        full = per_batch(cluster, ReadyMade(subject, "mujoco", trials, typical))
        megabytes = sum(file.stat().st_size for file in typical) / 1e6
    each = work / batches
    print(f"{name}: {len(files)} traces and {batches} batches; the worker used {work:.0f} s, pytest {own.cpu:.1f} s")
    for label, (scheduler, sender) in {"no trace": empty, f"{len(typical)} traces, {megabytes:.1f} MB": full}.items():
        print(f"a batch with {label}: scheduler {1000 * scheduler:.1f} ms, sender {1000 * sender:.1f} ms")
    print(f"a batch takes a worker {each:.2f} s, so the scheduler can feed {each / full[0]:.0f} workers")
    print(f"pytest, with its metrics and report, can keep up with {work / own.cpu:.0f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
