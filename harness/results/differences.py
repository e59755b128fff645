"""How much worse one run's values are than another's, and how sure that is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from harness.frames import Array
from harness.results.statistics import ALPHA, success_interval

Strata = Sequence[tuple[Array, Array]]
"""For each case, the values before and after, with higher meaning worse."""


@dataclass(frozen=True)
class Difference:
    """`after - before`, with bounds at 95% each, and one-sided p-values against the margin."""

    before: float
    after: float
    low: float
    high: float
    p_worse: float
    p_better: float
    count: int
    least_p: float | None = None
    """For a test on counts: the smallest p-value that this many failures could have given."""

    def trials_needed(self, margin: float) -> int | None:
        """When the bounds, which close as one over root n, would have the margin outside them."""
        estimate = self.after - self.before
        reach, room = self.high - estimate, abs(margin - estimate)
        if estimate > margin:
            reach *= 2.2  # a regression must also survive the correction for the whole suite
        if not room or not math.isfinite(reach):
            return None
        return max(self.count + 1, math.ceil(self.count * (reach / room) ** 2))


def mean_difference(strata: Strata, paired: bool, margin: float) -> Difference | None:
    """Student's t on the mean over cases, with each case's own spread, so that unlike cases add no noise."""
    before, after, terms = [], [], []
    for old, new in strata:
        keep_old, keep_new = np.isfinite(old), np.isfinite(new)  # falls are the success rate's business
        old, new = (old[keep_old & keep_new], new[keep_old & keep_new]) if paired else (old[keep_old], new[keep_new])
        if len(old) and len(new):
            before.append(old.mean())
            after.append(new.mean())
            terms += [new - old] if paired else [old, new]
    if not terms:
        return None
    estimate, count = float(np.mean(after) - np.mean(before)), sum(map(len, terms)) // (1 if paired else 2)
    freedom = sum(len(term) - 1 for term in terms)
    if freedom == 0:
        return Difference(float(np.mean(before)), float(np.mean(after)), -math.inf, math.inf, 1.0, 1.0, count)
    pooled = sum(((term - term.mean()) ** 2).sum() for term in terms) / freedom
    error = max(math.sqrt(pooled * sum(1 / len(term) for term in terms)) / len(before), 1e-12)
    reach = error * float(scipy.special.stdtrit(freedom, 1 - ALPHA))
    p_worse, p_better = (float(scipy.special.stdtr(freedom, (margin - sign * estimate) / error)) for sign in (1, -1))
    return Difference(
        float(np.mean(before)), float(np.mean(after)), estimate - reach, estimate + reach, p_worse, p_better, count
    )


def rate_difference(strata: Strata, paired: bool, margin: float) -> Difference | None:
    """Exact tests on failures, given as 1 or 0: McNemar's for pairs, and otherwise Fisher's."""
    old, new = (np.concatenate(side) > 0 for side in zip(*strata, strict=True))
    if not len(old) or not len(new):
        return None
    before, after = float(old.mean()), float(new.mean())
    if paired:
        worse, better, sizes = int((new & ~old).sum()), int((old & ~new).sum()), (len(new), len(new))
        p_worse, p_better = (
            float(scipy.special.bdtrc(k - 1, worse + better, 0.5)) if k else 1.0 for k in (worse, better)
        )
        least_p = 0.5 ** (worse + better)
    else:
        worse, better, sizes = int(new.sum()), int(old.sum()), (len(new), len(old))
        p_worse, p_better = _fisher(worse, better, *sizes), _fisher(better, worse, *sizes[::-1])
        most = min(worse + better, len(new))
        least_p = _fisher(most, worse + better - most, *sizes)
    # Newcombe's way to combine the intervals of two shares.
    shares = worse / sizes[0], better / sizes[1]
    (worse_low, worse_high), (better_low, better_high) = (
        success_interval(count, size, ALPHA) for count, size in zip((worse, better), sizes, strict=True)
    )
    low = after - before - math.hypot(shares[0] - worse_low, better_high - shares[1])
    high = after - before + math.hypot(worse_high - shares[0], shares[1] - better_low)
    p_worse, p_better = p_worse if after - before > margin else 1.0, p_better if before - after > margin else 1.0
    return Difference(before, after, low, high, p_worse, p_better, len(new), least_p)


def _fisher(these: int, those: int, size: int, other_size: int) -> float:
    """The chance that at least `these` of all the failures fall in the first group."""
    total = these + those
    ways = sum(math.comb(size, k) * math.comb(other_size, total - k) for k in range(these, total + 1))
    return ways / math.comb(size + other_size, total)
