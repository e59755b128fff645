"""What a diagnosis found."""

from typing import Any, Literal

from harness.analysis.attachments import Attachment
from harness.analysis.faults import as_yaml
from harness.results.record import Record

MASKING = ("gains", "command scale")


class Evidence(Record):
    """One trial of the check-up, before and after a correction."""

    trial: str
    before: str
    after: str


class Correction(Record):
    kind: str
    description: str
    change: dict[str, Any]
    """The keys of a contract that `extends` the present one."""
    badness: float
    """Of tracking, calm and plausibility together, on a logarithmic scale. Lower is better."""
    is_close: bool
    """Whether the evidence cannot tell it from the best."""
    evidence: tuple[Evidence, ...]
    mends: tuple[str, ...] = ()
    """The contract's oddities that it does away with."""
    doubts: tuple[str, ...] = ()
    """The oddities that it brings, and the trials that still go wrong."""

    @property
    def yaml(self) -> str:
        return as_yaml(self.change)


class Experiment(Record):
    """One setting of the physics, varied in an engine where the policy fails."""

    engine: str
    setting: str
    complaints: dict[str, str]
    """Empty if it closes the gap."""


class Diagnosis(Attachment):
    name = "diagnosis"

    finding: Literal["works", "one fits", "several fit", "weak fit", "none fits", "engine gap"]
    complaints: dict[str, dict[str, str]]
    """By engine, and by trial of the check-up."""
    oddities: tuple[str, ...] = ()
    """Where the contract as given departs from what the public training stacks do."""
    tried: int = 0
    corrections: tuple[Correction, ...] = ()
    """Those that restore tracking, best first."""
    experiments: tuple[Experiment, ...] = ()

    @property
    def summary(self) -> str:
        working = " and ".join(engine for engine, complaints in self.complaints.items() if not complaints)
        failing = " and ".join(engine for engine, complaints in self.complaints.items() if complaints)
        confirm = "Confirm a correction against the training configuration or a recorded trace."
        if any(kind in correction.kind for correction in self.corrections[:1] for kind in MASKING):
            confirm += " A change of gains or of the command's scale can also just hide another fault."
        if self.finding == "works":
            return f"It stays up and does its task in {working}, so no correction is proposed."
        if self.finding == "engine gap":
            closing = [f"{each.setting} in {each.engine}" for each in self.experiments if not each.complaints]
            closes = (
                f"The gap closes with {', or with '.join(closing)}." if closing else "No one setting closes the gap."
            )
            return f"It works in {working} but not in {failing}, so the wiring is not the likely cause. {closes}"
        if self.finding == "none fits":
            return (
                f"None of the {self.tried} corrections that were tried restores tracking. The cause may be a value "
                "that cannot be guessed, such as a gain or the default pose, or the robot's model, or the policy."
            )
        if self.finding == "weak fit":
            return (
                f"Of {self.tried} corrections, the best helps, but it is an unlikely one or leaves some trials wrong. "
                "It may only hide the cause. Confirm it against the training configuration or a recorded trace."
            )
        if self.finding == "several fit":
            count = sum(correction.is_close for correction in self.corrections)
            return f"{count} of {self.tried} corrections fit about equally well, and trials cannot choose. {confirm}"
        return f"Of {self.tried} corrections, one fits clearly best. {confirm}"
