"""From a policy that fails to the corrections that make it work."""

from collections.abc import Sequence

from harness.analysis.diagnosis.checkup import checkup
from harness.analysis.diagnosis.engine_gap import experiments
from harness.analysis.diagnosis.record import Correction, Diagnosis, Evidence
from harness.analysis.diagnosis.search import Candidate, Clinic
from harness.contract.partial import Partial, Values
from harness.execution.executor import Executor
from harness.results import Envelope
from harness.rollout import Subject

CLOSE = 0.25
"""In badness. Corrections that are nearer than this to the best are as likely."""
LEADS = 3
"""How many of the changes that helped most are tried with a second one."""


def diagnose(
    subject: Subject, engines: Sequence[str] = ("mujoco",), *, pairs: bool = True, executor: Executor | None = None
) -> Diagnosis:
    """Corrections are tried in the first engine. With `pairs`, two at once are tried if no single one is enough."""
    clinics = {engine: Clinic(checkup(Envelope(subject)), engine, executor) for engine in engines}
    patients = {engine: Candidate(subject) for engine in engines}
    for engine, clinic in clinics.items():
        clinic.examine([patients[engine]])
    complaints = {engine: patient.complaints for engine, patient in patients.items()}
    if not any(complaints.values()):
        return Diagnosis(finding="works", complaints=complaints)
    if not all(complaints.values()):
        found = [each for engine in engines if complaints[engine] for each in experiments(subject, clinics[engine])]
        return Diagnosis(finding="engine gap", complaints=complaints, experiments=tuple(found))
    clinic, patient = clinics[engines[0]], patients[engines[0]]
    tried = clinic.search(patient)
    for lead in tried[: LEADS * pairs]:
        if all(candidate.complaints for candidate in tried):
            tried += clinic.search(lead)
    fitting = sorted((each for each in tried if clinic.has_cured(each)), key=lambda each: each.badness)
    corrections = tuple(_correction(patient, each, fitting[0]) for each in fitting)
    close = sum(correction.is_close for correction in corrections)
    return Diagnosis(
        finding="several fit" if close > 1 else "one fits" if close else "none fits",
        complaints=complaints,
        tried=len(tried),
        corrections=corrections,
    )


def _correction(patient: Candidate, cured: Candidate, best: Candidate) -> Correction:
    return Correction(
        kind=" and ".join(dict.fromkeys(change.kind for change in cured.changes)),
        description="; ".join(change.description for change in cured.changes),
        change=_keys(cured),
        badness=round(cured.badness, 3),
        is_close=cured.badness < best.badness + CLOSE,
        evidence=tuple(
            Evidence(trial=name, before=before.summary, after=cured.readings[name].summary)
            for name, before in patient.readings.items()
        ),
    )


def _keys(cured: Candidate) -> Values:
    """One change's own keys. For two, the final value of each key that either touched."""
    if len(cured.changes) == 1:
        return cured.changes[0].keys
    touched = {key for change in cured.changes for key in Partial.of(change.keys, "").values}
    contract = cured.subject.contract
    final = Partial.of(contract.model_dump(mode="json"), "").values | Partial.of(contract.plain(), "").values
    return Partial({key: value for key, value in final.items() if key in touched}).nested()
