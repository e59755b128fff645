"""Command-line options and their ini keys. An option beats its key, which beats the default."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pytest

from harness.errors import SetupError, unknown

if TYPE_CHECKING:
    from harness.hardware.rigfile import Rig

DEFAULT_ENGINES = ("mujoco", "pybullet")
TIERS = ("quick", "release")
MAX_TRIALS, MAX_JOBS = 100_000, 1024

FLAGS = {
    "policy": ("--policy", "FILE", "the exported policy"),
    "contract": ("--contract", "FILE|PRESET", "its contract (default: what lies in or beside the policy)"),
    "robot": ("--robot", "FILE|NAME", "the robot (default: what the contract names)"),
    "rig": ("--rig", "FILE", "also run on this robot, or its stand-in; it only listens until --harness-arm"),
    "tier": ("--harness-tier", "quick|release", "how much to run (default: quick)"),
    "trials": ("--harness-trials", "N", "trials of each test, in place of the tier's number"),
    "seed": ("--harness-seed", "N", "the seed of every draw (default: 0)"),
    "jobs": ("--harness-jobs", "N", "worker processes (default: one for each core)"),
    "scheduler": ("--harness-scheduler", "ADDRESS", "a Dask scheduler, whose workers then run the trials"),
    "report": ("--harness-report", "DIR", "the run folder (default: a new one under reports/)"),
    "baseline": ("--harness-baseline", "RUN|POLICY", "fail on a regression from this run or policy"),
    "settings": ("--harness-settings", "FILE", "limits and waivers (default: harness.yaml in the rootdir)"),
}


@dataclass(frozen=True)
class Options:
    policy: Path | None
    contract: Path | None
    robot: Path | None
    engines: tuple[str, ...]
    tier: Literal["quick", "release"]
    trials: int | None
    seed: int
    jobs: int | None
    report: Path | None
    baseline: Path | None
    settings: Path | None
    rig: Rig | None = None
    arm: bool = False
    scheduler: str | None = None


OPTIONS = pytest.StashKey[Options]()


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup("harness", "the release gate for legged-robot policies")
    for name, (flag, metavar, text) in FLAGS.items():
        group.addoption(flag, dest=f"harness_{name}", metavar=metavar, help=text)
        parser.addini(f"harness_{name}", text, default=None)
    text = f"an engine to run in; repeat it for more (default: {' and '.join(DEFAULT_ENGINES)})"
    group.addoption("--engine", dest="harness_engines", action="append", metavar="NAME", help=text)
    parser.addini("harness_engines", "the engines to run in", type="args")
    text = "send commands to the rig; it has no ini key, so that it is asked for each time"
    group.addoption("--harness-arm", dest="harness_arm", action="store_true", help=text)


def read_options(config: pytest.Config) -> Options:
    def given(name: str) -> Any:
        option = config.getoption(f"harness_{name}")
        return config.getini(f"harness_{name}") if option is None else option

    def path(name: str, may_be_a_name: bool = False) -> Path | None:
        """An option is relative to the working folder, and a key to its ini file."""
        if not (text := given(name)):
            return None
        value = Path(text).expanduser()
        if config.getoption(f"harness_{name}") is not None or config.inipath is None:
            return value
        beside_ini = config.inipath.parent / value
        return value if may_be_a_name and not value.suffix and not beside_ini.exists() else beside_ini

    def number(name: str, least: int, most: int) -> int | None:
        if (text := given(name)) is None:
            return None
        if not str(text).isdecimal() or not least <= int(text) <= most:
            raise pytest.UsageError(f"{FLAGS[name][0]} must be a whole number from {least} to {most}, not {text!r}.")
        return int(text)

    if (tier := given("tier") or "quick") not in TIERS:
        raise pytest.UsageError(unknown("tier", tier, TIERS))
    if given("scheduler") and config.getoption("dist", "no") != "no":
        raise pytest.UsageError("--harness-scheduler spreads the trials itself, so it cannot be used with xdist's -n.")
    return Options(
        policy=path("policy"),
        contract=path("contract", may_be_a_name=True),
        robot=path("robot", may_be_a_name=True),
        engines=tuple(dict.fromkeys(given("engines") or DEFAULT_ENGINES)),
        tier="release" if tier == "release" else "quick",
        trials=number("trials", 1, MAX_TRIALS),
        seed=number("seed", 0, 2**63) or 0,
        jobs=number("jobs", 1, MAX_JOBS),
        report=path("report"),
        baseline=path("baseline"),
        settings=path("settings"),
        rig=_read_rig(config, path("rig")),
        arm=config.getoption("harness_arm"),
        scheduler=given("scheduler") or None,
    )


def _read_rig(config: pytest.Config, path: Path | None) -> Rig | None:
    if path is None:
        if config.getoption("harness_arm"):
            raise pytest.UsageError("--harness-arm needs --rig FILE.")
        return None
    if config.getoption("dist", "no") != "no":
        raise pytest.UsageError("a rig runs one trial at a time, so --rig cannot be used with xdist's -n.")
    from harness.hardware.rigfile import read_rig

    try:
        return read_rig(path)
    except SetupError as error:
        raise pytest.UsageError(str(error)) from None
