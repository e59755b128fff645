"""Check a policy against its TorchScript export, and its contract against a trace from training."""

from harness.analysis.verify.export import export_parity
from harness.analysis.verify.parity import Parity
from harness.analysis.verify.replay import trace_parity

__all__ = ["Parity", "export_parity", "trace_parity"]
