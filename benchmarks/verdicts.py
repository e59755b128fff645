"""The quick tier's verdict in each default engine, for every public policy or for one policy on fresh seeds."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from common import CORPUS, run_suite

from harness import load_run

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", help="bundles or built-in policies; by default the whole corpus")
parser.add_argument("--seeds", type=int, nargs="+", default=[0])
parser.add_argument("--keep", type=Path, help="a folder in which to keep the runs")
arguments = parser.parse_args()

print("| Policy | Seed | Verdict | MuJoCo | PyBullet | Across engines | Warnings | Seconds |\n" + "|---" * 8 + "|")
for name in arguments.names or sorted(path.parent.name for path in CORPUS.glob("*/policy.onnx")):
    for seed in arguments.seeds:
        with TemporaryDirectory() as scratch:
            folder = (arguments.keep or Path(scratch)) / f"{name}-{seed}"
            cost, run = run_suite(name, folder, f"--harness-seed={seed}"), load_run(folder)
        missed = [test for test in run.tests if test.outcome in ("fail", "inconclusive", "error")]
        columns = [
            ", ".join(f"`{test.name.partition('::test_')[2]}`" for test in missed if test.engines in kinds) or "pass"
            for kinds in ([(), ("mujoco",)], [("pybullet",)], [("mujoco", "pybullet")])
        ]
        warnings = sum(test.outcome == "warn" for test in run.tests)
        print(
            f"| `{name}` | {seed} | {run.verdict} | {' | '.join(columns)} | {warnings} | {cost.wall:.0f} |", flush=True
        )
