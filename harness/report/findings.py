"""Why the verdict is what it is, and what it leaves out."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from harness.report.outline import BLOCKING, WORST_FIRST, Entry, Topic, in_words
from harness.results import Run
from harness.results.checks import describe
from harness.results.record import Change, Comparison, MeasurementRecord, TestRecord
from harness.results.wording import quantity


@dataclass(frozen=True)
class Finding:
    """Something that the reader must know: about one test in one engine, or about the run."""

    outcome: str
    text: str
    heading: str = ""
    anchor: str = ""
    """Where the page says more."""
    record: TestRecord | None = None
    measurements: tuple[MeasurementRecord, ...] = ()
    """Those with this outcome. The text describes the first."""


def findings(run: Run, topics: Sequence[Topic]) -> list[Finding]:
    """Worst first. They cover every one of the run's reasons."""
    found = [
        finding
        for topic in topics
        for entry in topic.entries
        for record in entry.records
        for finding in _of_test(entry, record)
    ]
    of_tests = tuple(f"{test.label}: " for test in run.tests if test.outcome in BLOCKING)
    compared = run.comparison.reasons if run.comparison else ()
    general = [Finding("error", why) for why in run.reasons if not why.startswith(of_tests) and why not in compared]
    general += [_of_comparison(run.comparison)] if run.comparison and compared else []
    return sorted([*general, *found], key=_urgency)


def _urgency(finding: Finding) -> tuple[int, float]:
    """Missed success rates lead, the lowest first: once it falls, most other failures follow from that."""
    first = finding.measurements[0] if finding.measurements else None
    return WORST_FIRST.index(
        finding.outcome
    ), first.value if first and first.interval else 1.0 if finding.record else -1.0


def changes(comparison: Comparison, finding: str) -> list[Change]:
    """Those with one finding, the furthest past their margins first."""
    found = [change for change in comparison.changes if change.finding == finding]
    return sorted(found, key=lambda change: -abs(change.after - change.before) / max(change.margin, 1e-9))


def _of_comparison(comparison: Comparison) -> Finding:
    if not (worse := changes(comparison, "worse")):
        return Finding(comparison.verdict, comparison.reasons[0], "Not shown to match the baseline", "baseline")
    most = worse[0]
    text = f"{most.metric} is {quantity(most.after, most.unit)}, and was {quantity(most.before, most.unit)}, in "
    text += f"“{in_words(most.test)}” ({most.engine})" + f"; and {len(worse) - 1} more" * (len(worse) > 1)
    return Finding("fail", text, "Worse than the baseline", "baseline")


def _of_test(entry: Entry, record: TestRecord) -> list[Finding]:
    found = []
    for outcome in (*BLOCKING, "warn", "waived"):
        if missed := tuple(m for m in record.measurements if m.check and m.check.outcome == outcome):
            missed = tuple(sorted(missed, key=lambda m: m.statistic != "rate"))
            found.append(Finding(outcome, describe(missed[0]), entry.heading, entry.anchor, record, missed))
        elif outcome == record.outcome:
            found.append(Finding(outcome, record.message.partition("\n")[0], entry.heading, entry.anchor, record))
    return found


def tally(run: Run) -> str:
    """Such as `2 failed, 3 warned, 50 passed`."""
    words = {"error": "in error", "fail": "failed", "warn": "warned", "pass": "passed", "measured": "only measured"}
    counts = Counter(str(test.outcome) for test in run.tests)
    return ", ".join(f"{counts[name]} {words.get(name, name)}" for name in WORST_FIRST if counts[name]) or "none"


@dataclass(frozen=True)
class Gaps:
    """Tests that add nothing to the verdict, or less than they could, by the reason."""

    not_run: dict[str, list[tuple[Entry, TestRecord]]]
    not_gated: dict[str, list[tuple[Entry, TestRecord]]]
    left_to_release: dict[str, list[tuple[Entry, TestRecord]]]
    """By engine."""
    overridden: list[MeasurementRecord]
    """One for each limit that the settings file changes."""


def gaps(topics: Sequence[Topic]) -> Gaps:
    found = Gaps(defaultdict(list), defaultdict(list), defaultdict(list), [])
    overridden: dict[str | None, MeasurementRecord] = {}
    for entry, record in ((e, record) for topic in topics for e in topic.entries for record in e.records):
        checks = [m.check for m in record.measurements if m.check]
        overridden |= {m.check.limit: m for m in record.measurements if m.check and m.check.overridden}
        if record.outcome == "not run":
            found.not_run[record.message].append((entry, record))
            continue
        for why in dict.fromkeys(check.why for check in checks if check.fail_at is None and check.warn_at is None):
            found.not_gated[why].append((entry, record))
        for engine in record.left_to_release:
            found.left_to_release[engine].append((entry, record))
    found.overridden.extend(overridden.values())
    return found
