"""When the controller's targets reach the motors: late, unevenly or never, in the same way in every engine."""

from collections.abc import Sequence

import numpy as np

from harness.frames import Array
from harness.scenario import Trial


class TargetLink:
    """At each physics step the motors follow the newest target that has arrived, and at first `initial`."""

    def __init__(
        self, trials: Sequence[Trial], initial: Array, rows: int, substeps: int, dt: float, own_delay: float = 0.0
    ) -> None:
        """`own_delay` is the robot's, to which each trial's adds."""
        self._sent = np.empty((len(trials), rows + 1, initial.shape[-1]))
        self._sent[:, 0] = initial
        self._trials = np.arange(len(trials))[:, None]
        self._newest = None
        variations = (trial.variations for trial in trials)
        if own_delay or any(v.action_delay or v.jitter or v.dropped_frames for v in variations):
            self._newest = np.stack([_newest_arrived(trial, rows, substeps, dt, own_delay) for trial in trials], axis=1)

    def send(self, row: int, target: Array) -> Array:
        """Send (trials, joints) targets, and return those in force at each physics step until the next."""
        if self._newest is None:
            return target[:, None]
        self._sent[:, row + 1] = target
        in_force: Array = self._sent[self._trials, self._newest[row]]
        return in_force


def _newest_arrived(trial: Trial, rows: int, substeps: int, dt: float, own_delay: float) -> Array:
    """(rows, substeps): one more than the row of the newest target that has arrived, or 0 if none has."""
    varied = trial.variations
    delay = own_delay + varied.action_delay + varied.jitter * trial.random("jitter").random(rows)
    arrival = np.arange(rows) * substeps + np.rint(delay / dt).astype(int)
    arrives = (trial.random("dropped frames").random(rows) >= varied.dropped_frames) & (arrival < rows * substeps)
    newest = np.zeros(rows * substeps, dtype=np.int32)
    np.maximum.at(newest, arrival[arrives], np.flatnonzero(arrives) + 1)
    return np.maximum.accumulate(newest).reshape(rows, substeps)
