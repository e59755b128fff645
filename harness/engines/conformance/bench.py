"""What the checks share: test robots, a short way to run one, and the form of a result."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from harness.engines.base import Engine, JointCommand, Physics
from harness.engines.world import World
from harness.resources import ROOT
from harness.robot import Robot, RobotSpec, State, load_robot

DT = 0.001


@dataclass(frozen=True)
class Agreement:
    """The largest error against the oracle, and the most that is allowed."""

    error: float
    tolerance: float
    unit: str

    @classmethod
    def of(cls, measured: ArrayLike, expected: ArrayLike, tolerance: float, unit: str) -> Agreement:
        return cls(float(np.abs(np.asarray(measured) - np.asarray(expected)).max()), tolerance, unit)

    @classmethod
    def relative(cls, measured: ArrayLike, expected: ArrayLike, tolerance: float) -> Agreement:
        return cls(
            float(np.linalg.norm(np.asarray(measured) - np.asarray(expected)) / np.linalg.norm(expected)),
            tolerance,
            "%",
        )

    def __bool__(self) -> bool:
        return self.error <= self.tolerance


Check = Callable[[type[Engine]], Agreement]
ModelCheck = Callable[[type[Engine], Robot], Agreement]
CHECKS: dict[str, Check] = {}
"""Checks on robots of their own."""
MODEL_CHECKS: dict[str, ModelCheck] = {}
"""Checks that an engine's model of any robot is that robot."""


def check(function: Check) -> Check:
    return CHECKS.setdefault(function.__name__, function)


def model_check(function: ModelCheck) -> ModelCheck:
    return MODEL_CHECKS.setdefault(function.__name__, function)


@cache
def specimen(name: str, joint_friction: float | None = None, joint_damping: float | None = None) -> Robot:
    """A robot from fixtures/conformance."""
    feet = {"pendulum": ("mount",), "crawler": None}.get(name, ("block",))
    file = ROOT / "fixtures" / "conformance" / f"{name}.xml"
    return load_robot(RobotSpec(file=file, feet=feet, joint_friction=joint_friction, joint_damping=joint_damping))


def start(engine: type[Engine], robot: Robot, state: State, world: World | None = None, **physics: Any) -> Engine:
    """One trial, in the given state. Motors have no limit unless `physics` gives one."""
    settings = replace(Physics(DT, np.full(len(robot.joints), np.inf)), **physics)
    simulator = engine(robot, settings, [world or World()])
    simulator.reset(state[None])
    return simulator


def command(robot: Robot, kp: ArrayLike = 0.0, kd: ArrayLike = 0.0, position: Any = 0.0, **more: Any) -> JointCommand:
    ones = np.ones((1, len(robot.joints)))
    return JointCommand(np.asarray(position), np.asarray(kp) * ones, np.asarray(kd) * ones, **more)
