"""Why a policy works in one engine and fails in another: vary the physics, one setting at a time."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import get_args

from harness.analysis.diagnosis.checkup import checkup
from harness.analysis.diagnosis.record import Experiment
from harness.analysis.diagnosis.search import Candidate, Clinic
from harness.analysis.faults import Change
from harness.contract import PDMode
from harness.errors import SetupError
from harness.results import Envelope
from harness.rollout import Subject

FRICTIONS = (0.5, 1.0, 2.0)
ARMATURES = (0.01, 0.05)
"""In kg m^2, added to every joint: the rotors of a small and of a large geared motor."""


def experiments(subject: Subject, clinic: Clinic) -> Iterator[Experiment]:
    varied = [(f"friction {mu:g}", subject, checkup(Envelope(subject), friction=mu)) for mu in FRICTIONS]
    for change in _settings(subject):
        with suppress(SetupError):
            varied.append((change.description, change.apply(subject), dict(clinic.scenarios)))
    for setting, changed, scenarios in varied:
        replace(clinic, scenarios=scenarios).examine([candidate := Candidate(changed)])
        yield Experiment(engine=clinic.engine, setting=setting, complaints=candidate.complaints)


def _settings(subject: Subject) -> Iterator[Change]:
    for divisor in (2, 4):
        step = subject.wiring.physics_dt / divisor
        yield Change("step", f"`physics_dt: {step:g}`", {"physics_dt": step})
    for mode in get_args(PDMode):
        if mode != subject.contract.pd:
            yield Change("PD mode", f"`pd: {mode}`", {"pd": mode})
    for extra in ARMATURES:
        armature = {joint.name: joint.armature + extra for joint in subject.robot.joints}
        yield Change("armature", f"{extra:g} kg m^2 more armature", {"robot": {"armature": armature}})
