"""The sections that show what was attached to a run: margins, falsification, audit and diagnosis."""

from typing import TYPE_CHECKING

from harness.analysis.audit.record import Audit
from harness.analysis.diagnosis.record import Diagnosis
from harness.analysis.falsification.record import Falsification
from harness.analysis.margins.record import Margins

if TYPE_CHECKING:
    from harness.report.page import Context, Report


def margins(report: Report) -> Context | None:
    parts = Margins.attached(report.folder)
    return {"found": Margins.merged(parts)} if parts else None


def falsification(report: Report) -> Context | None:
    return {"searches": found} if (found := Falsification.attached(report.folder)) else None


def audit(report: Report) -> Context | None:
    return {"audit": found[-1]} if (found := Audit.attached(report.folder)) else None


def diagnosis(report: Report) -> Context | None:
    return {"diagnosis": found[-1]} if (found := Diagnosis.attached(report.folder)) else None
