"""What the benchmarks share."""

import re
import resource
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Thread

import yaml

ROOT = Path(__file__).resolve().parents[1]
CORPUS = ROOT.parent / "shared" / "corpus"
WALKING = [
    "playground_go1",
    "mjlab_anymal_c",
    "legged_gym_a1_heightscan",
    "rl_sar_go2_himloco",
    "unitree_rl_gym_g1",
    "limx_tron1_pf",
    "playground_g1",
    "unitree_rl_lab_g1",
    "humanoid_gym_xbot",
]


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
    megabytes: float
    """The peak of the command's own process, without its workers."""


def timed(*command: object, allowed: tuple[int, ...] = (0,), cwd: Path = ROOT) -> Cost:
    """Run a command, by default from the repository's root. Its CPU time includes its workers'."""
    before, start, peak = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter(), [0.0]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = subprocess.Popen(list(map(str, command)), cwd=cwd, text=True, **pipes)
    Thread(target=_watch_memory, args=(process, peak), daemon=True).start()
    output, errors = process.communicate()
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    if process.returncode not in allowed:
        sys.exit(output + errors)
    return Cost(wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, output, peak[0])


def _watch_memory(process: subprocess.Popen, peak: list[float]) -> None:
    with suppress(OSError, TypeError):  # it has ended
        while process.returncode is None:
            peak[0] = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024
            time.sleep(0.05)


def broken(name: str, fault: str, folder: Path) -> list[str]:
    """The options of a policy whose contract has its `legs swapped` or its `actions tripled`."""
    from harness import load_subject
    from harness.contract import dump

    contract = yaml.safe_load(dump(load_subject(**inputs(name)).contract))
    if fault == "legs swapped":
        mirror = {"left": "right", "right": "left", "L": "R", "R": "L"}
        side = r"left|right|(?<=^[FR])[LR](?=_)|^[LR](?=[FH]_)|(?<=_)[LR](?=_)"
        contract["joints"] = [re.sub(side, lambda found: mirror[found[0]], joint) for joint in contract["joints"]]
    else:
        scale = contract["action"]["scale"]
        contract["action"]["scale"] = {k: 3 * v for k, v in scale.items()} if isinstance(scale, dict) else 3 * scale
    (path := folder / f"{name} with {fault}.yaml").write_text(yaml.safe_dump(contract, sort_keys=False))
    return [*options(name), f"--contract={path}"]


def run_suite(name: str, folder: Path, *more: str) -> Cost:
    """The release suite, whatever its verdict."""
    suite = (sys.executable, "-m", "pytest", "scenarios", "-q", f"--harness-report={folder}")
    return timed(*suite, *options(name), *more, allowed=(0, 1))
