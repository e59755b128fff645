"""Who controls each trial: the policy or, after a switch, its companion."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from harness.contract.sensors import Readings
from harness.controller import Decision
from harness.errors import SetupError
from harness.frames import Array
from harness.robot import State
from harness.rollout.subject import Subject
from harness.scenario import Switch, Trial


class Pilot:
    """Gives each trial's decisions and gains from whichever controller has it."""

    def __init__(self, subject: Subject, trials: Sequence[Trial]) -> None:
        terrains = [trial.terrain for trial in trials]
        self._controllers = {"policy": subject.controller(terrains)}
        if any(isinstance(event, Switch) for trial in trials for event in trial.events):
            if subject.companion is None:
                raise SetupError("a scenario switches policies, but the contract names no `companion`.")
            self._controllers["companion"] = subject.companion.controller(terrains)
        self._scales = np.array([(trial.variations.kp_scale, trial.variations.kd_scale) for trial in trials])
        self._with_companion = np.zeros(len(trials), dtype=bool)
        self.kp, self.kd = self._scales[:, :1] * subject.wiring.kp, self._scales[:, 1:] * subject.wiring.kd

    def keep(self, trials: Array) -> None:
        """Go on with only these of its trials, numbered anew. One that is named twice forks."""
        for controller in self._controllers.values():
            controller.keep(trials)
        self._scales, self._with_companion = self._scales[trials], self._with_companion[trials]
        self.kp, self.kd = self.kp[trials], self.kd[trials]

    def switch(self, trial: int, event: Switch[float]) -> None:
        controller = self._controllers[event.to]
        controller.reset(np.array([trial]))
        self._with_companion[trial] = event.to == "companion"
        self.kp[trial], self.kd[trial] = self._scales[trial, :, None] * (
            controller.wiring.kp,
            controller.wiring.kd,
        )

    def decide(self, state: State, command: Array, readings: Readings) -> Decision:
        """The observation and action are the policy's throughout; the targets are what the motors get."""
        own = self._controllers["policy"].step(state, command, readings)
        if not self._with_companion.any():
            return own
        other = self._controllers["companion"].step(state, command, readings)
        target = np.where(self._with_companion[:, None], other.target, own.target)
        return Decision(own.observation, own.action, target, np.where(self._with_companion, other.valid, own.valid))


def shares_of(subjects: Sequence[Subject]) -> list[tuple[Subject, slice]]:
    """Each run of trials that have one subject."""
    runs = [list(run) for _, run in groupby(range(len(subjects)), subjects.__getitem__)]
    return [(subjects[run[0]], slice(run[0], run[-1] + 1)) for run in runs]


class Crew:
    """A pilot for each subject of a mixed batch."""

    def __init__(self, shares: Sequence[tuple[Subject, slice]], trials: Sequence[Trial]) -> None:
        self._pilots = [(Pilot(subject, trials[share]), share) for subject, share in shares]

    @property
    def kp(self) -> Array:
        return np.vstack([pilot.kp for pilot, _ in self._pilots])

    @property
    def kd(self) -> Array:
        return np.vstack([pilot.kd for pilot, _ in self._pilots])

    def keep(self, trials: Array) -> None:
        """Those of one subject must stay together."""
        pilots, self._pilots = self._pilots, []
        for pilot, share in pilots:
            if len(places := np.flatnonzero((share.start <= trials) & (trials < share.stop))):
                pilot.keep(trials[places] - share.start)
                self._pilots.append((pilot, slice(places[0], places[-1] + 1)))

    def switch(self, trial: int, event: Switch[float]) -> None:
        pilot, share = next((pilot, share) for pilot, share in self._pilots if trial < share.stop)
        pilot.switch(trial - share.start, event)

    def decide(self, state: State, command: Array, readings: Readings) -> Decision:
        decisions = (
            pilot.decide(state[share], command[share], {name: reading[share] for name, reading in readings.items()})
            for pilot, share in self._pilots
        )
        return Decision(*map(np.concatenate, zip(*(vars(decision).values() for decision in decisions), strict=True)))
