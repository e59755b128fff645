"""What an engine is, what it can do, and how it fares in the checks."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal

from harness.engines import ENGINES, Engine
from harness.engines.conformance.bench import CHECKS, MODEL_CHECKS, Agreement, specimen
from harness.errors import SetupError
from harness.robot import Robot


@dataclass(frozen=True)
class Finding:
    """The result of one check. Where the unit is %, error and tolerance are fractions."""

    error: float
    tolerance: float
    unit: str
    outcome: Literal["pass", "declared", "fail"]


@dataclass(frozen=True)
class Survey:
    name: str
    version: str | None
    """None if the engine is not installed."""
    install: str
    has_restitution: bool
    most_links: int | None
    features: list[str]
    cannot_hold: str | None = None
    not_honoured: list[str] = field(default_factory=list)
    checks: dict[str, Finding] = field(default_factory=dict)


def survey(name: str, robot: Robot | None = None, whole_suite: bool = False) -> Survey:
    """Describe an engine. Given a robot, check its model of it; the whole suite has a robot of its own."""
    engine = ENGINES.installed_or_not(name)
    most_links = None if math.isinf(engine.most_links) else int(engine.most_links)
    found = Survey(name, _version(engine), engine.install, engine.has_restitution, most_links, sorted(engine.features))
    robot = robot or (specimen("crawler") if whole_suite else None)
    if found.version is None or robot is None:
        return found
    if reason := engine.cannot_hold(robot):
        return replace(found, cannot_hold=reason)
    agreements = {name: check(engine, robot) for name, check in MODEL_CHECKS.items()}
    agreements |= {name: check(engine) for name, check in CHECKS.items() if whole_suite}
    checks = {name: _judge(agreement, name in engine.known_failures) for name, agreement in agreements.items()}
    return replace(found, not_honoured=engine.not_honoured(robot), checks=checks)


def _version(engine: type[Engine]) -> str | None:
    try:
        return engine.version()
    except SetupError:
        return None


def _judge(agreement: Agreement, is_declared: bool) -> Finding:
    failure: Literal["declared", "fail"] = "declared" if is_declared else "fail"
    return Finding(agreement.error, agreement.tolerance, agreement.unit, "pass" if agreement else failure)
