"""The share of planted faults that the quick tier catches in MuJoCo, with the unmutated run as its baseline."""

import argparse
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from common import ROOT, WALKING, inputs, options

from harness import load_subject
from harness.plugin.audit import audit
from harness.results import RunFolder

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", default=WALKING)
parser.add_argument("--kind", action="append", default=[], help="plant only these kinds of fault")
parser.add_argument("--jobs", type=int, default=1)
parser.add_argument("--verbose", action="store_true", help="print each fault's fate")
arguments = parser.parse_args()


def show(fault):
    if arguments.verbose:
        print(f"  {time.process_time():.1f} s  {' | '.join(map(str, dict(fault).values()))}"[:260], flush=True)


total = Counter()
print("| Policy | Caught | By set-up | By a test | By the baseline | Equivalent | Missed |\n" + "|---" * 7 + "|")
for name in arguments.names:
    with TemporaryDirectory() as folder:
        suite = [str(ROOT / "scenarios"), "--engine=mujoco", *options(name)]
        settings = {"kinds": arguments.kind, "jobs": arguments.jobs, "on_fault": show}
        found = audit(load_subject(**inputs(name)), suite, RunFolder(Path(folder)), **settings)
    counts = Counter(fault.outcome for fault in found.faults) + Counter(fault.by for fault in found.faults)
    total += counts
    cells = [counts[key] for key in ("set-up", "test", "baseline", "equivalent")]
    missed = "; ".join(f"{fault.kind}: {fault.description}" for fault in found.having("missed"))
    caught = f"{counts['caught']} of {counts['caught'] + counts['missed']}"
    print(f"| `{name}` | {caught} | {' | '.join(map(str, cells))} | {missed} |", flush=True)
print(f"caught {total['caught']} of {total['caught'] + total['missed']}")
