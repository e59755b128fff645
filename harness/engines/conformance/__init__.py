"""One suite that every engine must pass. Each check sets an engine against an oracle that uses no engine."""

from harness.engines.conformance import contact, dynamics, joints
from harness.engines.conformance.bench import CHECKS, MODEL_CHECKS, Agreement, specimen

__all__ = ["CHECKS", "MODEL_CHECKS", "Agreement", "contact", "dynamics", "joints", "specimen"]
