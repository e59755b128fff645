"""Which trials are plotted and replayed. Their number depends on the tests, never on the number of trials."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from harness.errors import SetupError
from harness.report.outline import BLOCKING, WORST_FIRST, Entry, Topic, misses
from harness.results import RunFolder
from harness.results.record import TestRecord, TrialRecord
from harness.trace import Trace

MOST_EXHIBITS = 64
MOST_OF_A_TEST = 3
OTHER_PATHS = 3

Key = tuple[str, int]
"""A scenario, as its trials are named, and a trial's index: the same draws in every engine."""


@dataclass(frozen=True, eq=False)
class Exhibit:
    """One trial, in every engine that ran it."""

    anchor: str
    entry: Entry
    """The test that it was chosen for. Others may share it."""
    trial: TrialRecord
    outcome: str
    traces: dict[str, Trace]
    """By engine, with the chosen trial first."""
    others: dict[str, list[Trace]]
    """A few more trials of the scenario, to show the spread."""

    @property
    def label(self) -> str:
        return ", ".join(filter(None, [self.entry.heading, self.trial.case, f"trial {self.trial.index}"]))


class Exhibits:
    """Failures come first, so they are the last to be cut by `MOST_EXHIBITS`."""

    def __init__(self, folder: RunFolder, topics: Sequence[Topic], asked_for: Sequence[str] = ()) -> None:
        """`asked_for` names trials that a section wants shown."""
        self._folder = folder
        self._trials: dict[Key, dict[str, TrialRecord]] = defaultdict(dict)
        self._keys: dict[str, Key] = {}
        self._chosen: dict[Key, Exhibit] = {}
        self._by_entry: dict[str, list[Exhibit]] = defaultdict(list)
        self.unreadable: set[str] = set()
        entries = sorted((e for topic in topics for e in topic.entries), key=lambda e: WORST_FIRST.index(e.outcome))
        for record in (record for entry in entries for record in entry.records):
            for trial in record.trials:
                key = trial.name.removesuffix(f"-{trial.engine}-{trial.index}"), trial.index
                self._keys[trial.name], self._trials[key][trial.engine] = key, trial
        wanted = [(e, record) for e in entries for record in e.records if record.trials and record.outcome != "not run"]
        shared = Counter(self._keys[record.trials[0].name] for _, record in wanted)
        usual = max(wanted, key=lambda pair: (shared[self._keys[pair[1].trials[0].name]], pair[0].name), default=None)
        for rank in range(MOST_OF_A_TEST):
            for entry, record in wanted:
                for trial in _telling(record)[rank : rank + 1] if record.outcome in BLOCKING else ():
                    self._show(entry, trial, record.outcome)
        self.typical = self._show(usual[0], usual[1].trials[0], "typical") if usual else None
        """The first trial of the scenario that most tests share: in the release suite, a steady walk."""
        by_name = {
            t.name: (e, t) for e, record in sorted(wanted, key=lambda p: len(p[1].trials)) for t in record.trials
        }
        for name in filter(by_name.__contains__, asked_for[: MOST_EXHIBITS // 2]):
            self._exhibit(*by_name[name], "asked for")
        for entry, record in wanted:
            if record.outcome == entry.outcome and record.outcome not in BLOCKING:
                self._show(entry, _telling(record)[0], record.outcome)

    @property
    def all(self) -> list[Exhibit]:
        return list(self._chosen.values())

    def of_entry(self, entry: Entry) -> list[Exhibit]:
        return self._by_entry[entry.name]

    def of_trial(self, name: str | None) -> Exhibit | None:
        return self._chosen.get(self._keys[name]) if name in self._keys else None

    def _show(self, entry: Entry, trial: TrialRecord, outcome: str) -> Exhibit | None:
        if (exhibit := self._exhibit(entry, trial, outcome)) and exhibit not in self._by_entry[entry.name]:
            self._by_entry[entry.name].append(exhibit)
        return exhibit

    def _exhibit(self, entry: Entry, trial: TrialRecord, outcome: str) -> Exhibit | None:
        scenario, index = key = self._keys[trial.name]
        if key not in self._chosen and len(self._chosen) < MOST_EXHIBITS:
            traces = self._read({trial.engine: trial} | self._trials[key])
            others = defaultdict(list)
            for other in [i for i in range(OTHER_PATHS + 1) if i != index][:OTHER_PATHS]:
                for engine, trace in self._read(self._trials[scenario, other]).items():
                    others[engine].append(trace)
            if traces:
                self._chosen[key] = Exhibit(f"trial-{len(self._chosen)}", entry, trial, outcome, traces, others)
        return self._chosen.get(key)

    def _read(self, trials: dict[str, TrialRecord]) -> dict[str, Trace]:
        traces = {}
        for engine, trial in trials.items():
            try:
                traces[engine] = self._folder.trace(trial.name)
            except SetupError:  # a baseline is often kept without its traces
                self.unreadable.add(trial.name)
        return traces


def _telling(record: TestRecord) -> list[TrialRecord]:
    """The trials behind the test's outcome, or else its first miss, or else its first trial."""
    by_name, missed = {trial.name: trial for trial in record.trials}, misses(record)
    checks = [m.check for m in record.measurements if m.check and m.check.outcome == record.outcome]
    named = [by_name[name] for name in dict.fromkeys(check.replay for check in checks) if name in by_name]
    return named or [next((trial for trial in record.trials if trial.name in missed), record.trials[0])]
