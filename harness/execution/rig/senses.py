"""A perceptive policy's readings on a rig: how the harness receives them, and how its simulated robot sends them."""

from collections import defaultdict

import numpy as np

from harness import frames
from harness.contract.sensors import Readings
from harness.frames import Array
from harness.hardware.clock import Clock
from harness.hardware.monitor import LISTEN_PERIOD
from harness.hardware.rigfile import Rig
from harness.hardware.shared_memory.segment import path_of
from harness.hardware.shared_memory.senses import SensesChannels
from harness.hardware.signals import Fault
from harness.robot import State
from harness.rollout import Subject
from harness.scenario import Trial
from harness.sensors.senses import Senses
from harness.trace.readings import Held


def _channels(subject: Subject, rig: Rig) -> SensesChannels:
    assert rig.shared_memory
    return SensesChannels(path_of(rig.shared_memory), subject.contract.sensors)


class Receiver:
    """A reading that is older than its budget by the rig's `sensor_timeout` is a fault."""

    def __init__(self, subject: Subject, rig: Rig, clock: Clock) -> None:
        sensors, self._channels, self._clock = subject.contract.sensors, _channels(subject, rig), clock
        self._timeouts = {name: age + rig.limits.sensor_timeout for name, age in sensors.oldest.items()}
        self._readings, self._stamps = sensors.blank(1), dict[str, float]()
        self._target_stamp: float | None = None
        self.has_answered = True
        """Whether the goal comes from the robot's localisation, and not from the last `aim`."""
        self._seen: dict[str, list[tuple[int, Array]]] = defaultdict(list)

    def listen(self) -> None:
        """Wait for a reading of each sensor."""
        deadline = self._clock.now() + max(self._timeouts.values())
        while self._stamps.keys() != self._timeouts.keys():
            if self._clock.now() > deadline:
                raise Fault("no reading", f"nothing comes on {', '.join(sorted(self._timeouts.keys() - self._stamps))}")
            self._clock.wait(self._clock.now() + LISTEN_PERIOD)
            self.read(None)

    def aim(self, goal: tuple[float, float]) -> None:
        """Send the robot's localisation a target. Until it answers, the goal is the target itself."""
        if "goal" in self._readings:
            self._stamps["goal"] = self._target_stamp = self._clock.wall()
            self._readings["goal"][0], self.has_answered = goal, False
            self._channels.write("target", self._target_stamp, np.array(goal))

    def read(self, row: int | None) -> Readings:
        """The newest of each. With a row, they are kept for the trace."""
        self._take(row)
        for name, age in self.ages.items():
            if not abs(age) <= self._timeouts[name]:
                raise Fault(f"stale {name}", f"{1000 * age:.0f} ms old, past {1000 * self._timeouts[name]:.0f} ms")
        return self._readings

    @property
    def ages(self) -> dict[str, float]:
        return {name: self._clock.wall() - stamp for name, stamp in self._stamps.items()}

    def seen(self) -> dict[str, Held]:
        """What has been read since row 0."""
        return {name: Held.of(changes, self._readings[name].shape[1]) for name, changes in self._seen.items()}

    def _take(self, row: int | None) -> None:
        if row == 0:
            self._seen.clear()
        for name, reading in self._readings.items():
            message = self._channels.news(name)
            if message is not None and name == "goal" and self._target_stamp not in (None, message["target_stamp"]):
                message = None  # it leads to an earlier target
            if message is not None:
                if not np.isfinite(message["values"]).all():
                    raise Fault(f"corrupt {name}", "a value is not finite")
                reading[0], self._stamps[name] = message["values"], float(message["stamp"])
                self.has_answered |= name == "goal"
            if row == 0 or (row and message is not None):
                self._seen[name].append((row, Held.packed(reading[0].copy())))


class Sender:
    """The sensors and the localisation of a simulated robot. Its goal is the trial's, until it is sent a target."""

    def __init__(self, subject: Subject, rig: Rig, trial: Trial, period: float, clock: Clock) -> None:
        self._senses = Senses(subject.contract.sensors, subject.robot, subject.surfaces, trial, period)
        self._channels, self._period, self._clock = _channels(subject, rig), period, clock
        self._has_goal = subject.contract.sensors.goal is not None
        self._row, self._targets = 0, [(0, 0.0)]
        """The row from which each target held, and its stamp."""

    def tick(self, state: State) -> None:
        if self._has_goal and (target := self._channels.news("target")) is not None:
            facing = frames.facing(state.base_quat_w)
            offset = frames.rotate(facing, np.array([*target["values"], 0.0], float))
            self._senses.goal = (state.base_pos_w + offset)[:2]
            self._targets.append((self._row, float(target["stamp"])))
        if self._row >= self._senses.wakes:
            wall = self._clock.wall()
            for name, values in self._senses.update(self._row, state.qpos).items():
                measured = self._senses.measured(name, self._row)
                aimed = {"target_stamp": max(t for t in self._targets if t[0] <= measured)[1]} if name == "goal" else {}
                self._channels.write(name, wall - (self._row - measured) * self._period, values, **aimed)
        self._row += 1
