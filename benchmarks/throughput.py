"""Simulated seconds per second on unitree_rl_lab_g1 in MuJoCo, against a plain loop and against gaitkeeper.

Every side is a whole command, start-up included, and simulates the same time. gaitkeeper needs a virtual
environment of its own, with `gaitkeeper` and `mujoco<4` installed.
"""

import argparse
import resource
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from common import CORPUS, ROOT, inputs, options, timed

NAME, SECONDS = "unitree_rl_lab_g1", 10
SCENARIO = f"""
from harness.metrics import foot_slip, mean_vx, step_frequency, upright
from harness.suite import Walk, scenario

@scenario(Walk(vx=0.5), seconds={SECONDS})
def test_walks(trials):
    trials.report(mean_vx, step_frequency, foot_slip)
    assert trials.rate(upright) >= 1
"""

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--gaitkeeper", type=Path, help="its executable")
parser.add_argument("--trials", type=int, default=128)
arguments = parser.parse_args()
trials, python = arguments.trials, sys.executable

with TemporaryDirectory() as name:
    folder = Path(name)
    (folder / "test_walk.py").write_text(SCENARIO)
    rollout = ("-m", "harness.cli", "rollout", f"--trials={trials}", f"--seconds={SECONDS}", "--json")
    suite = ("-m", "pytest", folder, "--engine=mujoco", f"--harness-trials={trials}", f"--harness-report={folder}/run")
    ours = {"harness rollout": timed(python, *rollout, *options(NAME)), "pytest": timed(python, *suite, *options(NAME))}
    largest_process = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    peers = {"plain loop": timed(python, ROOT / "benchmarks" / "plain_loop.py", CORPUS / NAME, trials, SECONDS)}
    if arguments.gaitkeeper:
        config = (CORPUS / NAME / "deploy.yaml").read_text()
        (folder / "deploy.yaml").write_text(config.replace("!!python/object/apply:builtins.slice", ""))
        files = (
            "--deploy",
            folder / "deploy.yaml",
            "--policy",
            inputs(NAME)["policy"],
            "--mjcf",
            inputs(NAME)["robot"],
        )
        task = ("--command", "0.5,0,0", "--seconds", trials * SECONDS)
        peers["gaitkeeper"] = timed(arguments.gaitkeeper, "run", *files, *task)

print(f"{'':16}{'wall s':>8}{'CPU s':>8}{'sim s/s':>9}" + "".join(f"{f'x {peer} (per CPU s)':>28}" for peer in peers))
for side, cost in (ours | peers).items():
    ratios = [f"{peer.wall / cost.wall:.2f} ({peer.cpu / cost.cpu:.2f})" for peer in peers.values()]
    print(
        f"{side:16}{cost.wall:8.1f}{cost.cpu:8.1f}{trials * SECONDS / cost.wall:9.1f}"
        + "".join(f"{r:>28}" for r in ratios)
    )
print(f"largest process of ours: {largest_process:.0f} MB")
