"""A run's tests, grouped as a reader meets them: by file, then by test with its engines together."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePath

from harness.results import Run
from harness.results.record import MeasurementRecord, TestRecord
from harness.results.statistics import success_interval

WORST_FIRST = ("error", "fail", "inconclusive", "warn", "waived", "pass", "measured", "not run")
BLOCKING = WORST_FIRST[:3]


@dataclass(frozen=True)
class Successes:
    count: int
    total: int

    @property
    def interval(self) -> tuple[float, float]:
        return success_interval(self.count, self.total)

    @property
    def interval_text(self) -> str:
        low, high = self.interval
        return f"{100 * low:.0f}-{high:.0%}"

    def __str__(self) -> str:
        return f"{self.count} of {self.total}"


@dataclass(frozen=True)
class Group:
    """Some tests that are shown as one line."""

    name: str
    anchor: str
    records: tuple[TestRecord, ...]

    @property
    def outcome(self) -> str:
        return worst(record.outcome for record in self.records)

    @property
    def has_misses(self) -> bool:
        return any(misses(record) for record in self.records)

    def outcome_in(self, engine: str) -> str:
        return worst(record.outcome for record in self.records if engine in record.engines)

    def successes(self, engine: str | None = None) -> Successes | None:
        """A trial that several tests share counts once, and must satisfy them all."""
        names = {trial.name for record in self.records for trial in record.trials if engine in (None, trial.engine)}
        missed = {name for record in self.records for name in misses(record)}
        return Successes(len(names - missed), len(names)) if names else None


@dataclass(frozen=True)
class Line:
    """One measurement of a test, in each engine or pair of engines that took it."""

    first: MeasurementRecord
    by_column: dict[str, MeasurementRecord]


@dataclass(frozen=True)
class Entry(Group):
    """One test, in all of its engines."""

    @property
    def heading(self) -> str:
        return in_words(self.name)

    @property
    def columns(self) -> list[str]:
        return [column(record) for record in self.records if record.measurements]

    @property
    def lines(self) -> list[Line]:
        lines: dict[object, Line] = {}
        for record in self.records:
            for m in record.measurements:
                asked = m.check and (m.check.relation, m.check.fail_at, m.check.warn_at)
                line = lines.setdefault((m.metric, m.statistic, m.case, asked), Line(m, {}))
                line.by_column[column(record)] = m
        return list(lines.values())


@dataclass(frozen=True)
class Topic(Group):
    """One file of the suite."""

    entries: tuple[Entry, ...]

    @property
    def heading(self) -> str:
        return in_words(PurePath(self.name).stem)


def outline(run: Run) -> list[Topic]:
    by_name: dict[str, list[TestRecord]] = defaultdict(list)
    for record in run.tests:
        by_name[record.name].append(record)
    by_file: dict[str, list[Entry]] = defaultdict(list)
    for number, (name, records) in enumerate(by_name.items()):
        by_file[name.partition("::")[0]].append(Entry(name, f"test-{number}", tuple(records)))
    return [
        Topic(file, f"file-{number}", tuple(record for e in entries for record in e.records), tuple(entries))
        for number, (file, entries) in enumerate(by_file.items())
    ]


def misses(record: TestRecord) -> set[str]:
    """The trials that ended early, or of which something that the test counts as success is not true."""
    missed = {trial.name for trial in record.trials if trial.ended_early}
    for m in record.measurements:
        if m.statistic == "rate" and (m.check.relation.startswith(">") if m.check else m.better == "higher"):
            missed |= {name for name, value in zip(m.trials, m.values, strict=False) if value != 1}
    return missed


def worst(outcomes: Iterable[str]) -> str:
    return min(outcomes, key=WORST_FIRST.index, default="not run")


def column(record: TestRecord) -> str:
    return " against ".join(record.engines)


def in_words(name: str) -> str:
    words = name.split("::", 1)[-1].removeprefix("test_").replace("_", " ")
    return words[:1].upper() + words[1:]
