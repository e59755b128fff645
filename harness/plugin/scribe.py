"""The side of the plugin that writes: it gathers the tests' records, reaches the verdict and saves the run."""

import json
import time
from collections.abc import Generator
from contextlib import ExitStack, suppress
from typing import Any

import pytest

from harness.contract import dump
from harness.errors import SetupError
from harness.execution.stopping import sigterm_interrupts
from harness.files import write_atomically
from harness.plugin import summary
from harness.plugin.fixtures import GATE
from harness.plugin.options import Options
from harness.results import Run, RunFolder, compare
from harness.results.record import Comparison, TestRecord
from harness.results.settings import Settings
from harness.results.verdict import conclude
from harness.rollout import Subject

BASELINE_TEST = "baseline::test_no_regression"
DRAFTS_SHARE = 0.002


class Scribe:
    def __init__(
        self,
        config: pytest.Config,
        options: Options,
        subject: Subject,
        settings: Settings,
        run: Run,
        folder: RunFolder,
        baseline: Run | None,
    ) -> None:
        self._config, self._options, self._subject, self._settings = config, options, subject, settings
        self._run, self._folder, self._baseline = run, folder, baseline
        self._records: dict[str, TestRecord] = {}
        self._order: dict[str, int] = {}
        self._errors: list[str] = []
        self._partial_because: list[str] = []
        self._bad_setup: str | None = None
        self._comparison: Comparison | None = None
        self._started, self._is_open = time.monotonic(), False
        self._held, self._room = ExitStack(), ExitStack()
        self._next_draft, self._unwritten = 0.0, ""

    def pytest_report_header(self) -> list[str]:
        return summary.header(self._run)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["harness_folder"] = str(self._folder.path)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self._order = {nodeid: index for index, nodeid in enumerate(ids)}

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if sent := getattr(node, "workeroutput", {}).get("harness"):
            self._partial_because, self._bad_setup = json.loads(sent)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._bad_setup = f"{report.nodeid} could not be collected"

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        if gate := self._config.stash.get(GATE, None):
            self._partial_because, self._bad_setup = gate.partial_because, self._bad_setup or gate.bad_setup
            self._order = {item.nodeid: index for index, item in enumerate(session.items)}
        try:
            if not self._bad_setup:
                self._open()
                result = yield
                self._compare(session)
        except SetupError as error:
            self._bad_setup = str(error)
        if self._bad_setup:
            raise pytest.UsageError(self._bad_setup)
        return result

    def _open(self) -> None:
        self._config.add_cleanup(self._held.close)
        self._held.enter_context(self._folder.claimed())
        self._folder.prepare(self._run)
        write_atomically(self._folder.robot, self._subject.robot.mjcf.encode())
        write_atomically(self._folder.contract, dump(self._subject.contract).encode())
        self._held.enter_context(self._room).enter_context(self._folder.room_kept())
        self._is_open = True
        self._held.enter_context(sigterm_interrupts())

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if sent := getattr(report, "harness", None):
            self._records[report.nodeid] = TestRecord.model_validate_json(sent)
            self._write_draft()
        elif report.failed and report.nodeid != BASELINE_TEST:
            self._errors.append(f"{report.nodeid}: {report.longreprtext.strip().splitlines()[-1]}")

    def _write_draft(self) -> None:
        """What a run that is killed outright leaves. It takes at most a set share of the time."""
        if (began := time.monotonic()) >= self._next_draft:
            with suppress(SetupError):  # the last write reports it
                self._folder.write(self._so_far())
            self._next_draft = began + (time.monotonic() - began) / DRAFTS_SHARE

    def _so_far(self) -> Run:
        tests = sorted(self._records.values(), key=lambda test: self._order.get(test.id, 0))
        return self._run.model_copy(update={"tests": tuple(tests), "seconds": time.monotonic() - self._started})

    def _compare(self, session: pytest.Session) -> None:
        """Report the comparison as one more test, so that JUnit and the exit code carry it."""
        if self._baseline is None or self._bad_setup or not any(test.trials for test in self._records.values()):
            return
        source = str(self._options.baseline)
        self._comparison = compare(self._baseline, self._so_far(), self._settings.margins, source=source)
        failure = "\n".join(self._comparison.reasons) or None
        session.testscollected += 1
        location = ("baseline", None, BASELINE_TEST)
        for when in ("setup", "call", "teardown"):
            text = failure if when == "call" else None
            report = pytest.TestReport(BASELINE_TEST, location, {}, "failed" if text else "passed", text, when)
            self._config.hook.pytest_runtest_logreport(report=report)

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if not self._is_open:
            return
        from harness.report import write_report

        errors, partial_because = [*self._errors, *filter(None, [self._bad_setup])], self._partial_because
        if (gate := self._config.stash.get(GATE, None)) and gate.rig:
            errors += gate.rig.errors
        if missing := len(self._order.keys() - self._records.keys()):
            partial_because = [*partial_because, f"{missing} of {len(self._order)} tests did not finish"]
        stopped_at_a_failure = session.shouldfail or (self._config.option.maxfail and session.testsfailed)
        if exitstatus == pytest.ExitCode.INTERRUPTED and not stopped_at_a_failure:
            errors.append("the run was interrupted")
        elif missing and not stopped_at_a_failure:
            errors.append(f"{missing} tests gave no result")
        run = self._so_far().model_copy(update={"partial_because": tuple(partial_because)})
        self._run = conclude(run, errors, self._comparison)
        if self._run.verdict != "pass" and (exitstatus == pytest.ExitCode.OK or stopped_at_a_failure):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        self._room.close()
        try:
            self._folder.write(self._run)
            if self._options.report is None:
                self._folder.mark_latest()
            write_report(self._folder.path)
        except SetupError as error:
            self._unwritten = str(error)
            session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._is_open:
            summary.write(terminalreporter, self._run, self._folder, self._unwritten)
