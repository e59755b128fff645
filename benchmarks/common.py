"""What the benchmarks share."""

import resource
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CORPUS = ROOT.parent / "shared" / "corpus"
DEVELOPMENT = [
    "playground_go1",
    "mjlab_anymal_c",
    "legged_gym_a1_heightscan",
    "rl_sar_go2_himloco",
    "unitree_rl_gym_g1",
]
HELD_OUT = ["limx_tron1_pf", "playground_g1", "unitree_rl_lab_g1", "humanoid_gym_xbot"]
WALKING = DEVELOPMENT + HELD_OUT


def inputs(name: str) -> dict[str, Path]:
    """The policy, contract and robot of a corpus bundle or of a built-in policy."""
    if (built_in := ROOT / "policies" / f"{name}.onnx").exists():
        return {"policy": built_in}
    contract = ROOT / "policies" / "public" / f"{name}.yaml"
    found = {"policy": CORPUS / name / "policy.onnx", "robot": CORPUS / name / "model" / "scene.xml"}
    return found | ({"contract": contract} if contract.exists() else {})


def options(name: str) -> list[str]:
    return [f"--{key}={path}" for key, path in inputs(name).items()]


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    output: str


def timed(*command: object, allowed: tuple[int, ...] = (0,)) -> Cost:
    """Run a command from the repository's root. Its CPU time includes its workers'."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(list(map(str, command)), cwd=ROOT, capture_output=True, text=True)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode not in allowed:
        sys.exit(done.stdout + done.stderr)
    return Cost(wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done.stdout)


def run_suite(name: str, folder: Path, *more: str) -> Cost:
    """The release suite, whatever its verdict."""
    suite = (sys.executable, "-m", "pytest", "scenarios", "-q", f"--harness-report={folder}")
    return timed(*suite, *options(name), *more, allowed=(0, 1))
