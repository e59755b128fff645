"""Compare a run with a baseline, metric by metric, with one false-alarm rate for the whole suite."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Literal

import numpy as np

from harness.errors import SetupError
from harness.results.differences import Difference, mean_difference, rate_difference
from harness.results.record import Change, Comparison, MeasurementRecord, Run, ScenarioRecord, Tier
from harness.results.statistics import ALPHA, holm, tarone
from harness.results.wording import quantity

RELATIVE_MARGIN = 0.1
"""A mean may worsen by its metric's margin or by this share of the baseline's value, whichever is more."""

Key = tuple[str, str, str]
"""Test, engines and metric."""


@dataclass(frozen=True)
class _Series:
    measurement: MeasurementRecord
    by_case: dict[str, dict[int, float]]


def check_comparable(baseline: Run, robot_hash: str, engines: Iterable[str]) -> None:
    if baseline.provenance.hashes["robot"] != robot_hash:
        theirs = baseline.provenance.hashes["robot"]
        raise SetupError(
            f"the robot differs: the baseline ran {baseline.provenance.robot} ({theirs[:8]}), and this one is "
            f"{robot_hash[:8]}. Run the baseline policy again on this robot."
        )
    if missing := [engine for engine in engines if engine not in baseline.engines]:
        raise SetupError(f"the engines differ: the baseline ran in {', '.join(baseline.engines)}, not {missing[0]}.")
    if not any(test.trials for test in baseline.tests):
        raise SetupError("the baseline holds no finished trials.")


def check_scenarios(baseline: Run, test: str, scenarios: Mapping[str, ScenarioRecord]) -> None:
    for earlier in (t.scenarios for t in baseline.tests if t.name == test and t.scenarios and scenarios):
        for case in earlier.keys() & scenarios.keys():
            old, new = earlier[case].description, scenarios[case].description
            if earlier[case].digest != scenarios[case].digest:
                changed = [key for key in old | new if old.get(key) != new.get(key)]
                how = "; ".join(f"{key} was {old.get(key)}, is {new.get(key)}" for key in changed)
                raise SetupError(f"the scenario of {test} {case} differs from the baseline's: {how}.")


def compare(
    baseline: Run, run: Run, margins: Mapping[str, float] | None = None, tier: Tier | None = None, source: str = ""
) -> Comparison:
    """Fail on evidence of a regression. In the release tier, also ask for evidence that there is none."""
    check_comparable(baseline, run.provenance.hashes["robot"], run.engines)
    for test in run.tests:
        check_scenarios(baseline, test.name, test.scenarios)
    old, new, paired = _series(baseline), _series(run), baseline.seed == run.seed
    measured = {key: _difference(old[key], new[key], paired, margins or {}) for key in new if key in old}
    found = {key: result for key, result in measured.items() if result}
    if not found:
        raise SetupError("the run and its baseline have no measurement in common.")
    differences = {key: difference for key, (difference, _) in found.items()}
    worse = _significant(differences, {key: difference.p_worse for key, difference in differences.items()})
    better = _significant(differences, {key: difference.p_better for key, difference in differences.items()})
    changes = tuple(_change(key, new[key].measurement, *found[key], key in worse, key in better) for key in found)
    regressions = [change for change in changes if change.finding == "worse"]
    unsettled = [change for change in changes if change.finding == "unsettled"]
    verdict: Literal["pass", "fail", "inconclusive"] = "fail" if regressions else "pass"
    reasons = [f"worse than the baseline: {describe_change(change)}" for change in regressions]
    if not regressions and unsettled and (tier or run.tier) == "release":
        verdict, reasons = "inconclusive", [_how_to_settle(unsettled)]
    return Comparison(
        baseline=source,
        baseline_policy=Path(baseline.provenance.policy).name,
        paired=paired,
        verdict=verdict,
        changes=changes,
        not_compared=tuple(
            f"{t}[{engine}] {metric}" for t, engine, metric in sorted((old.keys() | new.keys()) - found.keys())
        ),
        reasons=tuple(reasons),
    )


def _significant(differences: Mapping[Key, Difference], p_values: Mapping[Key, float]) -> set[Key]:
    """Means and rates each get half of the 5%, so that hundreds of means cannot drown a few falls."""
    rates = {key: d.least_p for key, d in differences.items() if d.least_p is not None}
    means = [key for key in differences if key not in rates]
    flags = holm([p_values[key] for key in means], ALPHA / 2)
    flags += tarone([p_values[key] for key in rates], list(rates.values()), ALPHA / 2)
    return set(compress([*means, *rates], flags))


def describe_change(change: Change) -> str:
    before, after, margin = (quantity(v, change.unit) for v in (change.before, change.after, change.margin))
    test = change.test.rpartition("::")[2]
    return f"{test}[{change.engine}] {change.metric} {after}, was {before} (margin {margin})"


def _how_to_settle(unsettled: list[Change]) -> str:
    hardest = max(unsettled, key=lambda change: change.trials_needed or 0)
    advice = f"about {hardest.trials_needed} trials" if hardest.trials_needed else "at least two trials a case"
    return (
        f"too few trials to rule out a regression in {len(unsettled)} measurements, such as "
        f"{describe_change(hardest)}; {advice} in both runs (--harness-trials) would settle it"
    )


def _series(run: Run) -> dict[Key, _Series]:
    """Every metric that has a better direction and a value for each trial."""
    series: dict[Key, _Series] = {}
    for test in (test for test in run.tests if test.outcome != "measured"):  # what does not gate cannot regress
        trials = {trial.name: trial for trial in test.trials}
        for measurement in test.measurements:
            if measurement.better and measurement.trials and len(test.engines) == 1:
                if lost := set(measurement.trials) - trials.keys():
                    raise SetupError(f"a run is damaged: {test.label} measures {min(lost)}, but does not list it.")
                key = test.name, test.engines[0], measurement.metric
                by_case = series.setdefault(key, _Series(measurement, defaultdict(dict))).by_case
                for name, value in zip(measurement.trials, measurement.values, strict=True):
                    by_case[trials[name].case][trials[name].index] = value
    return series


def _difference(
    old: _Series, new: _Series, paired: bool, margins: Mapping[str, float]
) -> tuple[Difference, float] | None:
    """The difference with higher meaning worse, and the margin that it is held to."""
    measurement = new.measurement
    is_rate, sign = measurement.statistic == "rate", 1 if measurement.better == "lower" else -1
    strata = []
    for case in sorted(old.by_case.keys() & new.by_case.keys()):
        before, after = old.by_case[case], new.by_case[case]
        shared = sorted(before.keys() & after.keys())
        sides = [np.array([side[index] for index in (shared if paired else side)]) for side in (before, after)]
        strata.append((sign * sides[0] + (is_rate and sign < 0), sign * sides[1] + (is_rate and sign < 0)))
    if not strata:
        return None
    known = np.concatenate([before[np.isfinite(before)] for before, _ in strata])
    relative = 0.0 if is_rate or not len(known) else RELATIVE_MARGIN * abs(float(known.mean()))
    margin = margins.get(measurement.metric.partition("(")[0], max(measurement.margin, relative))
    difference = (rate_difference if is_rate else mean_difference)(strata, paired, margin)
    return (difference, margin) if difference else None


def _change(
    key: Key, measurement: MeasurementRecord, difference: Difference, margin: float, worse: bool, better: bool
) -> Change:
    before, after, low, high = difference.before, difference.after, difference.low, difference.high
    if measurement.better == "higher":
        offset = measurement.statistic == "rate"
        before, after, low, high = offset - before, offset - after, -high, -low
    settled = worse or better or difference.high <= margin
    return Change(
        test=key[0],
        engine=key[1],
        metric=key[2],
        unit=measurement.unit,
        before=before,
        after=after,
        interval=(low, high),
        margin=margin,
        finding="worse" if worse else "better" if better else "same" if settled else "unsettled",
        trials_needed=None if settled else difference.trials_needed(margin),
    )
