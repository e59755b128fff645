"""What domain randomisation buys: the margins of the two built-in walkers, and what a search finds in each."""

import argparse

from common import inputs

from harness import load_subject, run_trials
from harness.analysis.falsification import Failure, falsify
from harness.analysis.margins import find_margins
from harness.execution.choice import executor_for

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--jobs", type=int, default=1)
walkers = {name: load_subject(**inputs(name)) for name in ("walker-no-dr", "walker")}

with executor_for(parser.parse_args().jobs) as executor:
    for name, subject in walkers.items():
        found = falsify(subject, executor=executor)
        print(f"{name}, after {found.examples} scenarios: {found.summary}", flush=True)
        if found.failure:
            saved = Failure.model_validate_json(found.failure.model_dump_json())
            (trace,) = run_trials(subject, saved.scenario.trials(1), jobs=1)
            print(f"  replayed from its file: {trace.info.ending} at {trace.end_time:.2f} s", flush=True)
    print("| Axis | `walker-no-dr` | `walker` | Without randomisation |\n" + "|---" * 4 + "|")
    for bare, robust in zip(*(find_margins(subject, executor=executor) for subject in walkers.values()), strict=True):
        cells = [f"{margin.amount} ({margin.spread}) {margin.note}".strip() for margin in (bare, robust)]
        print(f"| {bare.axis} | {' | '.join(cells)} | {bare.against(robust)} |")
