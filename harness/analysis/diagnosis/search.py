"""Try every plausible correction on one trial, and the best of them on all."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from harness.analysis.diagnosis.checkup import Reading, badness
from harness.analysis.faults import Change, alike, catalogue, conduct
from harness.analysis.probing import probe
from harness.errors import SetupError
from harness.execution.executor import Executor
from harness.frames import Array
from harness.rollout import Subject
from harness.scenario import Scenario

FINALISTS = 10


@dataclass(eq=False)
class Candidate:
    subject: Subject
    changes: tuple[Change, ...] = ()
    readings: dict[str, Reading] = field(default_factory=dict)

    @property
    def complaints(self) -> dict[str, str]:
        return {name: reading.complaint for name, reading in self.readings.items() if reading.complaint}

    @property
    def badness(self) -> float:
        return badness(list(self.readings.values()))


@dataclass(frozen=True)
class Clinic:
    """Where candidates are examined."""

    scenarios: Mapping[str, Scenario]
    engine: str
    executor: Executor | None

    def examine(self, candidates: Iterable[Candidate], only: str | None = None) -> None:
        """Run the trials that they have not had yet."""
        trials = {name: scenario.trial(0) for name, scenario in self.scenarios.items() if only in (name, None)}
        due = [(candidate, name) for candidate in candidates for name in trials if name not in candidate.readings]
        pairs = [(candidate.subject, trials[name]) for candidate, name in due]
        for (candidate, name), reading in zip(due, probe(pairs, self.engine, Reading.of, self.executor), strict=True):
            candidate.readings[name] = reading

    def has_cured(self, candidate: Candidate) -> bool:
        return len(candidate.readings) == len(self.scenarios) and not candidate.complaints

    def search(self, patient: Candidate) -> list[Candidate]:
        """Every candidate one change away, best first. Those with no complaint have passed the whole check-up."""
        candidates, telling = neighbours(patient), next(iter(patient.complaints))
        self.examine(candidates, only=telling)
        waiting = sorted((each for each in candidates if not each.complaints), key=lambda each: each.badness)
        finalists: list[Candidate] = []
        while waiting and all(each.complaints for each in finalists):
            finalists, waiting = finalists + waiting[:FINALISTS], waiting[FINALISTS:]
            self.examine(finalists)
        ranked = sorted(finalists, key=lambda each: (len(each.complaints), each.badness))
        return ranked + sorted((c for c in candidates if c.complaints and c not in ranked), key=lambda c: c.badness)


def neighbours(patient: Candidate) -> list[Candidate]:
    """The catalogue's changes that load, and that differ in effect from the patient and from each other."""
    found: list[Candidate] = []
    seen: list[Array] = [conduct(patient.subject)]
    for change in catalogue(patient.subject):
        with suppress(SetupError):
            if change.reversible and not alike(own := conduct(subject := change.apply(patient.subject)), seen):
                seen.append(own)
                found.append(Candidate(subject, (*patient.changes, change)))
    return found
