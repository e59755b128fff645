"""Who controls each trial: the policy or, after a switch, its companion."""

from collections.abc import Sequence

import numpy as np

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

    def decide(self, state: State, command: Array) -> Decision:
        """The observation and action are the policy's throughout; the targets are what the motors get."""
        own = self._controllers["policy"].step(state, command)
        if not self._with_companion.any():
            return own
        other = self._controllers["companion"].step(state, command)
        target = np.where(self._with_companion[:, None], other.target, own.target)
        return Decision(own.observation, own.action, target, np.where(self._with_companion, other.valid, own.valid))
