"""From successes and failures on a ladder's rungs, where the success rate falls through 80%, and where to look next.

Success is taken to fall along a logistic curve of unknown place and width, so every trial informs the margin.
"""

import math

import numpy as np
import scipy

from harness.frames import Array
from harness.results.statistics import ALPHA

SUCCESS = 0.8
FLUKE = 0.015
"""The chance of a failure far below the margin, or of a success far above it."""
WIDTHS = np.geomspace(0.08, 5, 16)
"""Of the logistic curve, in rungs."""
SCAN = 8
"""Rungs of the first round, spread over the whole ladder so that a recovery can be seen."""
ROUND = 6
LARGEST_ROUND = ROUND + 4
"""With two trials at each of two rungs that are being confirmed."""
CONFIRMING = 5
"""Trials at each of two rungs that settle whether the higher one does better."""
FAR = 4
"""In rungs."""


class Ladder:
    def __init__(self, rungs: int) -> None:
        self.trials, self.successes = np.zeros((2, rungs), dtype=int)
        self._places = np.arange(-2.875, rungs + 4, 0.25)
        shift = scipy.special.logit((SUCCESS - FLUKE) / (1 - 2 * FLUKE))
        curves = scipy.special.expit((self._places[:, None, None] - np.arange(rungs)) / WIDTHS[:, None] + shift)
        self._chance = FLUKE + (1 - 2 * FLUKE) * curves

    def add(self, rung: int, succeeded: bool) -> None:
        self.trials[rung] += 1
        self.successes[rung] += succeeded

    def quantiles(self, *shares: float) -> Array:
        """Of the margin's place, in rungs, given the trials below any recovery."""
        end = recovery[0] + 1 if (recovery := self.recovery()) else None
        chance, trials, successes = self._chance[..., :end], self.trials[:end], self.successes[:end]
        likelihood = np.log(chance) @ successes + np.log1p(-chance) @ (trials - successes)
        belief = np.exp(likelihood - likelihood.max()).sum(axis=1).cumsum()
        places: Array = self._places[np.searchsorted(belief / belief[-1], shares)]
        return places

    def margin(self) -> tuple[int, int, int]:
        """The highest rung that is tolerated, between its bounds at 95%. -1 is none, and `rungs` is off the ladder."""
        low, middle, high = self.quantiles(ALPHA / 2, 0.5, 1 - ALPHA / 2).clip(-1, len(self.trials))
        return math.floor(low), min(math.floor(middle), len(self.trials) - 1), math.ceil(high)

    def recovery(self) -> tuple[int, int] | None:
        """A rung that mostly fails and a far higher one that mostly succeeds, both on enough trials."""
        return self._reversal(CONFIRMING)

    def next_round(self, budget: int) -> list[int]:
        """The rungs to try now: none once the margin is sharp or about `budget` trials are spent."""
        spent, rungs = int(self.trials.sum()), len(self.trials)
        if not spent:
            return [round((rungs - 1) * (step + 1) / SCAN) for step in range(SCAN)]
        suspects = self._reversal(1) if spent < 2 * budget and not self.recovery() else None
        confirming = [rung for rung in suspects or () for _ in range(min(2, CONFIRMING - self.trials[rung]))]
        low, _, high = self.margin()
        if spent >= budget or high - low <= 1:
            return confirming
        # Spread over where the margin may be, rounded up and down in turn so as to try both sides of a cliff.
        places = self.quantiles(*(np.arange(ROUND) + 0.5) / ROUND) + np.arange(ROUND) % 2
        return confirming + [int(rung) for rung in places.clip(0, rungs - 1)]

    def _reversal(self, least_trials: int) -> tuple[int, int] | None:
        known, mostly = self.trials >= least_trials, SUCCESS * self.trials
        failing = np.flatnonzero(known & (self.trials - self.successes >= mostly))
        passing = np.flatnonzero(known & (self.successes >= mostly))
        if len(failing) and len(above := passing[passing >= failing[0] + FAR]):
            return int(failing[0]), int(above[0])
        return None
