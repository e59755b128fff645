"""The saved run: what `results.json` holds. docs/results.md describes it."""

from datetime import datetime
from typing import Literal, Self

from pydantic import ConfigDict, model_validator

from harness.files import Schema
from harness.metrics.base import Better
from harness.trace import Ending

FORMAT = 1

Tier = Literal["quick", "release"]
Verdict = Literal["pass", "fail", "inconclusive", "error"]
Outcome = Literal["measured", "pass", "warn", "waived", "inconclusive", "fail"]
"""A test has the last of these that any of its checks has. `measured` means held to no limit."""
Relation = Literal["<", "<=", ">", ">="]


class Record(Schema):
    """NaN and infinity are written as strings, so the file is strict JSON."""

    model_config = ConfigDict(allow_inf_nan=True, ser_json_inf_nan="strings")


class CheckRecord(Record):
    relation: Relation
    outcome: Outcome
    limit: str | None = None
    """The name under which the settings file can change or waive it."""
    fail_at: float | None = None
    warn_at: float | None = None
    why: str = ""
    overridden: bool = False
    waiver: str | None = None
    evidence: tuple[str, ...] = ()
    """Lines that say where it went wrong."""
    replay: str | None = None
    """The name of the trial that shows it best."""


class MeasurementRecord(Record):
    metric: str
    unit: str
    definition: str
    better: Better | None
    margin: float
    statistic: str
    case: str | None
    """None if it is over all of the test's cases."""
    value: float
    summary: str
    """The measurement in words, such as `upright in 6 of 10 trials (95% interval 26-88%)`."""
    interval: tuple[float, float] | None = None
    values: tuple[float, ...] = ()
    """One for each trial or sample. NaN for a trial that ended early, except in a rate, where it is 0."""
    trials: tuple[str, ...] = ()
    """The trial behind each value, if they come from one trial each."""
    check: CheckRecord | None = None

    @model_validator(mode="after")
    def _has_a_value_for_each_trial(self) -> Self:
        if self.trials and len(self.trials) != len(self.values):
            raise ValueError(f"{len(self.values)} values for {len(self.trials)} trials.")
        return self


class TrialRecord(Record):
    name: str
    """Its trace is `traces/<name>.npz`."""
    engine: str
    case: str
    index: int
    ending: Ending
    seconds: float
    variations: dict[str, float]

    @property
    def ended_early(self) -> bool:
        return self.ending.is_early


class ScenarioRecord(Record):
    digest: str
    description: dict[str, str]


class TestRecord(Record):
    __test__ = False

    id: str
    """pytest's node id."""
    name: str
    """The same without folder or engines, such as `test_gait.py::test_lifts_its_feet`."""
    title: str = ""
    engines: tuple[str, ...] = ()
    outcome: Outcome | Literal["error", "not run"]
    message: str = ""
    """Why it failed, or was not run."""
    left_to_release: tuple[str, ...] = ()
    """The engines in which only the release tier runs it."""
    scenarios: dict[str, ScenarioRecord] = {}
    """By case. A test with one scenario has the case ``."""
    trials: tuple[TrialRecord, ...] = ()
    measurements: tuple[MeasurementRecord, ...] = ()

    @property
    def label(self) -> str:
        engines = f"[{'-'.join(self.engines)}]" if self.engines else ""
        return self.name.rpartition("::")[2] + engines


class Change(Record):
    """One metric of one test, against the baseline."""

    test: str
    engine: str
    metric: str
    unit: str
    before: float
    after: float
    interval: tuple[float, float]
    """Of `after - before`, at 90% and not corrected for the number of metrics."""
    margin: float
    finding: Literal["worse", "better", "same", "unsettled"]
    trials_needed: int | None = None
    """How many trials would settle it, if the difference stays as it is."""


class Comparison(Record):
    baseline: str
    baseline_policy: str
    paired: bool
    verdict: Literal["pass", "fail", "inconclusive"]
    changes: tuple[Change, ...]
    not_compared: tuple[str, ...] = ()
    reasons: tuple[str, ...] = ()


class Provenance(Record):
    policy: str
    """Paths are absolute."""
    robot: str
    hashes: dict[str, str]
    """SHA-256 of the `policy`, `contract`, `robot` and `settings`."""
    versions: dict[str, str]
    host: str
    arguments: tuple[str, ...]


class Run(Record):
    format: int = FORMAT
    verdict: Verdict
    complete: bool
    reasons: tuple[str, ...] = ()
    """Why the verdict is not `pass`."""
    partial_because: tuple[str, ...] = ()
    tier: Tier
    seed: int
    engines: tuple[str, ...]
    started: datetime
    seconds: float = 0.0
    provenance: Provenance
    contract: tuple[tuple[str, str, str], ...] = ()
    """Key, value and source."""
    envelope: tuple[tuple[str, str, str], ...] = ()
    """What gates: name, value, and whether it is claimed or assumed."""
    warnings: tuple[str, ...] = ()
    """From loading and lint."""
    not_honoured: dict[str, tuple[str, ...]] = {}
    tests: tuple[TestRecord, ...] = ()
    comparison: Comparison | None = None

    @property
    def headline(self) -> str:
        words = {"pass": "fit to ship", "fail": "not fit to ship", "inconclusive": "not shown to be fit"}
        if not self.complete:
            return f"{self.verdict.upper()} (partial)"
        return f"{self.verdict.upper()}: {words.get(self.verdict, 'no verdict')}"
