"""The trials of one test in one engine, and the statistics that a test asserts on."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from harness.errors import SetupError, SimulationError, unknown
from harness.metrics.base import Function, Metric, as_metric
from harness.results.checks import Ledger, Limit
from harness.results.measurement import Measurement, Sample
from harness.results.record import TrialRecord
from harness.trace import Ending, NotMeasured, Trace


@dataclass(frozen=True)
class Entry:
    """A trial, and how to get its trace; saved traces are read when needed, so they need not fit in memory."""

    record: TrialRecord
    load: Callable[[], Trace]

    @classmethod
    def of(cls, name: str, case: str, load: Callable[[], Trace]) -> Entry:
        trace = load()
        if trace.info.ending is Ending.DIVERGED:
            raise SimulationError(
                f"trial {name}: {trace.info.ending} at {trace.end_time:.2f} s. Check the gains, the armature "
                "and the physics step."
            )
        record = TrialRecord(
            name=name,
            engine=trace.info.engine,
            case=case,
            index=trace.trial.index,
            ending=trace.info.ending,
            seconds=trace.end_time,
            variations=trace.trial.variations.stated(),
        )
        return cls(record, load)


class Trials(Sequence[Trace]):
    """A sequence of traces. Statistics are over all cases together, or for each through `by_case`."""

    def __init__(self, entries: Sequence[Entry], ledger: Ledger | None = None, split: bool = False) -> None:
        self.entries, self.ledger, self._split = entries, ledger or Ledger(), split
        self.ledger.trials |= {entry.record.name: entry.record for entry in entries}

    @classmethod
    def of(cls, traces: Sequence[Trace]) -> Trials:
        """For use outside pytest, on what `run_trials` returns."""
        return cls([Entry.of(f"{t.info.engine}-{i}", "", partial(traces.__getitem__, i)) for i, t in enumerate(traces)])

    def __len__(self) -> int:
        return len(self.entries)

    def __iter__(self) -> Iterator[Trace]:
        return (entry.load() for entry in self.entries)

    def __getitem__(self, index: int) -> Trace:  # type: ignore[override]
        return self.entries[index].load()

    def __repr__(self) -> str:
        return f"<{len(self)} trials>"

    @property
    def cases(self) -> list[str]:
        return list(dict.fromkeys(entry.record.case for entry in self.entries))

    def case(self, *names: str) -> Trials:
        """The trials of some cases, with a statistic for each."""
        for name in set(names).difference(self.cases):
            raise SetupError(unknown("case", name, self.cases))
        return Trials([entry for entry in self.entries if entry.record.case in names], self.ledger, split=True)

    @property
    def by_case(self) -> Trials:
        """The same trials, with a statistic for each case. A check must then hold for every case."""
        return self.case(*self.cases)

    def rate(self, succeeded: Metric | Function) -> Measurement:
        """The share of trials of which something is true."""
        return self._measure("rate", succeeded)

    def mean(self, metric: Metric | Function) -> Measurement:
        return self._measure("mean", metric)

    def median(self, metric: Metric | Function) -> Measurement:
        return self._measure("median", metric)

    def percentile(self, percent: float, metric: Metric | Function) -> Measurement:
        if not 0 <= percent <= 100:
            raise SetupError(f"a percentile is from 0 to 100, not {percent}.")
        return self._measure(f"p{percent:g}", metric)

    def max(self, metric: Metric | Function) -> Measurement:
        return self._measure("max", metric)

    def min(self, metric: Metric | Function) -> Measurement:
        return self._measure("min", metric)

    def spread(self, metric: Metric) -> Measurement:
        """The largest difference between the medians of any two cases."""
        medians = self.by_case.median(metric).values
        definition = f"The largest difference between cases in: {metric.definition}"
        return self.measured(
            f"{metric.name} spread",
            max(medians) - min(medians) if np.isfinite(medians).all() else np.nan,
            metric.unit,
            definition,
        )

    def measured(self, name: str, value: float, unit: str = "", definition: str = "") -> Measurement:
        """Record a number that the test worked out itself, so that it can be checked like any other."""
        return Measurement(
            "median", [Sample(Metric(name, unit, definition, float), np.array([value], float))], self.ledger
        )

    def level(self, limit: Limit) -> float:
        """Where a limit fails, under the project's settings."""
        level = self.ledger.levels(limit)["fail"]
        return np.inf if level is None else level

    def report(self, *metrics: Metric | Function) -> None:
        """Record medians for the report and the baseline, without checking them."""
        for metric in metrics:
            self.median(metric)

    def report_scores(self, scores: Callable[[Trace], Mapping[str, float]], definitions: Mapping[str, str]) -> None:
        """Record the median of each of several scores that one function gives. They never gate."""
        try:
            found = [{} if trace.ended_early else scores(trace) for trace in self]
        except NotMeasured:  # as on a rig, where the test's checks must still be made
            return
        for name in dict.fromkeys(name for one in found for name in one):
            values = np.array([one.get(name, np.nan) for one in found])
            score = Metric(f"{name} score", "", definitions[name], float)
            Measurement("median", [Sample(score, values, None, [entry.record for entry in self.entries])], self.ledger)

    def values(self, metric: Metric | Function) -> list[float]:
        """One for each trial; NaN for one that ended early. They are not recorded."""
        return [float(value) for value in self._sample(as_metric(metric), self.entries, None).values]

    def _measure(self, statistic: str, function: Metric | Function) -> Measurement:
        groups: dict[str | None, Sequence[Entry]] = {None: self.entries}
        if self._split:
            groups = {case or None: [e for e in self.entries if e.record.case == case] for case in self.cases}
        samples = [self._sample(as_metric(function), entries, case) for case, entries in groups.items()]
        if statistic == "rate" and not all(np.isin(s.values[~np.isnan(s.values)], (0, 1)).all() for s in samples):
            raise SetupError(
                f"rate() needs something true or false of each trial, which {samples[0].metric.name} is not."
            )
        return Measurement(statistic, samples, self.ledger)

    @staticmethod
    def _sample(metric: Metric, entries: Sequence[Entry], case: str | None) -> Sample:
        traces = (entry.load() for entry in entries)
        readings = [(np.nan, None) if trace.ended_early else metric.read(trace) for trace in traces]
        values = np.array([value for value, _ in readings], dtype=float)
        return Sample(metric, values, case, [entry.record for entry in entries], [part for _, part in readings])
