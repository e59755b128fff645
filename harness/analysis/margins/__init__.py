"""Margins: the most of each disturbance that a policy tolerates."""

from harness.analysis.margins.check import as_measurement
from harness.analysis.margins.record import Margin, Margins
from harness.analysis.margins.search import find_margins

__all__ = ["Margin", "Margins", "as_measurement", "find_margins"]
