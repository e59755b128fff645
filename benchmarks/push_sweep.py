"""The hardest push from each side that unitree_rl_lab_g1 takes in MuJoCo, found four ways, each a whole command.

The plain loop and the scenario file run the same trials, at every level. The loop uses one core, records nothing and
stops a trial at a fall. `harness.sweep` runs those of them that decide a level, and `harness margins` searches.
"""

import argparse
import json
import sys
from pathlib import Path
from runpy import run_path
from tempfile import TemporaryDirectory

import numpy as np
from common import CORPUS, ROOT, inputs, options, timed

from harness import load_run, load_subject
from harness.rollout.loop import start_state
from harness.scenario.events import row_at
from harness.trace import Ending

NAME, SECONDS = "unitree_rl_lab_g1", 5
SCENARIO = """
from harness.metrics import upright
from harness.suite import Push, Scenario, Uniform, Walk, scenario

SIDES = {{"from behind": (1, 0), "from the front": (-1, 0), "from the right": (0, 1), "from the left": (0, -1)}}
CASES = {{
    f"{{side}} {{speed}}": Scenario(
        Walk(0.5), seconds={seconds}, events=[Push(Uniform(1.5, 2.5), (x * speed, y * speed))], common_draws=True
    )
    for side, (x, y) in SIDES.items()
    for speed in {speeds}
}}

@scenario(CASES, trials={trials} * len(CASES))
def test_takes_pushes(trials):
    trials.by_case.rate(upright)

if __name__ == "__main__":
    import json, harness
    print(json.dumps(list(harness.sweep(harness.load_subject(**{inputs}), CASES, {trials}).values())))
"""

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--levels", type=int, default=20, help="evenly spaced, up to 3 m/s")
parser.add_argument("--trials", type=int, default=10, help="at each level; at least 3")
arguments = parser.parse_args()
speeds = np.linspace(0, 3, arguments.levels + 1)[1:].round(3).tolist()
subject, python = load_subject(**inputs(NAME)), sys.executable


def levels_taken(upright: np.ndarray) -> np.ndarray:
    return upright.reshape(-1, arguments.trials).mean(axis=1) >= 0.8


def hardest(taken: np.ndarray) -> list[float]:
    """For each side, the level before the first that is not taken."""
    return [[0.0, *speeds][count] for count in np.logical_and.accumulate(taken.reshape(4, -1), axis=1).sum(axis=1)]


with TemporaryDirectory() as name:
    file, pushes, run = (Path(name, part) for part in ("test_pushes.py", "pushes.npz", "run"))
    files = {key: str(path) for key, path in inputs(NAME).items()}
    file.write_text(SCENARIO.format(inputs=files, seconds=SECONDS, speeds=speeds, trials=arguments.trials))
    declared = run_path(str(file))
    trials = [trial for case in declared["CASES"].values() for trial in case.trials(arguments.trials)]
    rows = [row_at(trial.events[0].at, subject.contract.control_dt) for trial in trials]
    np.savez(pushes, start=start_state(subject, trials).qpos, row=rows, velocity=[t.events[0].velocity for t in trials])
    loop = timed(python, ROOT / "benchmarks" / "plain_loop.py", CORPUS / NAME, len(trials), SECONDS, pushes)
    suite = timed(python, "-m", "pytest", file, "--engine=mujoco", f"--harness-report={run}", *options(NAME))
    swept = timed(python, file)
    ours = np.array([trial.ending is Ending.TIME for trial in load_run(run).tests[0].trials])
axes = [f"--axis=push {side}" for side in declared["SIDES"]]
search = timed(python, "-m", "harness.cli", "margins", *axes, *options(NAME), "--json")

plain, taken = (np.array(json.loads(cost.output)) for cost in (loop, swept))
margins = json.loads(search.output)["margins"]
sides = {
    "plain loop": (loop, hardest(levels_taken(plain))),
    "pytest": (suite, hardest(levels_taken(ours))),
    "harness.sweep": (swept, hardest(taken)),
    "harness margins": (search, [f"{m['value']} ({m['interval'][0]} to {m['interval'][1]})" for m in margins]),
}
print(f"| | Wall s | CPU s | x plain loop | {' | '.join(declared['SIDES'])} |")
for side, (cost, answer) in sides.items():
    print(f"| {side} | {cost.wall:.1f} | {cost.cpu:.1f} | {loop.wall / cost.wall:.1f}", *answer, "", sep=" | ")
print(f"{(plain == ours).sum()} of {len(trials)} trials end alike in the loop and in pytest; {ours.sum()} stay up")
print(f"{(levels_taken(plain) == taken).sum()} of {len(taken)} levels get one verdict from the loop and the sweep")
