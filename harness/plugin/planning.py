"""Which trials each collected test needs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pytest

from harness.engines import ENGINES
from harness.errors import NotApplicable, SetupError
from harness.execution.runner import Request
from harness.files import naming
from harness.plugin.options import Options
from harness.results import Envelope, RunFolder
from harness.results.record import ScenarioRecord
from harness.scenario import Scenario
from harness.suite.declaration import Declaration

if TYPE_CHECKING:
    from harness.plugin.rig import RigSide


@dataclass(frozen=True)
class Plan:
    """One test's scenarios and trials, or why it is not run."""

    engines: tuple[str, ...] = ()
    cases: dict[str, Scenario] = field(default_factory=dict)
    requests: tuple[tuple[str, Request], ...] = ()
    """Each with its case."""
    has_full_count: bool = True
    not_run: str | None = None

    @property
    def scenarios(self) -> dict[str, ScenarioRecord]:
        return {name: ScenarioRecord(digest=s.digest, description=s.describe()) for name, s in self.cases.items()}


class Planner:
    """A scenario's traces are named after the first test that declares it, so each trial has one file."""

    def __init__(self, options: Options, envelope: Envelope, folder: RunFolder, rig: RigSide | None) -> None:
        self._options, self._envelope, self._folder, self._rig = options, envelope, folder, rig
        self._labels: dict[str, str] = {}

    def plan(self, item: pytest.Item) -> Plan:
        engines: tuple[str, ...] = getattr(getattr(item, "callspec", None), "params", {}).get("harness_engines", ())
        try:
            if self._options.tier == "quick" and item.get_closest_marker("release_only"):
                raise NotApplicable("it is in the release tier only")
            if item.get_closest_marker("rig") and not self._rig:
                raise NotApplicable("it needs --rig")
            with naming(item.nodeid):
                return self._plan(item, engines) if isinstance(item, pytest.Function) and engines else Plan()
        except NotApplicable as reason:
            return Plan(engines, not_run=str(reason))

    def _plan(self, item: pytest.Function, engines: tuple[str, ...]) -> Plan:
        declaration: Declaration | None = getattr(item.function, "harness_scenario", None)
        if declaration is None and "recordings" in item.fixturenames:
            return Plan(engines)
        if declaration is None:
            raise SetupError("it asks for trials but has no @scenario.")
        cases = declaration.cases(self._envelope)
        if "pair" in item.fixturenames and len(engines) < 2:
            raise NotApplicable("it needs two engines")
        full = declaration.full_count(self._options.tier, in_first_engine=engines == self._options.engines[:1])
        count = self._options.trials or full
        for engine in engines:
            if self._rig and engine == self._rig.rig.name:
                self._rig.check(item, list(cases.values()))
                full = self._rig.rig.trials
                count = min(self._options.trials or full, full)
            else:
                self.check_engine(engine, list(cases.values()))
        count = declaration.per_case(count, len(cases))
        name = item.originalname.removeprefix("test_")
        requests = [
            (case, request)
            for engine in engines
            for case, scenario in cases.items()
            for request in self.requests(scenario, engine, count, f"{name} {case}")
        ]
        return Plan(engines, cases, tuple(requests), has_full_count=count >= declaration.per_case(full, len(cases)))

    def check_engine(self, name: str, scenarios: Sequence[Scenario]) -> None:
        engine = ENGINES[name]
        if reason := engine.cannot_hold(self._envelope.subject.robot):
            raise NotApplicable(f"{name}: {reason}")
        if not engine.has_restitution and all(s.variations.stated().keys() == {"restitution"} for s in scenarios):
            raise NotApplicable(f"{name} has no restitution coefficient")

    def requests(self, scenario: Scenario, engine: str, count: int, label: str) -> list[Request]:
        if scenario.digest not in self._labels:
            label = re.sub(r"[^a-z0-9.+-]+", "_", label.lower()).strip("_.-")[:100]
            is_taken = not label or label in self._labels.values()
            self._labels[scenario.digest] = f"{label}_{scenario.digest}" if is_taken else label
        stem = f"{self._labels[scenario.digest]}-{engine}"
        trials = scenario.trials(count, self._options.seed)
        return [Request(engine, trial, self._folder.trace_path(f"{stem}-{trial.index}")) for trial in trials]
