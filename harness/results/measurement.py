"""A statistic of a metric over trials. Comparing it with a limit makes a check."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NoReturn

import numpy as np

from harness.frames import Array
from harness.metrics import Metric
from harness.results import statistics
from harness.results.checks import RELATIONS, Check, Ledger, Limit
from harness.results.record import CheckRecord, MeasurementRecord, Outcome, Relation, TrialRecord
from harness.results.wording import quantity
from harness.trace import Ending

QUANTILES = {"median": 0.5, "max": 1.0, "min": 0.0}


@dataclass(frozen=True, eq=False)
class Sample:
    """A metric's values and, where they come from trials, which trials and which joints or feet."""

    metric: Metric
    values: Array
    case: str | None = None
    trials: Sequence[TrialRecord] = ()
    parts: Sequence[str | None] = ()
    note: str = ""

    @property
    def lost(self) -> Array:
        """Which values belong to trials that ended early."""
        early = [trial.ended_early for trial in self.trials]
        return np.array(early or [False] * len(self.values), dtype=bool)


class Measurement:
    """One statistic of each sample: `rate`, `mean`, `median`, `max`, `min` or a percentile such as `p90`.

    It is recorded when it is made. A trial that ended early stands for the worst possible value. NaN from any
    other trial, or no trial at all, fails every check.
    """

    def __init__(self, statistic: str, samples: Sequence[Sample], ledger: Ledger) -> None:
        self._statistic, self._samples, self._ledger = statistic, samples, ledger
        self._records = [self._summarise(sample, sample.metric.better != "higher") for sample in samples]
        for record in self._records:
            ledger.record(record)

    @property
    def values(self) -> list[float]:
        """One for each case."""
        return [record.value for record in self._records]

    def not_gated(self, why: str) -> Check:
        """Say in the report why this is measured but held to no limit."""
        return self._check(">=" if self._samples[0].metric.better == "higher" else "<=", Limit("", why=why))

    def __float__(self) -> float:
        if len(self._records) != 1:
            raise TypeError("this measurement has one value for each case; pick a case, as in trials.case(NAME)")
        return self._records[0].value

    def __bool__(self) -> NoReturn:
        raise TypeError("compare a measurement with a limit, as in `trials.rate(upright) >= 0.8`")

    def __eq__(self, other: object) -> NoReturn:
        raise TypeError("compare a measurement with <, <=, > or >=; for all trials, write `>= 1`")

    def __repr__(self) -> str:
        return repr(Check(tuple(self._records)))

    def __lt__(self, limit: Limit | float) -> Check:
        return self._check("<", limit)

    def __le__(self, limit: Limit | float) -> Check:
        return self._check("<=", limit)

    def __gt__(self, limit: Limit | float) -> Check:
        return self._check(">", limit)

    def __ge__(self, limit: Limit | float) -> Check:
        return self._check(">=", limit)

    def _summarise(self, sample: Sample, high_is_bad: bool) -> MeasurementRecord:
        metric, values, interval = sample.metric, sample.values, None
        lost = math.inf if high_is_bad else -math.inf
        if not len(values) or np.isnan(values[~sample.lost]).any():
            value = math.nan
            summary = f"{metric.name} could not be measured (NaN or an empty window)"
        elif self._statistic == "rate":
            values = np.where(sample.lost, float(high_is_bad and metric.better != "higher"), values)
            value, successes = float(values.mean()), int(values.sum())
            low, high = interval = statistics.success_interval(successes, len(values))
            summary = f"{metric.name} in {successes} of {len(values)} trials (95% interval {100 * low:.0f}-{high:.0%})"
        else:
            if self._statistic == "mean":
                value = lost if sample.lost.any() else float(values.mean())
            else:
                share = QUANTILES.get(self._statistic)
                value = statistics.quantile(values, float(self._statistic[1:]) / 100 if share is None else share, lost)
            summary = self._in_words(sample, value)
        return MeasurementRecord(
            metric=metric.name,
            unit="%" if self._statistic == "rate" else metric.unit,
            definition=metric.definition,
            better=metric.better,
            margin=metric.margin,
            statistic=self._statistic,
            case=sample.case,
            value=value,
            summary=summary + (f" ({sample.note})" if sample.note else ""),
            interval=interval,
            values=tuple(values.tolist()),
            trials=tuple(trial.name for trial in sample.trials),
        )

    def _in_words(self, sample: Sample, value: float) -> str:
        name = f"{self._statistic} {sample.metric.name}" if len(sample.values) > 1 else sample.metric.name
        if math.isinf(value) and sample.lost.any():
            return f"{name} is unknown: {sample.lost.sum()} of {len(sample.values)} trials ended early"
        part = sample.parts[_nearest(sample.values, value)] if sample.parts else None
        return f"{name} {quantity(value, sample.metric.unit)}" + (f" ({part})" if part and value else "")

    def _check(self, relation: Relation, limit: Limit | float) -> Check:
        records = []
        for sample in self._samples:
            record = self._summarise(sample, high_is_bad=relation.startswith("<"))
            records.append(record.model_copy(update={"check": self._judge(sample, record, relation, limit)}))
            self._ledger.record(records[-1])
        return Check(tuple(records))

    def _judge(
        self, sample: Sample, record: MeasurementRecord, relation: Relation, limit: Limit | float
    ) -> CheckRecord:
        ledger = self._ledger
        limit = limit if isinstance(limit, Limit) else Limit("", fail=float(limit), why="")
        shown = limit.shown_in_release if ledger.tier == "release" and self._statistic == "rate" else None
        levels = ledger.levels(limit if shown is None else replace(limit, fail=shown))
        missed = {k: v is not None and not RELATIONS[relation](record.value, v) for k, v in levels.items()}
        outcome: Outcome = "fail" if missed["fail"] else "warn" if missed["warn"] else "pass"
        if all(level is None for level in levels.values()):
            outcome = "measured"
        evidence: list[str] = []
        if shown is not None and levels["fail"] is not None and ledger.has_full_count and record.interval:
            outcome, evidence = _with_confidence(record, levels["fail"], outcome)
        replay, is_missed = None, outcome not in ("pass", "measured")
        if is_missed and sample.trials:
            replay, line = _culprit(sample, record, relation)
            evidence.append(line)
        waiver = ledger.settings.waiver(limit.name or None, *ledger.test_names) if is_missed else None
        return CheckRecord(
            relation=relation,
            outcome="waived" if waiver else outcome,
            limit=limit.name or None,
            fail_at=levels["fail"],
            warn_at=levels["warn"],
            why=limit.why,
            overridden=limit.name in ledger.settings.limits,
            waiver=waiver,
            evidence=tuple(evidence),
            replay=replay,
        )


def _with_confidence(record: MeasurementRecord, required: float, outcome: Outcome) -> tuple[Outcome, list[str]]:
    """A rate passes only if its one-sided interval clears the limit, and fails only if it lies below."""
    low, high = statistics.success_interval(int(sum(record.values)), len(record.values), statistics.ALPHA)
    if low >= required or high < required:
        return outcome, []
    needed = statistics.trials_to_show(record.value, required)
    advice = f"--harness-trials {needed} would settle it" if needed else "the rate is too close to it to settle"
    return "inconclusive", [f"too few trials to show {required:.0%} at 95% confidence; {advice}"]


def _nearest(values: Array, value: float) -> int:
    with np.errstate(invalid="ignore"):
        return int(np.argmin(np.where(values == value, 0, np.nan_to_num(np.abs(values - value), nan=np.inf))))


def _culprit(sample: Sample, record: MeasurementRecord, relation: Relation) -> tuple[str, str]:
    """The trial that best shows why a check was missed, and a line about it."""
    values = np.array(record.values)
    is_about_falls = record.statistic == "rate" or not math.isfinite(record.value)
    if is_about_falls and sample.lost.any():
        trial = sample.trials[int(sample.lost.argmax())]
        what = "first fall" if trial.ending is Ending.FELL else str(trial.ending)
        line = f"{what}: trial {trial.index} at {trial.seconds:.2f} s"
    else:
        candidates = np.flatnonzero(~sample.lost)
        index = int(candidates[(np.argmax if relation.startswith("<") else np.argmin)(values[candidates])])
        trial = sample.trials[index]
        if record.statistic == "rate":
            line = f"first miss: trial {trial.index}, which {trial.ending} at {trial.seconds:.2f} s"
        else:
            line = f"worst: trial {trial.index} with {quantity(values[index], record.unit)}"
    drawn = [f"{name} {value:.3g}" for name, value in trial.variations.items()]
    return trial.name, ", ".join([line, *([f"case {trial.case!r}"] if trial.case and not sample.case else []), *drawn])
