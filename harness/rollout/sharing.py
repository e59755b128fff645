"""Trials that begin alike are simulated as one, until something happens to them that differs."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from harness.frames import Array
from harness.scenario import Trial


def beginning(trial: Trial) -> Trial:
    """Equal for trials that go alike until their events differ or one's time is up. Their random numbers are too."""
    return replace(trial, seconds=0, events=())


class Sharing:
    """Which trials of a batch are simulated. Each of the others follows one of those, or is over."""

    def __init__(self, beginnings: Sequence[Hashable]) -> None:
        first: dict[Hashable, int] = {}
        self.leader = np.array([first.setdefault(key, trial) for trial, key in enumerate(beginnings)])
        """For each trial, the one that is simulated for it."""
        self.simulated = np.arange(len(beginnings))
        """Those trials, in order. Before the first `regroup`, all."""
        self.place = self.simulated
        """For each running trial, where its leader is in `simulated`."""
        self.has_followers = False

    def regroup(self, running: Array, events: Mapping[int, Sequence[Hashable]]) -> Array:
        """Part the trials whose events differ at this control step, and drop those that are over.

        Returns, for each trial that is simulated from here on, the one that was simulated for it so far.
        """
        before, self.leader, trials = self.leader, self.leader.copy(), np.flatnonzero(running)
        first: dict[Hashable, int] = {}
        for trial, leader in zip(trials.tolist(), before[trials].tolist(), strict=True):
            self.leader[trial] = first.setdefault((leader, *events.get(trial, ())), trial)
        self.simulated = np.array(list(first.values()))
        self.place = np.where(running, np.searchsorted(self.simulated, self.leader), 0)
        self.has_followers = len(self.simulated) < len(trials)
        sources: Array = before[self.simulated]
        return sources
