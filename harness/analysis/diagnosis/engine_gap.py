"""Why a policy works in one engine and fails in another: vary the physics, one setting at a time."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from harness.analysis.diagnosis.checkup import checkup
from harness.analysis.diagnosis.record import Experiment
from harness.analysis.diagnosis.search import Candidate, Clinic
from harness.analysis.faults import physics
from harness.errors import SetupError
from harness.results import Envelope
from harness.rollout import Subject

FRICTIONS = (0.5, 1.0, 2.0)


def experiments(subject: Subject, clinic: Clinic) -> Iterator[Experiment]:
    varied = [(f"friction {mu:g}", subject, checkup(Envelope(subject), friction=mu)) for mu in FRICTIONS]
    for change in physics(subject):
        with suppress(SetupError):
            varied.append((change.description, change.apply(subject), dict(clinic.scenarios)))
    for setting, changed, scenarios in varied:
        replace(clinic, scenarios=scenarios).examine([candidate := Candidate(changed)])
        yield Experiment(engine=clinic.engine, setting=setting, complaints=candidate.complaints)
