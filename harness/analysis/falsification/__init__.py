"""Falsification: search inside a policy's claims for a failure, and shrink it to the simplest one."""

from harness.analysis.falsification.record import Failure, Falsification, failures_folder, saved_failures
from harness.analysis.falsification.search import falsify

__all__ = ["Failure", "Falsification", "failures_folder", "falsify", "saved_failures"]
