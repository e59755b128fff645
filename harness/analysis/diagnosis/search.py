"""Try every plausible correction on one trial, and the best of them on all."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from harness.analysis.diagnosis.checkup import TERRAIN_TRIALS, is_level
from harness.analysis.diagnosis.plausibility import ODD, oddities
from harness.analysis.diagnosis.reading import Reading, badness
from harness.analysis.faults import Change, alike, catalogue, conduct, physics
from harness.analysis.probing import probe
from harness.errors import SetupError
from harness.execution.executor import Executor
from harness.frames import Array
from harness.rollout import Subject
from harness.scenario import Scenario

FINALISTS = 8
RUNNERS_UP = 3
"""Finalists that stayed up but did not pass. A weak policy does not pass even when it is wired rightly."""


@dataclass(eq=False)
class Candidate:
    subject: Subject
    changes: tuple[Change, ...] = ()
    readings: dict[str, Reading] = field(default_factory=dict)
    """Of the check-up."""
    strains: dict[str, Reading] = field(default_factory=dict)
    """Of the run-off."""

    @property
    def complaints(self) -> dict[str, str]:
        return {name: reading.complaint for name, reading in self.readings.items() if reading.complaint}

    @property
    def stays_up(self) -> bool:
        return all(reading.stayed_up for reading in self.readings.values())

    @cached_property
    def oddities(self) -> dict[str, float]:
        return oddities(self.subject)

    @property
    def implausibility(self) -> float:
        rarity = sum(change.rarity for change in self.changes) + ODD * len(self.changes[1:])
        return round(rarity + sum(self.oddities.values()), 6)

    @property
    def badness(self) -> float:
        return badness(list(self.readings.values()), list(self.strains.values())) + self.implausibility


@dataclass(frozen=True)
class Clinic:
    """Where candidates are examined."""

    scenarios: Mapping[str, Scenario]
    engine: str
    executor: Executor | None

    def examine(self, candidates: Sequence[Candidate]) -> None:
        """Run the trials of the check-up that they have not had yet. One that falls on level ground gets no terrain."""
        level = {name: scenario for name, scenario in self.scenarios.items() if is_level(scenario)}
        self._fill([(each.subject, each.readings) for each in candidates], level)
        self._fill([(each.subject, each.readings) for each in candidates if each.stays_up], self.scenarios)

    def strain(self, candidates: Iterable[Candidate], scenarios: Mapping[str, Scenario]) -> None:
        self._fill([(each.subject, each.strains) for each in candidates], scenarios)

    def has_examined(self, candidate: Candidate) -> bool:
        return len(candidate.readings) == len(self.scenarios)

    def search(self, candidates: list[Candidate], telling: str) -> list[Candidate]:
        """The candidates, best first. Those with no complaint have passed the whole check-up."""
        self._fill([(each.subject, each.readings) for each in candidates], {telling: self.scenarios[telling]})
        ranked = sorted(candidates, key=lambda each: each.badness)
        passed = [each for each in ranked if not each.complaints]
        finalists = [each for each in ranked if each.complaints and each.stays_up][:RUNNERS_UP]
        self.examine(finalists := finalists + passed[:FINALISTS])
        for start in range(FINALISTS, len(passed), FINALISTS):
            if all(each.complaints for each in finalists):
                self.examine(finalists := finalists + passed[start : start + FINALISTS])
        others = [each for each in ranked if each.complaints and each not in finalists]
        return sorted(finalists, key=lambda each: each.badness) + others

    def _fill(self, charts: list[tuple[Subject, dict[str, Reading]]], scenarios: Mapping[str, Scenario]) -> None:
        trials = {name: each.trials(1 if is_level(each) else TERRAIN_TRIALS) for name, each in scenarios.items()}
        due = [(subject, chart, name) for subject, chart in charts for name in trials if name not in chart]
        pairs = [(subject, trial) for subject, _, name in due for trial in trials[name]]
        readings = iter(probe(pairs, self.engine, Reading.of, self.executor))
        for _, chart, name in due:
            chart[name] = Reading.pooled([next(readings) for _ in trials[name]])


def neighbours(patient: Candidate) -> list[Candidate]:
    """The changes that load, and that differ in effect from the patient and from each other."""
    found: list[Candidate] = []
    seen: list[Array] = [conduct(patient.subject)]
    for change in sorted(catalogue(patient.subject), key=lambda change: change.rarity):
        with suppress(SetupError):
            if change.reversible and not alike(own := conduct(subject := change.apply(patient.subject)), seen):
                seen.append(own)
                found.append(Candidate(subject, (*patient.changes, change)))
    for change in physics(patient.subject):
        with suppress(SetupError):
            found.append(Candidate(change.apply(patient.subject), (*patient.changes, change)))
    return found
