"""Statistics over trials, checks, baselines and the saved run."""

from harness.results.baseline import compare
from harness.results.checks import Check, Ledger, Limit
from harness.results.envelope import Envelope
from harness.results.folder import RunFolder, load_run, open_run
from harness.results.measurement import Measurement, Sample
from harness.results.pairs import Pair
from harness.results.record import Run
from harness.results.trials import Trials

__all__ = [
    "Check",
    "Envelope",
    "Ledger",
    "Limit",
    "Measurement",
    "Pair",
    "Run",
    "RunFolder",
    "Sample",
    "Trials",
    "compare",
    "load_run",
    "open_run",
]
