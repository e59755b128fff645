"""The side of the plugin that simulates: it plans at collection, and gives each test its trials."""

import json
from collections.abc import Generator, Iterable
from functools import partial
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING
from zlib import crc32

import pytest

from harness.analysis.latency import Latency, measure_latency
from harness.errors import NotApplicable, SetupError, SimulationError
from harness.execution.executor import Executor
from harness.execution.runner import Request, Runner
from harness.files import naming
from harness.plugin import ordering, selection
from harness.plugin.options import Options
from harness.plugin.outcomes import failure_text, make_record, name_without_engines
from harness.plugin.planning import Plan, Planner
from harness.plugin.progress import Progress
from harness.results import Envelope, Ledger, Measurement, Run, RunFolder, Trials
from harness.results.baseline import check_scenarios
from harness.results.checks import blocking
from harness.results.settings import Settings
from harness.results.trials import Entry
from harness.rollout import Subject
from harness.scenario import Scenario
from harness.trace import NotMeasured

if TYPE_CHECKING:  # the searches load when a test asks for one
    from hypothesis.strategies import SearchStrategy

    from harness.analysis.falsification import Falsification
    from harness.analysis.navigation import Navigation
    from harness.analysis.transfer import Recordings
    from harness.plugin.rig import RigSide

FOR_THE_REPORT = ("scipy.special", "harness.report.page")


class Gate:
    def __init__(
        self,
        config: pytest.Config,
        options: Options,
        subject: Subject,
        settings: Settings,
        folder: RunFolder,
        executor: Executor,
        baseline: Run | None,
        rig: RigSide | None = None,
    ) -> None:
        self.subject, self.envelope = subject, Envelope(subject, settings.recordings)
        self.rig = rig
        self.partial_because = ["the rig was not armed"] if rig and rig.only_listens else []
        self.bad_setup: str | None = None
        self._config, self._options, self._settings, self._baseline = config, options, settings, baseline
        self._folder, self._executor, self._runner = folder, executor, Runner(subject, executor)
        self._planner, self._progress = Planner(options, self.envelope, folder, rig), Progress(config, self._runner)
        self._is_worker = hasattr(config, "workerinput")
        self._files: set[Path] = set()
        self._plans: dict[pytest.Item, Plan] = {}
        self._ledger = Ledger()

    def declared_trials(self, item: pytest.Item, engine: str) -> Trials:
        return self._trials([(case, r) for case, r in self._plans[item].requests if r.engine == engine])

    def run(self, scenario: Scenario, engine: str | None = None, trials: int = 1) -> Trials:
        engine = engine or self._options.engines[0]
        self._planner.check_engine(engine, [scenario])
        return self._trials([("", r) for r in self._planner.requests(scenario, engine, trials, scenario.digest)])

    def margin(self, axis: str, engine: str | None = None) -> Measurement:
        from harness.analysis.margins import Margins, as_measurement, find_margins

        engine = engine or self._options.engines[0]
        self._planner.check_engine(engine, [self.envelope.usual()])
        (found,) = find_margins(self.subject, engine, [axis], seed=self._options.seed, executor=self._executor)
        for part, name in Margins(margins=(found,)).parts():
            part.attach(self._folder, name)
        return as_measurement(found, self._ledger)

    def falsify(self, strategy: SearchStrategy[Scenario] | None = None, engine: str | None = None) -> Falsification:
        from harness.analysis.falsification import falsify

        engine = engine or self._options.engines[0]
        self._planner.check_engine(engine, [self.envelope.usual()])
        found = falsify(self.subject, engine, strategy, seed=self._options.seed, executor=self._executor)
        found.attach(self._folder, f"{engine}-{crc32(self._ledger.test_names[0].encode()):08x}")
        return found

    def navigation(self, trials: Trials) -> Navigation:
        from harness.analysis.navigation import tabulate

        table = tabulate(self.subject, trials, self._executor)
        table.attach(
            self._folder, f"{crc32(' '.join(name for cell in table.cells for name in cell.trials).encode()):08x}"
        )
        return table

    def latency(self) -> Latency:
        trace = self.run(self.envelope.usual())[0]
        self._ledger.trials.clear()  # it only supplies realistic states
        return measure_latency(self.subject, trace, self._ledger)

    def recordings(self, engine: str) -> Recordings:
        from harness.analysis.transfer import Recordings

        return Recordings(self.envelope, engine, self._ledger, self._folder)

    def _trials(self, requests: list[tuple[str, Request]]) -> Trials:
        self._runner.finish(self._simulated(requests))
        if self.rig:
            self.rig.run([request for _, request in requests if request.engine == self.rig.rig.name])
        entries = [Entry.of(r.path.stem, case, partial(self._runner.trace, r.path)) for case, r in requests]
        return Trials(entries, self._ledger)

    def _simulated(self, requests: Iterable[tuple[str, Request]]) -> list[Request]:
        return [request for _, request in requests if not self.rig or request.engine != self.rig.rig.name]

    def _is_on_rig(self, item: pytest.Item) -> bool:
        return bool(self.rig and item in self._plans and self.rig.rig.name in self._plans[item].engines)

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        self._files.add(collector.path)

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        collected = list(items)
        self.partial_because += selection.left_out(self._config, self._files, collected)
        try:
            self._plan(collected)
        except SetupError as error:
            self.bad_setup = str(error)
            items.clear()
        yield
        if self._config.option.maxfail and not self._config.getoption("stepwise", False):
            items[:] = ordering.cheapest_first(items, self._plans, self.subject)
        items.sort(key=lambda item: (self._is_on_rig(item), _is_timed(item)))
        if len(items) < len(collected):
            self.partial_because.append(f"{len(collected) - len(items)} of {len(collected)} tests were deselected")
        if not self.bad_setup and not all(self._plans[item].has_full_count for item in items):
            self.partial_because.append(f"trials were cut to {self._options.trials}, below the tier's number")

    def _plan(self, items: list[pytest.Item]) -> None:
        self._plans = {item: self._planner.plan(item) for item in items}
        if items and not self.partial_because:
            with naming("the settings file"):
                selection.check_settings(self._settings, items)
        for item, plan in self._plans.items() if self._baseline else ():
            check_scenarios(self._baseline, name_without_engines(item, plan), plan.scenarios)  # type: ignore[arg-type]

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        if not self._is_worker and not session.testsfailed:  # a worker does not know which tests it will get
            wanted = [item for item in session.items if not item.get_closest_marker("skip")]
            needs = list(filter(None, (self._simulated(self._plans[item].requests) for item in wanted)))
            if needs and self._config.option.maxfail:  # all workers begin on the test that may end the run
                self._runner.start(needs[0])
            self._runner.start(chain.from_iterable(needs))
            for module in FOR_THE_REPORT:  # while the workers begin, rather than alone at the end
                import_module(module)
        try:
            return (yield)
        finally:
            self._executor.close()
            if self.rig:
                self.rig.close()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        plan, name = self._plans[item], getattr(item, "originalname", item.name)
        names = (name, *(f"{name}[{engine}]" for engine in (*plan.engines, "-".join(plan.engines))))
        is_on_rig = self._is_on_rig(item)  # its few trials can show no confidence, and need the cores to themselves
        self._ledger = Ledger(self._settings, self._options.tier, plan.has_full_count and not is_on_rig, names)
        if not self._is_worker:
            self._progress.wait(None if _is_timed(item) or is_on_rig else [request for _, request in plan.requests])
        return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None]:
        if reason := self._plans[item].not_run:
            item.add_marker(pytest.mark.skip(reason=reason))
        yield from self._explained()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None]:
        yield from self._explained()

    def _explained(self) -> Generator[None]:
        """Turn our exceptions into pytest's outcomes, with the evidence in place of a traceback."""
        try:
            yield
        except (NotApplicable, NotMeasured) as reason:
            if blocking(self._ledger.measurements):
                raise pytest.fail.Exception(failure_text(self._ledger, self._folder), pytrace=False) from None
            raise pytest.skip.Exception(str(reason), _use_item_location=True) from None
        except AssertionError:
            if not blocking(self._ledger.measurements):
                raise
            raise pytest.fail.Exception(failure_text(self._ledger, self._folder), pytrace=False) from None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if call.excinfo and isinstance(error := call.excinfo.value, SimulationError) and not _has_a_bug(error):
            report.longrepr = str(error)
        if call.excinfo and isinstance(call.excinfo.value, SetupError) and self._is_on_rig(item):
            report.longrepr = str(call.excinfo.value)
        if call.when == "call" or not report.passed:
            is_cut = self._options.tier == "quick" and item.get_closest_marker("extended")
            plan = self._plans[item]
            later = tuple(e for e in self._options.engines if e not in plan.engines) if is_cut and plan.cases else ()
            record = make_record(item, call, report, plan, self._ledger, later)
            vars(report)["harness"] = record.model_dump_json()  # text, since xdist cannot send NumPy's floats
            item.user_properties += [
                (" ".join(filter(None, (m.statistic, m.metric, m.case and f"[{m.case}]"))), f"{m.value:.6g}")
                for m in record.measurements
            ]
        return report

    def pytest_sessionfinish(self) -> None:
        if self._is_worker:
            vars(self._config)["workeroutput"]["harness"] = json.dumps([self.partial_because, self.bad_setup])


def _is_timed(item: pytest.Item) -> bool:
    return "latency" in getattr(item, "fixturenames", ())


def _has_a_bug(error: SimulationError) -> bool:
    """Whether a traceback would help: the cause is not one of our own errors."""
    return error.__cause__ is not None and not isinstance(error.__cause__, SimulationError | SetupError)
