"""What an audit found."""

from typing import Literal

from harness.analysis.attachments import Attachment
from harness.results.record import Record

Catcher = Literal["set-up", "test", "baseline"]


class Planted(Record):
    kind: str
    description: str
    outcome: Literal["caught", "missed", "equivalent"]
    by: Catcher | None = None
    """`set-up` is loading or lint refusing to run; `baseline` is a regression from the run without the fault."""
    test: str | None = None
    evidence: str = ""

    @property
    def catcher(self) -> str:
        names = {
            "set-up": "the checks before any trial",
            "test": self.test,
            "baseline": f"the baseline, in {self.test}",
        }
        return (self.by and names[self.by]) or "nothing"


class Audit(Attachment):
    name = "audit"

    faults: tuple[Planted, ...]
    with_baseline: bool
    left_out: tuple[str, ...]
    """The tests that could catch nothing, since they did not pass before any fault."""

    def having(self, outcome: str) -> list[Planted]:
        return [fault for fault in self.faults if fault.outcome == outcome]

    @property
    def summary(self) -> str:
        caught, missed, equivalent = (len(self.having(outcome)) for outcome in ("caught", "missed", "equivalent"))
        needed = sum(fault.by == "baseline" for fault in self.faults)
        words = f"The gate caught {caught} of the {caught + missed} faults that change behaviour"
        words += f", {needed} of them first by comparison with a baseline." if needed else "."
        return words + f" {equivalent} more changed no action." * bool(equivalent)
