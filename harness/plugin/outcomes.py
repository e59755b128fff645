"""Between a test's checks and pytest's idea of its outcome."""

from inspect import getdoc
from typing import get_args

import pytest

from harness.engines import ENGINES
from harness.plugin.planning import Plan
from harness.results import Ledger, RunFolder
from harness.results.checks import blocking, describe
from harness.results.record import MeasurementRecord, Outcome, TestRecord
from harness.results.wording import replay_command

MOST_EXPLAINED = 4


def failure_text(ledger: Ledger, folder: RunFolder) -> str:
    lines, on_a_rig = [], {name for name, trial in ledger.trials.items() if trial.engine not in ENGINES.names()}
    for number, measurement in enumerate(blocking(ledger.measurements)):
        lines.append(describe(measurement))
        if (check := measurement.check) and number < MOST_EXPLAINED:
            lines += [f"  {line}" for line in check.evidence]
            if check.replay and check.replay not in on_a_rig:
                lines.append(f"  {replay_command(folder.traces / check.replay)}")
    reasons = {m.check.limit: m.check.why for m in blocking(ledger.measurements) if m.check and m.check.limit}
    return "\n".join([*lines, *(f"limit {name}: {why}" for name, why in reasons.items())])


def name_without_engines(item: pytest.Item, plan: Plan) -> str:
    name, _, parameters = item.nodeid.partition("::")[2].partition("[")
    others = parameters.removesuffix("]").replace("-".join(plan.engines), "", 1).strip("-")
    return f"{item.path.name}::{name}" + (f"[{others}]" if others else "")


def make_record(
    item: pytest.Item,
    call: pytest.CallInfo[None],
    report: pytest.TestReport,
    plan: Plan,
    ledger: Ledger,
    left_to_release: tuple[str, ...],
) -> TestRecord:
    measurements = [_advisory(m) if report.passed else m for m in ledger.measurements]
    outcomes = [m.check.outcome for m in measurements if m.check]
    worst = max(outcomes, key=get_args(Outcome).index, default="pass")
    message = str(call.excinfo.value) if call.excinfo else ""
    outcome: str = worst
    if report.skipped:
        outcome = "not run"
        message = f"expected to fail: {message}" if hasattr(report, "wasxfail") else message
    elif report.failed and call.when == "call" and _is_a_failed_check(call):
        outcome = "inconclusive" if worst == "inconclusive" else "fail"
    elif report.failed:
        outcome = "error"
        message = call.excinfo.exconly() if call.excinfo and call.when == "call" else message or report.longreprtext
    return TestRecord.model_validate(
        {
            "id": item.nodeid,
            "name": name_without_engines(item, plan),
            "title": (getdoc(getattr(item, "function", None)) or "").partition("\n")[0]
            if hasattr(item, "function")
            else "",
            "engines": plan.engines,
            "outcome": outcome,
            "message": message,
            "left_to_release": left_to_release,
            "scenarios": plan.scenarios,
            "trials": list(ledger.trials.values()),
            "measurements": measurements,
        }
    )


def _is_a_failed_check(call: pytest.CallInfo[None]) -> bool:
    return call.excinfo is not None and call.excinfo.errisinstance((AssertionError, pytest.fail.Exception))


def _advisory(measurement: MeasurementRecord) -> MeasurementRecord:
    """A check that was missed in a test that passed was never asserted. It stays visible, as a warning."""
    if not measurement.check or not blocking([measurement]):
        return measurement
    return measurement.model_copy(update={"check": measurement.check.model_copy(update={"outcome": "warn"})})
