"""The rig's part in a run: its trials come last, one at a time, and only as their tests need them."""

from collections.abc import Sequence

import pytest

from harness.errors import NotApplicable, SetupError
from harness.execution.rig import Driver, ProgramBench, Rig, brief_of, cannot_run, open_rig
from harness.execution.runner import Request
from harness.results import Run
from harness.rollout import Subject
from harness.scenario import Scenario


class RigSide:
    def __init__(self, subject: Subject, rig: Rig, armed: bool) -> None:
        """Everything that can be checked before the simulations is, so that bad set-up shows at once."""
        self.rig, self._subject, self._armed = rig, subject, armed
        self._opened: Driver | ProgramBench | None = None
        self._refusal: SetupError | None = None
        self._has_failed_in_simulation = False
        brief_of(subject, rig)
        if not rig.simulator and not rig.program:
            with Driver(subject, rig) as listener:
                listener.check(to_arm=armed)

    @property
    def only_listens(self) -> bool:
        return not self._armed and not self.rig.program

    @property
    def errors(self) -> list[str]:
        return [f"the rig was stopped. {self._opened.fault}"] if self._opened and self._opened.fault else []

    def described_in(self, run: Run) -> Run:
        rig = self.rig
        what = "a deploy program drives the simulator" if rig.program else "listening" if self.only_listens else "armed"
        provenance = run.provenance.model_copy(
            update={"versions": run.provenance.versions | {rig.name: f"({rig.protocol}, {what})"}}
        )
        return run.model_copy(update={"engines": (*run.engines, rig.name), "provenance": provenance})

    def check(self, item: pytest.Item, scenarios: Sequence[Scenario]) -> None:
        """Raise `NotApplicable` unless the rig can run this test."""
        if self.only_listens and not item.get_closest_marker("listens"):
            raise NotApplicable("the rig is not armed; --harness-arm lets the policy drive it")
        for scenario in scenarios:
            if reason := cannot_run(self.rig, scenario):
                raise NotApplicable(reason)

    def run(self, requests: Sequence[Request]) -> None:
        for request in requests:
            if not request.path.exists():
                self._open().run(request.trial, request.path)

    def _open(self) -> Driver | ProgramBench:
        """Once only: a refusal stands for the rest of the run."""
        if self._opened is None and self._refusal is None:
            if self._armed and self.rig.kind == "hardware" and self._has_failed_in_simulation:
                raise NotApplicable("a policy that failed in simulation is not put on the robot")
            try:
                self._opened = open_rig(self._subject, self.rig, self._armed)
            except SetupError as refusal:
                self._refusal = refusal
        if self._opened is None:
            raise SetupError(str(self._refusal))
        return self._opened

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._has_failed_in_simulation |= report.failed

    def close(self) -> None:
        if self._opened:
            self._opened.close()
