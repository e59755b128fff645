"""Mutation testing of a gate: plant each fault, and see which test catches it."""

from harness.analysis.audit.auditor import Suite, plant_each
from harness.analysis.audit.record import Audit, Planted

__all__ = ["Audit", "Planted", "Suite", "plant_each"]
