"""From a policy that fails to the corrections that make it work."""

from collections.abc import Sequence

from harness.analysis.diagnosis.checkup import STRAIGHT, checkup, is_level, run_off
from harness.analysis.diagnosis.engine_gap import experiments
from harness.analysis.diagnosis.plausibility import ODD
from harness.analysis.diagnosis.record import Correction, Diagnosis, Evidence
from harness.analysis.diagnosis.search import Candidate, Clinic, neighbours
from harness.analysis.faults import OF_SIGHT
from harness.analysis.faults.change import RARE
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
    tried = _search(clinic, patient, pairs)
    fitting = [each for each in tried if clinic.has_examined(each) and _fits(each, patient)]
    if len(fitting) > 1:
        clinic.strain(fitting, run_off(Envelope(subject)))
    fitting.sort(key=lambda each: each.badness)
    corrections = tuple(_correction(patient, each, fitting[0]) for each in fitting)
    close = sum(correction.is_close for correction in corrections)
    is_weak = close and (fitting[0].complaints or not _is_plausible(fitting[0], patient))
    return Diagnosis(
        finding="weak fit" if is_weak else "several fit" if close > 1 else "one fits" if close else "none fits",
        complaints=complaints,
        oddities=tuple(patient.oddities),
        tried=len(tried),
        corrections=corrections,
    )


def _search(clinic: Clinic, patient: Candidate, pairs: bool) -> list[Candidate]:
    telling, candidates = next(iter(patient.complaints)), neighbours(patient)
    if not is_level(clinic.scenarios[telling]):  # any change might get through by luck, so it needs a reason
        mending = [each for each in candidates if each.implausibility < patient.implausibility]
        seeing = [each for each in candidates if each.changes[0].kind in OF_SIGHT]
        return clinic.search(list(dict.fromkeys(mending + seeing)), telling)
    tried = clinic.search(candidates, telling)
    for lead in tried[: LEADS * pairs]:
        if all(each.complaints for each in tried):
            seconds = [each for each in neighbours(lead) if _is_plausible(each, lead, allowing=ODD)]
            tried += clinic.search(seconds, next(iter(lead.complaints)))
    return tried


def _is_plausible(candidate: Candidate, patient: Candidate, allowing: float = 0.0) -> bool:
    return round(candidate.implausibility - patient.implausibility - allowing, 6) <= RARE


def _fits(candidate: Candidate, patient: Candidate) -> bool:
    """It must explain the trials better than a policy that is just weak would, and at least get it walking."""
    if candidate.badness > patient.badness - CLOSE:
        return False
    could_not_walk = STRAIGHT in patient.complaints or not patient.stays_up
    walks = STRAIGHT not in candidate.complaints and candidate.stays_up
    return not candidate.complaints or (could_not_walk and walks and _is_plausible(candidate, patient))


def _correction(patient: Candidate, cured: Candidate, best: Candidate) -> Correction:
    trials = [(name, before.summary, cured.readings[name].summary) for name, before in patient.readings.items()]
    return Correction(
        kind=" and ".join(dict.fromkeys(change.kind for change in cured.changes)),
        description="; ".join(change.description for change in cured.changes),
        change=_keys(cured),
        badness=round(cured.badness, 3),
        is_close=cured.badness < best.badness + CLOSE,
        evidence=tuple(Evidence(trial=name, before=before, after=after) for name, before, after in trials),
        mends=tuple(words for words in patient.oddities if words not in cured.oddities),
        doubts=(
            *(words for words in cured.oddities if words not in patient.oddities),
            *(f"{name}: still {complaint}" for name, complaint in cured.complaints.items()),
            *(f"{name}: {reading.complaint}" for name, reading in cured.strains.items() if not reading.stayed_up),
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
