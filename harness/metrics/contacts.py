"""Foot contacts, debounced in one way for every engine."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from harness.contract.schema import Gait
from harness.frames import Array
from harness.trace import Trace

LEAST_SWING = 0.06
"""A foot that is off the ground for less than this many seconds has bounced, not stepped."""


@dataclass(frozen=True, eq=False)
class Contacts:
    """Stance at every physics step."""

    time: Array
    stance: Array
    """(steps, feet)."""

    def since(self, start: float) -> Contacts:
        first = np.searchsorted(self.time, start)
        return Contacts(self.time[first:], self.stance[first:])

    def touchdowns(self, foot: int) -> Array:
        times: Array = self.time[1:][self.stance[1:, foot] & ~self.stance[:-1, foot]]
        return times

    def swings(self, foot: int) -> list[tuple[float, float]]:
        """Lift-off and touchdown of each whole swing."""
        starts, ends = _gaps(self.stance[:, foot])
        return list(zip(self.time[starts].tolist(), self.time[ends].tolist(), strict=True))


def contacts(trace: Trace) -> Contacts:
    rows, substeps, feet = trace.foot_contact.shape
    step = trace.info.dt / substeps
    stance = trace.foot_contact.reshape(-1, feet).copy()
    for foot in stance.T:
        for start, end in zip(*_gaps(foot), strict=True):
            if (end - start) * step < LEAST_SWING - 1e-9:
                foot[start:end] = True
    return Contacts(trace.first_row * trace.info.dt + step * np.arange(rows * substeps), stance)


def _gaps(stance: Array) -> tuple[Array, Array]:
    """Where each run without contact starts and ends, if it has contact on both sides."""
    changes = np.flatnonzero(stance[1:] != stance[:-1]) + 1
    changes = changes if stance[0] else changes[1:]
    ends = changes[1::2]
    return changes[0::2][: len(ends)], ends


def intended_swing(gait: Gait, feet: Sequence[str], time: Array) -> Array:
    """(..., feet): how far the stance mask has each foot through its swing, from 0 to 1, and NaN in stance."""
    touchdown, lift_off = np.array([gait.stance[foot] for foot in feet]).T
    elapsed, length = (time[..., None] / gait.period - lift_off) % 1, (touchdown - lift_off) % 1
    return np.asarray(np.divide(elapsed, length, out=np.full_like(elapsed, np.nan), where=elapsed < length))
