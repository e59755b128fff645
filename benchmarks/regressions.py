"""How often --harness-baseline raises a false alarm, and how often it catches a real loss, in MuJoCo.

The suite runs once with a large pool of trials for each condition. Quick-tier runs are then drawn from the
pools: disjoint trials stand for fresh seeds, and the same trials for a shared seed.
"""

import argparse
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import run_suite

from harness import compare, load_run

CONDITIONS = {"same policy": [], "20% less gain": ["--gain=0.8"], "20 ms more delay": ["--extra-delay=0.02"]}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", default=["playground_go1", "mjlab_anymal_c", "unitree_rl_gym_g1"])
parser.add_argument("--pool", type=int, default=64, help="trials of each test; at least twice the quick tier's most")
parser.add_argument("--draws", type=int, default=200)
parser.add_argument("--keep", type=Path, help="a folder in which pools are kept, and looked for")
arguments = parser.parse_args()


def pool(name, label, *more):
    with TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)) / f"{name} {label}"
        if not folder.exists():
            run_suite(name, folder, "--engine=mujoco", "-p", "benchmarks.planted", *more)
        return load_run(folder)


def drawn(run, sizes, ranks, half, seed):
    """A quick-tier run: of each case, the first trials in the order `ranks`, counted from one of its ends."""
    tests = []
    for test in run.tests:
        kept = set()
        for case, size in sizes.get(test.id, {}).items():
            trials = sorted((t for t in test.trials if t.case == case), key=lambda t: ranks[t.index], reverse=half)
            kept |= {trial.name for trial in trials[:size]}
        measurements = []
        for measured in test.measurements:
            values = {name: v for name, v in zip(measured.trials, measured.values, strict=False) if name in kept}
            measurements.append(measured.model_copy(update={"trials": tuple(values), "values": tuple(values.values())}))
        tests.append(test.model_copy(update={"measurements": measurements}))
    return run.model_copy(update={"tests": tests, "seed": seed})


print("| Policy | Change | Flagged, same seed | Flagged, fresh seed |\n|---|---|---|---|")
for name in arguments.names:
    sizes = {test.id: Counter(trial.case for trial in test.trials) for test in pool(name, "quick").tests}
    pools = {
        label: pool(name, label, f"--harness-trials={arguments.pool}", *more) for label, more in CONDITIONS.items()
    }
    for label, changed in pools.items():
        random, flagged = np.random.default_rng(0), Counter()
        for _ in range(arguments.draws):
            ranks = random.permutation(arguments.pool)
            baseline = drawn(pools["same policy"], sizes, ranks, half=False, seed=0)
            for fresh in False, True:
                flagged[fresh] += compare(baseline, drawn(changed, sizes, ranks, fresh, int(fresh))).verdict == "fail"
        print(
            f"| `{name}` | {label} | "
            + " | ".join(f"{flagged[fresh]} of {arguments.draws}" for fresh in (False, True))
            + " |",
            flush=True,
        )
