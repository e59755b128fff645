"""The person with the joystick: gives each trial's commands, and steers along a path."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from harness import frames
from harness.contract import Commands, Contract
from harness.frames import Array
from harness.robot import State
from harness.scenario import Command, Follow, Reach, Trial, Walk
from harness.scenario.events import row_at

REACTION = 0.1
"""Seconds between corrections."""
LOOK_AHEAD = 1.6
"""The follower aims at the point of the path that it would reach in this many seconds."""
TURN_GAIN, SIDESTEP_GAIN = 2.0, 1.0
MOST_TURN, MOST_SIDESTEP = 0.8, 0.2


class Operator:
    def __init__(self, trials: Sequence[Trial], contract: Contract, rows: int, dt: float) -> None:
        self._planned = np.zeros((len(trials), rows, 3))
        self._followers: dict[int, _Follower | _Homer] = {}
        self._interval = max(1, round(REACTION / dt))
        self.arrived = np.zeros(len(trials), dtype=bool)
        for index, trial in enumerate(trials):
            if isinstance(trial.task, Walk):
                self._planned[index] = trial.task.vx, trial.task.vy, trial.task.yaw_rate
            elif isinstance(trial.task, Follow):
                self._followers[index] = _Follower(trial.task, contract.commands)
            elif isinstance(trial.task, Reach) and not contract.sensors.goal:
                self._followers[index] = _Homer(complex(*trial.goal), trial.task.speed, contract.commands)
            for event in sorted(trial.events, key=lambda event: event.at):
                if isinstance(event, Command):
                    self._planned[index, row_at(event.at, dt) :] = event.vx, event.vy, event.yaw_rate

    def command(self, row: int, state: State) -> Array:
        """(trials, 3) commands for this control step. The operator sees the true position."""
        if self._followers and row % self._interval == 0:
            headings, positions = frames.heading(state.base_quat_w).tolist(), state.base_pos_w.tolist()
            for index, follower in self._followers.items():
                x, y, _ = positions[index]
                self._planned[index, row : row + self._interval] = follower.steer(complex(x, y), headings[index])
                self.arrived[index] = follower.arrived
        return self._planned[:, row]


class _Follower:
    """Pure pursuit, within the commands that the contract claims. Points of the plane are complex numbers."""

    def __init__(self, task: Follow, claimed: Commands) -> None:
        self._speed, self.arrived = task.speed, False
        corners = [complex(x, y) for x, y in task.path]
        self._legs = [(start, (end - start) / abs(end - start), abs(end - start)) for start, end in pairwise(corners)]
        self._sidestep = np.clip([-MOST_SIDESTEP, MOST_SIDESTEP], *claimed.bounds()[:, 1]).tolist()
        self._turn = np.clip([-MOST_TURN, MOST_TURN], *claimed.bounds()[:, 2]).tolist()

    def steer(self, position: complex, heading: float) -> tuple[float, float, float]:
        start, direction, length = self._legs[0]
        on_leg = (position - start) / direction
        if len(self._legs) > 1 and on_leg.real >= length - LOOK_AHEAD * self._speed / 2:
            del self._legs[0]
            return self.steer(position, heading)
        self.arrived = on_leg.real >= length
        aim = start + direction * (on_leg.real + LOOK_AHEAD * self._speed)
        seen = (aim - position) / complex(math.cos(heading), math.sin(heading))
        error = math.atan2(seen.imag, seen.real)
        return (
            self._speed * max(math.cos(error), 0.5),  # many policies cannot turn in place
            min(max(-SIDESTEP_GAIN * on_leg.imag, self._sidestep[0]), self._sidestep[1]),
            min(max(TURN_GAIN * error, self._turn[0]), self._turn[1]),
        )


class _Homer:
    """Straight for the goal from wherever the robot is, whatever is in the way. The referee calls its arrival."""

    arrived = False

    def __init__(self, goal: complex, speed: float, claimed: Commands) -> None:
        self._goal, self._speed, self._claimed = goal, speed, claimed

    def steer(self, position: complex, heading: float) -> tuple[float, float, float]:
        rest = self._goal - position
        return _Follower(Follow(((rest.real, rest.imag),), self._speed), self._claimed).steer(0j, heading)
