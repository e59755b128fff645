"""Limits, and what comes of comparing a measurement with one."""

import operator
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, field, replace

from harness.results.record import MeasurementRecord, Relation, Tier, TrialRecord
from harness.results.settings import Settings
from harness.results.wording import quantity

RELATIONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
WORDS: dict[Relation, str] = {"<": "under", "<=": "at most", ">": "over", ">=": "at least"}


@dataclass(frozen=True)
class Limit:
    """A threshold with a name, by which the settings file changes or waives it, and a reason.

    Past `fail` the test fails; past `warn` it passes with a warning. Either may be left out.
    """

    name: str
    _: KW_ONLY
    why: str
    fail: float | None = None
    warn: float | None = None
    shown_in_release: float | None = None
    """For a success rate: what the release tier must show at 95% confidence."""
    scale: float = 1.0

    def times(self, scale: float) -> Limit:
        """For a limit that is a share of something, such as the control period or the leg's length."""
        return replace(self, scale=scale)


@dataclass
class Ledger:
    """What one test measured, and the settings under which its checks are judged."""

    settings: Settings = field(default_factory=Settings)
    tier: Tier = "quick"
    has_full_count: bool = True
    """False when trials were cut below the tier's number, so that no confidence can be asked of them."""
    test_names: tuple[str, ...] = ()
    measurements: list[MeasurementRecord] = field(default_factory=list)
    trials: dict[str, TrialRecord] = field(default_factory=dict)

    def levels(self, limit: Limit) -> dict[str, float | None]:
        """Its `fail` and `warn` levels, after the settings file and its scale."""
        levels = {"fail": limit.fail, "warn": limit.warn}
        if override := self.settings.limits.get(limit.name):
            levels |= override.model_dump(exclude_unset=True)
        return {name: level and level * limit.scale for name, level in levels.items()}

    def record(self, measurement: MeasurementRecord) -> None:
        """A checked measurement takes the place of the same one unchecked."""
        key = measurement.metric, measurement.statistic, measurement.case
        earlier = [m for m in self.measurements if (m.metric, m.statistic, m.case) == key]
        if measurement.check and earlier and not earlier[0].check:
            self.measurements[self.measurements.index(earlier[0])] = measurement
        elif measurement.check or not earlier:
            self.measurements.append(measurement)


@dataclass(frozen=True)
class Check:
    """True unless one of its measurements failed or was inconclusive."""

    measurements: tuple[MeasurementRecord, ...]

    def __bool__(self) -> bool:
        return not blocking(self.measurements)

    def __repr__(self) -> str:
        return "\n".join(map(describe, self.measurements))


def blocking(measurements: Iterable[MeasurementRecord]) -> list[MeasurementRecord]:
    return [m for m in measurements if m.check and m.check.outcome in ("fail", "inconclusive")]


def describe(measurement: MeasurementRecord) -> str:
    """One line: the measurement and, if it was checked, what was asked of it."""
    case = f"{measurement.case}: " if measurement.case else ""
    if not (check := measurement.check):
        return case + measurement.summary
    is_advice = check.outcome == "warn" or check.fail_at is None
    level = check.warn_at if is_advice and check.warn_at is not None else check.fail_at
    if level is None:
        return case + measurement.summary
    wanted = f"{'expected' if is_advice else 'needed'} {WORDS[check.relation]} {quantity(level, measurement.unit)}"
    return f"{case}{measurement.summary}, {wanted}"
