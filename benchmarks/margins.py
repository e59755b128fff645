"""Margins against a dense sweep in MuJoCo: every rung of every axis, with trials from another seed.

The sweep's margin is the rung before the first at which under 80% of trials succeed. Ten trials cannot tell 70% from
90%, so each rung up to there that has both outcomes gets more. Those are left out of the sweep's cost.
"""

import argparse
import math

from common import inputs

from harness import load_subject
from harness.analysis.margins import find_margins
from harness.analysis.margins.axes import axes, tolerated
from harness.analysis.probing import probe
from harness.execution.choice import executor_for
from harness.results import Envelope

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("name", nargs="?", default="playground_go1")
parser.add_argument("--trials", type=int, default=10, help="at each rung of the sweep")
parser.add_argument("--more", type=int, default=40, help="at each rung that is in doubt")
parser.add_argument("--jobs", type=int, default=1)
arguments = parser.parse_args()
subject = load_subject(**inputs(arguments.name))
known, agreed, searched, swept = axes(Envelope(subject)), 0, 0.0, 0.0


def outcomes(axis, levels, indices):
    pairs = [(subject, axis.scenario(level).trial(index, seed=1)) for level in levels for index in indices]
    return probe(pairs, "mujoco", lambda trace: (tolerated(trace), trace.end_time), executor, base_only=True)


def breaks(axis, level, successes):
    doubt = range(count + 1, count + 1 + arguments.more * (0 < successes < count))
    return successes + sum(ok for ok, _ in outcomes(axis, [level], doubt)) < 0.8 * (count + len(doubt))


print("| Axis | Margin | 95% interval | Sweep | Inside | Successes at each rung |\n" + "|---" * 6 + "|")
with executor_for(arguments.jobs) as executor:
    for margin in find_margins(subject, executor=executor):
        axis, count = known[margin.axis], arguments.trials
        results = outcomes(axis, axis.levels, range(1, count + 1))
        successes = [sum(ok for ok, _ in results[start : start + count]) for start in range(0, len(results), count)]
        rungs = enumerate(zip(axis.levels, successes, strict=True))
        rung = next((rung for rung, each in rungs if breaks(axis, *each)), len(successes)) - 1
        sweep = axis.levels[rung] if rung >= 0 else math.nan
        low, own, high = (
            -math.inf if math.isnan(x) else margin.sign * x for x in (margin.interval[0], sweep, margin.interval[1])
        )
        agreed += (inside := low <= own <= high)
        searched, swept = searched + margin.simulated_seconds, swept + sum(seconds for _, seconds in results)
        cells = margin.axis, f"{margin.amount} {margin.note}", margin.spread, f"{sweep:g}", inside, successes
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
print(f"{agreed} of {len(known)} inside; {searched:.0f} simulated s against {swept:.0f}, or {searched / swept:.1%}")
