"""The same trials in two engines."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from harness.metrics import Metric
from harness.results.measurement import Measurement, Sample
from harness.results.trials import Entry, Trials
from harness.results.wording import quantity


@dataclass(frozen=True)
class Pair:
    """Gaps between the engines count only as far as they exceed the gaps between seeds in one engine."""

    first: Trials
    second: Trials

    def rate_gap(self, succeeded: Metric) -> Measurement:
        """The difference between the engines' success rates."""
        counts = [int(np.nansum(trials.values(succeeded))) for trials in (self.first, self.second)]
        gap = replace(succeeded, name=f"{succeeded.name} gap", better="lower")
        note = f"{counts[0]} against {counts[1]} of {len(self.first)}"
        value = np.array([abs(counts[0] - counts[1]) / len(self.first)])
        return Measurement("median", [Sample(gap, value, note=note)], self.first.ledger)

    def gap(self, metric: Metric) -> Measurement:
        """The median difference in a metric between paired trials, less that between seeds."""
        values = {
            entry.record.name: value
            for t in (self.first, self.second)
            for entry, value in zip(t.entries, t.values(metric), strict=True)
        }
        gap = replace(metric, name=f"{metric.name} gap", better="lower")
        return self._beyond_spread(gap, lambda a, b: abs(values[a.record.name] - values[b.record.name]))

    def distance(self, metric: Metric) -> Measurement:
        """The median of a metric of two traces over paired trials, less that between seeds."""

        def between(a: Entry, b: Entry) -> float:
            one, other = a.load(), b.load()
            return np.nan if one.ended_early or other.ended_early else metric(one, other)

        return self._beyond_spread(metric, between)

    def _beyond_spread(self, metric: Metric, between: Callable[[Entry, Entry], float]) -> Measurement:
        paired = list(zip(self.first.entries, self.second.entries, strict=True))
        seeds = [
            between(a, b)
            for trials in (self.first, self.second)
            for a, b in pairwise(trials.entries)
            if a.record.case == b.record.case
        ]
        known = [value for value in seeds if np.isfinite(value)]
        spread = float(np.median(known)) if known else 0.0
        values = np.maximum(np.array([between(a, b) for a, b in paired]) - spread, 0)
        records = [(a if a.record.ended_early else b).record for a, b in paired]
        note = f"beyond the {quantity(spread, metric.unit)} between seeds"
        return Measurement("median", [Sample(metric, values, None, records, note=note)], self.first.ledger)
