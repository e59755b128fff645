"""From the uneven times of a log's samples to the even rows of a trace."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from harness.errors import SetupError
from harness.frames import Array

GAP_PERIODS, LEAST_GAP = 3.5, 0.025
"""Silence is a gap once it lasts this many of the signal's own periods, and this many seconds."""
MOST_DISORDER = 0.5
"""In seconds. A clock that steps further back was reset, and sorting would mix two runs."""


@dataclass(frozen=True, eq=False)
class Samples:
    """Which of a column's rows are used, in the order of their times."""

    rows: Array | slice
    time: Array
    notes: tuple[str, ...]

    @classmethod
    def of(cls, time: Array, present: Array) -> Samples:
        """`present` marks the rows that have a value."""
        rows = np.flatnonzero(present & np.isfinite(time))
        if not len(rows):
            raise SetupError("it has no row with both a time and a value.")
        steps = np.diff(time[rows])
        if len(back := np.flatnonzero(steps < -MOST_DISORDER)):
            raise SetupError(
                f"its clock goes back by {-steps[back[0]]:.3g} s at sample {rows[back[0] + 1] + 1}. "
                "Split the log there, or name a clock that does not restart."
            )
        untimed = int(present.sum()) - len(rows)
        rows = rows[np.argsort(time[rows], kind="stable")]
        is_last = np.r_[np.diff(time[rows]) > 0, True]
        counts = {
            "samples without a time are left out": untimed,
            "samples out of order are sorted": int((steps < 0).sum()),
            "samples with the same time as the next are left out": int((~is_last).sum()),
        }
        rows = rows[is_last]
        is_all = len(rows) == len(time) and not any(counts.values())
        notes = tuple(f"{what}: {count:,}" for what, count in counts.items() if count)
        return cls(slice(None) if is_all else rows, time if is_all else time[rows], notes)

    @cached_property
    def period(self) -> float:
        """The usual time between samples, whether some are lost or they arrive in bursts."""
        steps = np.diff(self.time)
        if not len(steps):
            return np.inf
        multiples = steps / np.median(steps)
        steps = steps[steps <= max(GAP_PERIODS * np.quantile(steps, 0.9, method="lower"), LEAST_GAP)]
        if (np.abs(multiples - np.maximum(multiples.round(), 1)) < 0.2).mean() > 0.95:
            return float(steps.sum() / (steps / np.median(steps)).round().sum())
        return float(steps.mean())

    @cached_property
    def gaps(self) -> Array:
        """(gaps, 2): the times of the samples on either side of each."""
        before = np.flatnonzero(np.diff(self.time) > max(GAP_PERIODS * self.period, LEAST_GAP))
        return np.stack([self.time[before], self.time[before + 1]], axis=1)


class Grid:
    """The rows of a trace, on the log's clock."""

    def __init__(self, start: float, dt: float, rows: int) -> None:
        self.dt, self.time = dt, start + dt * np.arange(rows)
        self.gap = np.zeros(rows, dtype=bool)
        self._latest: tuple[Samples, Array] | None = None

    def interpolated(self, samples: Samples, values: Array) -> Array:
        return np.asarray(np.interp(self.time, samples.time, values[samples.rows]))

    def held(self, samples: Samples, values: Array) -> Array:
        """A value starts at the row nearest to its time, so that holding adds no delay."""
        if self._latest is None or self._latest[0] is not samples:
            self._latest = samples, np.maximum(np.searchsorted(samples.time, self.time + self.dt / 2) - 1, 0)
        held: Array = values[samples.rows][self._latest[1]]
        return held

    def mark_gaps(self, samples: Samples) -> None:
        for first, last in np.searchsorted(self.time, samples.gaps + np.array([0.5, -0.5]) * self.dt):
            self.gap[first:last] = True
