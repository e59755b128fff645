"""What is fitted, as one vector."""

from dataclasses import dataclass

import numpy as np

from harness.analysis.transfer.excerpts import MOST_DELAY, Excerpts
from harness.errors import SetupError
from harness.frames import Array
from harness.recording.plausibility import LEAST_MOTION
from harness.robot import Robot, RobotSpec
from harness.robot.loading import restate


@dataclass(frozen=True)
class Kind:
    key: str
    """In a robot's YAML."""
    attribute: str
    """Of `Joint`."""
    per_kp: float
    """A usual size, as a multiple of the joint's kp, which stands for the size of its motor."""


KINDS = (
    Kind("armature", "armature", 5e-4),
    Kind("joint_friction", "friction", 1e-2),
    Kind("joint_damping", "damping", 5e-3),
    Kind("motor_strength", "strength", 0.0),
)
USUAL_DELAY, USUAL_STRENGTH_ERROR, STRENGTHS = 0.01, 0.2, (0.3, 3.0)
DOUBT = 5.0
"""Files often leave the joints' values out altogether. A motor's strength is seldom as far off."""


@dataclass(frozen=True)
class Parameter:
    key: str
    joint: str | None
    """None for the delay, which all joints share."""
    limb: int
    """Parameters of different limbs never touch the same errors. The delay has -1."""
    start: float
    size: float
    doubt: float
    """Before any data: its standard deviation about `start`, in usual sizes."""
    bounds: tuple[float, float]

    def __str__(self) -> str:
        return f"{self.key} of {self.joint}" if self.joint else self.key


def parameters_of(excerpts: Excerpts) -> list[Parameter]:
    """The delay, and each kind for every driven joint that moves."""
    experiment = excerpts.experiment
    robot, kp = experiment.robot, experiment.gain("kp", excerpts.rows[:, 0]).max(axis=0)
    moves = excerpts.recorded.joint_pos.std(axis=1).max(axis=0) > LEAST_MOTION
    found = [Parameter("delay", None, -1, min(robot.delay, MOST_DELAY), USUAL_DELAY, DOUBT, (0, MOST_DELAY))]
    for index in experiment.joints[moves & (kp[experiment.joints] > 0)]:
        joint, limb = robot.joints[index], int(experiment.limbs[index])
        for kind in KINDS:
            size, bounds = (kind.per_kp * kp[index], (0, np.inf)) if kind.per_kp else (USUAL_STRENGTH_ERROR, STRENGTHS)
            start = float(np.clip(getattr(joint, kind.attribute), *bounds))
            found.append(Parameter(kind.key, joint.name, limb, start, size, DOUBT if kind.per_kp else 1, bounds))
    if len(found) == 1:
        raise SetupError(f"no driven joint moves in the part of {experiment.name} that is fitted. Record more motion.")
    return found


def with_values(robot: Robot, parameters: list[Parameter], values: Array) -> Robot:
    by_joint: dict[str, dict[str | None, float]] = {kind.key: {} for kind in KINDS}
    for parameter, value in zip(parameters[1:], values[1:].tolist(), strict=True):
        by_joint[parameter.key][parameter.joint] = value
    return restate(robot, RobotSpec.model_validate({"delay": float(values[0]), **by_joint}))
