"""The report's size and time, for a saved run and for the same run with every trial entered ten times.

python benchmarks/report.py RUN
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from common import timed

from harness.results import Run, RunFolder, open_run

# As at the end of a run: the harness is loaded, and what only the report needs is not.
WRITE = """
import sys, time, harness.plugin.gate, harness.plugin.scribe
start = time.process_time()
from harness.report import write_report
write_report(sys.argv[1])
print(time.process_time() - start)
"""


def enlarge(source: RunFolder, target: RunFolder, times: int) -> Run:
    run = source.read().model_dump()
    target.traces.mkdir()
    target.robot.symlink_to(source.robot.absolute())
    for path in source.traces.glob("*.npz"):
        for copy in range(times):
            target.trace_path(path.stem + "x" * copy).symlink_to(path.absolute())
    for test in run["tests"]:
        test["trials"] = [
            trial | {"name": trial["name"] + "x" * copy, "index": trial["index"] + 1000 * copy}
            for copy in range(times)
            for trial in test["trials"]
        ]
        for measurement in (m for m in test["measurements"] if m["trials"]):
            measurement["trials"] = [name + "x" * copy for copy in range(times) for name in measurement["trials"]]
            measurement["values"] *= times
    target.write(enlarged := Run.model_validate(run))
    return enlarged


if __name__ == "__main__":
    for times in (1, 10):
        with TemporaryDirectory() as scratch:
            folder = RunFolder(Path(scratch))
            run = enlarge(open_run(sys.argv[1]), folder, times)
            seconds = min(float(timed(sys.executable, "-c", WRITE, scratch).output) for _ in range(3))
            trials = len({trial.name for test in run.tests for trial in test.trials})
            print(f"{trials} trials: {folder.report.stat().st_size / 1e6:.2f} MB, {seconds:.1f} s of CPU")
