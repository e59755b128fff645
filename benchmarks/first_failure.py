"""The time to reject a broken policy with `-x`, as a share of the sound policy's whole quick run in both engines."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from common import broken, options, run_suite

from harness import load_run

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", default=["walker", "unitree_rl_gym_g1", "playground_go1", "mjlab_anymal_c"])
print("| Policy | Quick run s | Fault | -x s | Share | First failure |")
for name in parser.parse_args().names:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        whole = run_suite(name, folder / "whole")
        faults = {fault: broken(name, fault, folder) for fault in ("legs swapped", "actions tripled")}
        if name == "walker":  # it walks well, and falls only under the delay that it claims
            faults["trained without randomisation"] = options("walker-no-dr")
        for fault, changes in faults.items():
            cut = run_suite(name, folder / fault, "-x", *changes)
            (failed,) = (test.label for test in load_run(folder / fault).tests if test.outcome == "fail")
            cells = name, f"{whole.wall:.1f}", fault, f"{cut.wall:.1f}", f"{cut.wall / whole.wall:.3f}", failed
            print(f"| {' | '.join(cells)} |", flush=True)
