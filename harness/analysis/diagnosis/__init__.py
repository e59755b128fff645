"""Diagnosis: why a policy falls or tracks badly. It proposes corrections, and never applies them."""

from harness.analysis.diagnosis.diagnose import diagnose
from harness.analysis.diagnosis.record import Correction, Diagnosis

__all__ = ["Correction", "Diagnosis", "diagnose"]
