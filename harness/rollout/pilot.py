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

    def switch(self, trial: int, event: Switch[float]) -> None:
        controller = self._controllers[event.to]
        controller.reset(np.array([trial]))
        self._with_companion[trial] = event.to == "companion"
        self.kp[trial], self.kd[trial] = self._scales[trial, :, None] * (
            controller.wiring.kp,
            controller.wiring.kd,
        )

    def decide(self, state: State, command: Array, readings: Readings, _running: Array) -> Decision:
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
    """A pilot for each subject of a mixed batch. One whose trials are over is no longer asked."""

    def __init__(self, shares: Sequence[tuple[Subject, slice]], trials: Sequence[Trial]) -> None:
        self._pilots = [(Pilot(subject, trials[share]), share) for subject, share in shares]
        self._decisions: dict[Pilot, Decision] = {}
        self.kp = np.vstack([pilot.kp for pilot, _ in self._pilots])
        self.kd = np.vstack([pilot.kd for pilot, _ in self._pilots])

    def switch(self, trial: int, event: Switch[float]) -> None:
        pilot, share = next((pilot, share) for pilot, share in self._pilots if trial < share.stop)
        pilot.switch(trial - share.start, event)
        self.kp[share], self.kd[share] = pilot.kp, pilot.kd

    def decide(self, state: State, command: Array, readings: Readings, running: Array) -> Decision:
        flags = running.tolist()
        for pilot, share in self._pilots:
            if any(flags[share]):
                seen = {name: reading[share] for name, reading in readings.items()}
                self._decisions[pilot] = pilot.decide(state[share], command[share], seen, running[share])
        parts = zip(*(vars(decision).values() for decision in self._decisions.values()), strict=True)
        return Decision(*map(np.concatenate, parts))
