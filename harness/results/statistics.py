"""Intervals and tests. They use `scipy.special`, which loads on first use and ten times faster than `scipy.stats`."""

import math
from collections.abc import Sequence
from itertools import count

import numpy as np
import scipy

from harness.frames import Array

ALPHA = 0.05


def success_interval(successes: int, trials: int, tail: float = ALPHA / 2) -> tuple[float, float]:
    """Clopper and Pearson's exact interval, with probability `tail` outside each end."""
    failures = trials - successes
    low = scipy.special.betaincinv(successes, failures + 1, tail) if successes else 0.0
    high = scipy.special.betaincinv(successes + 1, failures, 1 - tail) if failures else 1.0
    return float(low), float(high)


def trials_to_show(rate: float, required: float) -> int | None:
    """The fewest trials at which this success rate clears `required`, or falls clear of it, at 95% confidence."""
    for trials in np.unique(np.geomspace(10, 100_000, 200).astype(int)).tolist():
        low, high = success_interval(round(rate * trials), trials, ALPHA)
        if low >= required or high < required:
            return int(trials)
    return None


def quantile(values: Array, share: float, lost: float) -> float:
    """A quantile in which NaN stands for `lost`, which may be infinite."""
    ordered = np.sort(np.where(np.isnan(values), lost, values))
    position = share * (len(ordered) - 1)
    low, high = float(ordered[math.floor(position)]), float(ordered[math.ceil(position)])
    if math.isinf(low) or math.isinf(high):
        return low if math.isinf(low) else high
    return low + (high - low) * (position % 1)


def holm(p_values: Sequence[float], alpha: float) -> list[bool]:
    """Which are significant, with at most the chance `alpha` of any false alarm among them all."""
    order = np.argsort(p_values)
    passes = np.asarray(p_values, dtype=float)[order] <= alpha / np.arange(len(order), 0, -1)
    significant = np.zeros(len(order), dtype=bool)
    significant[order] = np.logical_and.accumulate(passes)
    return [bool(flag) for flag in significant]


def tarone(p_values: Sequence[float], least_possible: Sequence[float], alpha: float) -> list[bool]:
    """The same for exact tests on counts. One with too few failures ever to be significant uses up no chance."""
    share = next(k for k in count(1) if sum(least <= alpha / k for least in least_possible) <= k)
    return [p <= alpha / share for p in p_values]
