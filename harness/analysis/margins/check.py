"""A margin as a measurement, so that a scenario can hold it to a limit."""

import numpy as np

from harness.analysis.margins.record import Margin
from harness.metrics import Metric
from harness.results import Ledger, Measurement, Sample


def as_measurement(margin: Margin, ledger: Ledger) -> Measurement:
    """A margin of none fails every check."""
    metric = Metric(
        name=f"{margin.axis} margin",
        unit=margin.unit,
        definition="The hardest level that at least 80% of trials tolerate.",
        function=float,
        better="higher" if margin.sign > 0 else "lower",
    )
    note = "; ".join(filter(None, (f"95% interval {margin.spread}", margin.note)))
    return Measurement("median", [Sample(metric, np.array([margin.value]), note=note)], ledger)
