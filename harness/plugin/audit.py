"""Audit a pytest suite: run it once as it is, and then in this process for each fault."""

import io
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import wait
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from harness.analysis.audit import Audit, Planted, plant_each
from harness.analysis.audit.auditor import FAILED
from harness.analysis.faults import faults
from harness.errors import HarnessError, SetupError, unknown
from harness.execution.choice import executor_for
from harness.execution.executor import Executor, Job, Result
from harness.plugin.fixtures import GATE
from harness.plugin.gate import Gate
from harness.plugin.options import read_options
from harness.results import Run, RunFolder
from harness.results.record import TestRecord
from harness.results.settings import Settings, find_settings
from harness.rollout import Subject


def audit(
    subject: Subject,
    arguments: Sequence[str],
    folder: RunFolder,
    *,
    kinds: Collection[str] = (),
    with_baseline: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
    on_fault: Callable[[Planted], None] = lambda _: None,
) -> Audit:
    """`arguments` are pytest's, and name the subject. The run with no fault is saved in `folder`."""
    planted = faults(subject)
    for kind in set(kinds) - (known := dict.fromkeys(fault.kind for fault in planted)).keys():
        raise SetupError(unknown("kind of fault for this policy", kind, known))
    arguments = [*arguments, "--harness-baseline=", "--maxfail=0", "--tb=no", "-o", "addopts=", "-pno:cacheprovider"]
    arguments.append("--rig=")  # a planted fault never reaches a robot
    clean = _Clean()
    workers = f"--harness-jobs={jobs}" if jobs else "-q", f"--harness-scheduler={scheduler or ''}"
    _run_pytest([*arguments, f"--harness-report={folder.path}", *workers], clean)
    run, results = folder.read(), []
    with executor_for(jobs, scheduler) as executor:

        def suite(mutant: Subject, tests: Sequence[str], is_caught: Callable[[TestRecord], bool]) -> None:
            with (
                TemporaryDirectory(prefix="harness-audit-", ignore_cleanup_errors=True) as scratch,
                _Lease(executor) as lease,
            ):
                baseline = run if with_baseline else None
                plugin = _Mutant(mutant, clean.settings, RunFolder(Path(scratch)), lease, baseline, tests, is_caught)
                _run_pytest(arguments, plugin)
            if plugin.gate.bad_setup:
                raise SetupError(plugin.gate.bad_setup)

        chosen = [fault for fault in planted if not kinds or fault.kind in kinds]
        for result in plant_each(subject, chosen, suite, run, clean.settings.margins if with_baseline else None):
            results.append(result)
            on_fault(result)
    left_out = tuple(test.label for test in run.tests if test.outcome in FAILED)
    return Audit(faults=tuple(results), with_baseline=with_baseline, left_out=left_out)


def _run_pytest(arguments: Sequence[str], plugin: _Clean | _Mutant) -> None:
    with redirect_stdout(output := io.StringIO()), redirect_stderr(errors := io.StringIO()):
        code = pytest.main(list(arguments), [plugin])
    if code == pytest.ExitCode.INTERRUPTED:
        raise KeyboardInterrupt
    if code not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        problem = errors.getvalue().strip().removeprefix("ERROR: ") or output.getvalue().strip()[-2000:]
        if isinstance(plugin, _Clean):
            raise SetupError(problem)
        if code != pytest.ExitCode.NO_TESTS_COLLECTED or not plugin.gate.bad_setup:
            raise HarnessError(f"the suite broke down: {problem}")  # which is no catch


class _Clean:
    """Learns the project's settings from the run with no fault."""

    settings: Settings

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self.settings = find_settings(read_options(session.config).settings, session.config.rootpath)


class _Mutant:
    """Gates a subject that exists only in memory, writes no report, and stops at the first catch."""

    def __init__(
        self,
        subject: Subject,
        settings: Settings,
        folder: RunFolder,
        executor: Executor,
        baseline: Run | None,
        tests: Sequence[str],
        is_caught: Callable[[TestRecord], bool],
    ) -> None:
        folder.prepare()
        self._gated = subject, settings, folder, executor, baseline
        self._tests, self._is_caught = tests, is_caught

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        self.gate = config.stash[GATE] = Gate(config, read_options(config), *self._gated)
        config.pluginmanager.register(self.gate)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, session: pytest.Session, items: list[pytest.Item]) -> None:
        """Timed tests are left out: they would fail by chance."""
        untimed = {item.nodeid: item for item in items if "latency" not in getattr(item, "fixturenames", ())}
        items[:], self._session = [untimed[test] for test in self._tests if test in untimed], session

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if (sent := getattr(report, "harness", None)) and self._is_caught(TestRecord.model_validate_json(sent)):
            self._session.shouldfail = "the fault was caught"


class _Lease(Executor):
    """One fault's use of the executor. Jobs start only just before they are needed, so a catch wastes few."""

    def __init__(self, executor: Executor) -> None:
        self._executor, self.workers = executor, executor.workers
        self._waiting: dict[Result, Job] = {}
        self._started: list[Result] = []

    def submit(self, job: Job, result: Result, urgent: bool = False) -> None:
        self._waiting[result] = job

    def attend(self, result: Result) -> None:
        idle = self.workers - 1 - sum(not started.done() for started in self._started if started is not result)
        for wanted in [result, *[other for other in self._waiting if other is not result][: max(idle, 0)]]:
            if job := self._waiting.pop(wanted, None):
                self._executor.submit(job, wanted)
                self._started.append(wanted)
        self._executor.attend(result)

    def close(self) -> None:
        wait(self._started)
