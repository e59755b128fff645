"""The legs are drilled with commands like the steering's, and what the body does is recorded as seen from above."""

from typing import NamedTuple

import numpy as np
import torch

from harness.frames import Array
from harness.robot.kinematics import Kinematics
from policies.training.navigator.legs import SWERVES, Legs
from policies.training.navigator.plane import flattened, pose_of
from policies.training.navigator.steering import PERIOD
from policies.training.networks import ActorCritic

_LEFT_DISCS = (
    ("torso", (0.14, 0.22, -0.035), 0.04),  # hand
    ("torso", (0.05, 0.22, 0.04), 0.035),  # forearm
    ("torso", (-0.03, 0.22, 0.09), 0.04),  # elbow
    ("torso", (0, 0.08, 0.3), 0.1),  # chest
    ("{}_shin", (0, 0, 0), 0.055),  # knee
    ("{}_foot", (0.11, 0, -0.04), 0.055),  # toes
    ("{}_foot", (-0.06, 0, -0.04), 0.055),  # heel
)
DISCS = [
    (link.format(side), np.multiply(place, (1, sign, 1)), radius)
    for side, sign in (("left", 1), ("right", -1))
    for link, place, radius in _LEFT_DISCS
]
"""They cover the body. Each has a link, a place on it and a radius."""
RADII = [radius for *_, radius in DISCS]
SOLE = np.array([0.025, 0, -0.06])
DRILL_SECONDS = 7.0
NEW_AIM = 0.2
"""The share of the decisions at which the command sets off for another value."""


class Drills(NamedTuple):
    """Each is (decisions, robots, ...), from the start of a walk."""

    command: Array
    clock: Array
    velocity: Array
    """The mean over the decision, in the frame of the heading halfway through it."""
    apart: Array
    """The least distance between the soles during the decision."""
    outline: Array
    """The discs' places around the base after it, in the frame of the heading."""


class Drill(Legs):
    """Only a fall restarts a robot."""

    def run(self, legs: ActorCritic) -> Drills:
        """Of the robots that stayed up."""
        act, (low, high), robots = legs.frozen(), np.array(SWERVES), len(self._time)
        aim, haste = np.zeros((robots, 3)), self._random.uniform(0.3, 1.3, (robots, 1)).clip(max=1)
        rows = []
        for decision in range(round(DRILL_SECONDS / PERIOD)):
            drawn = low + (high - low) * self._random.uniform(-0.15, 1.15, aim.shape).clip(0, 1)
            aim = np.where(self._random.random(aim.shape) < (NEW_AIM if decision else 1), drawn, aim)
            self._command += haste * (aim - self._command)
            start, clock, apart = pose_of(self.state), self.observe()[0][:, :2], []
            for _ in range(round(PERIOD / self._dt)):
                self.step(act(torch.from_numpy(self.observe()[0])).detach().numpy())
                apart.append(self._soles_apart())
            rows.append((self._command.copy(), clock, self._velocity(start), np.min(apart, axis=0), self._outline()))
        stayed_up = self._time > self._time.max() - self._dt / 2
        return Drills(*(_single(np.array(column)[:, stayed_up]) for column in zip(*rows, strict=True)))

    def _velocity(self, start: Array) -> Array:
        (place, facing), (new_place, new_facing) = start.T, pose_of(self.state).T
        turn = np.angle(new_facing / facing)
        travel = (new_place - place) / (facing * np.exp(0.5j * turn))
        return np.asarray(np.column_stack([travel.real, travel.imag, turn]) / PERIOD)

    def _soles_apart(self) -> Array:
        kinematics = Kinematics(self._robot, self.state)
        left, right = (flattened(kinematics.link(foot).offset(SOLE).pos) for foot in self._robot.feet)
        return np.asarray(np.abs(left - right))

    def _outline(self) -> Array:
        kinematics, names = Kinematics(self._robot, self.state), [link.name for link in self._robot.links]
        places = np.array([flattened(kinematics.link(names.index(link)).offset(place).pos) for link, place, _ in DISCS])
        base, facing = pose_of(self.state).T
        return np.asarray((places - base) / facing).T

    def _finished(self) -> Array:
        return np.zeros(len(self._time), bool)

    def _new_commands(self, robots: Array) -> None:
        """The drill gives them."""


def _single(values: Array) -> Array:
    return values.astype(np.complex64 if np.iscomplexobj(values) else np.float32)
