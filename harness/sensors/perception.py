"""The sensors of a batch of trials: the readings in force at each control step, and a record of them."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from harness.contract.sensors import Readings, Sensors
from harness.errors import SetupError
from harness.frames import Array
from harness.robot import Robot, State
from harness.robot.surfaces import Surfaces
from harness.scenario import Scenario, Sight, Stand, Trial
from harness.sensors.senses import Senses
from harness.trace.readings import Held

BURIED = 0.9
"""The share of its rays that the link may block before a sensor counts as inside it."""


class Perception:
    """Each trial is measured by itself, so its readings do not depend on the batch."""

    def __init__(
        self, sensors: Sensors, robot: Robot, surfaces: Surfaces | None, trials: Sequence[Trial], dt: float
    ) -> None:
        self._senses = [Senses(sensors, robot, surfaces, trial, dt) for trial in trials]
        self._readings = sensors.blank(len(trials))
        self._seen: list[dict[str, list[tuple[int, Array]]]] = [defaultdict(list) for _ in trials]

    def read(self, row: int, state: State, running: Array) -> Readings:
        """Call it at every control step, with the true state. The arrays that it returns are reused."""
        for index in np.flatnonzero(running).tolist():
            if row >= self._senses[index].wakes:
                for name, reading in self._senses[index].update(row, state.qpos[index]).items():
                    self._readings[name][index] = reading
                    self._seen[index][name].append((row, Held.packed(reading)))
        return self._readings

    def seen(self, index: int, rows: int) -> dict[str, Held]:
        """What one trial's policy was given in its first rows."""
        kept = {name: [each for each in seen if each[0] < rows] for name, seen in self._seen[index].items()}
        return {name: Held.of(changes, self._readings[name].shape[1]) for name, changes in kept.items()}


def check_sensors(sensors: Sensors, robot: Robot, surfaces: Surfaces | None, dt: float) -> None:
    """Build the sensors once, and refuse one that is buried in the link that carries it."""
    senses = Senses(sensors, robot, surfaces, Scenario(Stand(), sight=Sight(noise=0)).trial(0), dt)
    for name, mount in senses.mounts.items():
        if (blocked := np.isfinite(mount.unblocked).mean()) > BURIED:
            raise SetupError(
                f"{robot.links[mount.link].name} blocks {blocked:.0%} of the rays of {name}. Check its `body`, "
                "`position` and `angles`. If it looks through a cover, start its `range` beyond that."
            )
