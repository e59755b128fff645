"""Wall time of every command, and how time and the parent's memory grow at ten times the size, in each engine.

Each figure is a whole command, start-up included. The three parts can be run alone.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from common import CORPUS, ROOT, Cost, broken, inputs, options, timed

SMALL, LARGE, UNTUNED = "playground_go1", "unitree_rl_lab_g1", "limx_tron1_pf"
USUAL = {"mujoco": (20, 6), "pybullet": (4, 2), "physx": (6, 3), "gazebo": (2, 2)}
"""Trials and seconds. MuJoCo's are a test of the quick tier; the others' cost about as much."""
OBSTACLES = 60
SCENARIO = """
import numpy as np
from harness.metrics import foot_slip, mean_vx, step_frequency, upright
from harness.suite import Box, Cylinder, Scenario, Terrain, Walk, scenario

def lane(seed):
    '''Posts and crates on both sides of the way.'''
    random = np.random.default_rng(seed)
    sides = np.resize([1, -1], {obstacles})
    places = zip(random.uniform(-2, 30, len(sides)), sides * random.uniform(3, 9, len(sides)))
    shapes = [Box((x, y, 0.3), (0.3, 0.3, 0.6)) if x % 1 < 0.5 else Cylinder((x, y, 1), 0.1, 2) for x, y in places]
    return Scenario(Walk(0.5), seconds={seconds}, terrain=Terrain(shapes))

@scenario({{f"lane {{seed}}": lane(seed) for seed in range(2)}})
def test_walks(trials):
    trials.report(mean_vx, step_frequency, foot_slip)
    assert trials.rate(upright) >= 0.8
"""


def harness(*arguments: object, cwd: Path = ROOT) -> Cost:
    """Exit code 1 is a verdict too."""
    return timed(sys.executable, "-m", "harness.cli", *arguments, allowed=(0, 1), cwd=cwd)


def row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def start_up() -> None:
    commands = {
        "import mujoco, onnxruntime, pandas": ("-c", "import mujoco, onnxruntime, pandas"),
        "harness --help": ("-m", "harness.cli", "--help"),
        "import harness.plugin, with pytest itself": ("-c", "import harness.plugin"),
    }
    rounds = [[timed(sys.executable, *command).wall for command in commands.values()] for _ in range(5)]
    least = [min(times) for times in zip(*rounds, strict=True)]
    row("", "Least of five, s", "Ratio")
    for name, seconds in zip(commands, least, strict=True):
        row(name, f"{seconds:.2f}", f"{seconds / least[0]:.2f}")


def on_a_policy(name: str, folder: Path, engines: list[str]) -> Iterator[tuple[str, Cost]]:
    given, run, gait = options(name), folder / "run", ROOT / "scenarios" / "test_gait.py"
    rig = f"--rig={ROOT / 'fixtures' / 'rigs' / 'virtual.yaml'}"
    yield "inspect", harness("inspect", *given)
    yield "verify --trace", harness("verify", *given, f"--trace={CORPUS / name / 'golden.npz'}")
    for engine in engines:
        yield f"rollout --seconds 5 --engine {engine}", harness("rollout", *given, "--seconds=5", f"--engine={engine}")
    yield "run -k gait --engine mujoco", harness("run", *given, "-kgait", "--engine=mujoco", f"--harness-report={run}")
    yield "report", harness("report", run)
    yield "compare", harness("compare", run, run)
    yield "replay", harness("replay", min((run / "traces").iterdir()))
    yield "margins", harness("margins", *given)
    yield "falsify", harness("falsify", *given, cwd=folder)
    yield "diagnose, with the legs swapped", harness("diagnose", *broken(name, "legs swapped", folder))
    audit = gait, "--kind=gains", "--engine=mujoco", f"--report={folder / 'audit'}"
    yield "audit test_gait.py --kind gains --engine mujoco", harness("audit", *audit, *given)
    yield "rig check", harness("rig", "check", rig, *given)
    yield "rig serve --seconds 1", harness("rig", "serve", rig, "--seconds=1", *given)


def commands(names: list[str], engines: list[str], folder: Path) -> None:
    columns = []
    for name in names:
        (folder / name).mkdir()
        columns.append(dict(on_a_policy(name, folder / name, engines)))
    row("harness", *names)
    for command in columns[0]:
        row(command, *(column[command].wall for column in columns))
    log, robot = ROOT / "benchmarks" / "recordings" / "go2_steps.yaml", inputs("rl_sar_go2_himloco")["robot"]
    others = {
        "init": ("init", folder / "project"),
        "engines": ("engines",),
        "log import": ("log", "import", log),
        "log compare --engine mujoco": ("log", "compare", log, f"--robot={robot}", "--engine=mujoco"),
        "log fit": ("log", "fit", log, f"--robot={robot}"),
    }
    for command, arguments in others.items():
        row(command, harness(*arguments, cwd=folder).wall)


def growth(names: list[str], engines: list[str], folder: Path, size: int) -> None:
    def through_pytest(name: str, engine: str, trials: int, seconds: int, obstacles: int) -> Cost:
        with TemporaryDirectory(dir=folder) as scratch:
            Path(scratch, "test_lane.py").write_text(SCENARIO.format(seconds=seconds, obstacles=obstacles))
            more = f"--engine={engine}", f"--harness-trials={trials}", "--harness-report=run"
            return timed(sys.executable, "-m", "pytest", *options(name), *more, allowed=(0, 1), cwd=Path(scratch))

    def rollout(name: str, engine: str, trials: int, seconds: int) -> Cost:
        return harness("rollout", *options(name), f"--engine={engine}", f"--trials={trials}", f"--seconds={seconds}")

    row("", "Engine", "Policy", "Usual s, MB", "10x trials", "10x duration", "10x obstacles")
    for label, path, chosen in (("pytest", through_pytest, engines), ("rollout", rollout, engines[:1])):
        for engine, name in ((engine, name) for engine in chosen for name in names):
            sizes = [size * USUAL[engine][0], USUAL[engine][1], *[OBSTACLES] * (path is through_pytest)]
            usual = path(name, engine, *sizes)
            larger = (path(name, engine, *sizes[:at], 10 * sizes[at], *sizes[at + 1 :]) for at in range(len(sizes)))
            ratios = (f"{cost.wall / usual.wall:.1f}x, {cost.megabytes / usual.megabytes:.1f}x" for cost in larger)
            row(label, engine, name, f"{usual.wall:.1f}, {usual.megabytes:.0f}", *ratios)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--part", choices=["start-up", "commands", "growth"], action="append")
parser.add_argument("--policy", action="append", help="a bundle of the corpus")
parser.add_argument("--engine", action="append", choices=list(USUAL))
parser.add_argument("--size", type=int, default=1, help="a multiple of the usual number of trials")
arguments = parser.parse_args()
parts, engines = arguments.part or ["start-up", "commands", "growth"], arguments.engine or list(USUAL)
with TemporaryDirectory() as scratch:
    if "start-up" in parts:
        start_up()
    if "commands" in parts:
        commands(arguments.policy or [SMALL, LARGE, UNTUNED], engines, Path(scratch))
    if "growth" in parts:
        growth(arguments.policy or [SMALL, LARGE], engines, Path(scratch), arguments.size)
