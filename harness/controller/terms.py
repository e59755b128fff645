"""Observation terms: functions from `Inputs`, and the options in the contract, to (trials, width) arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from harness import frames
from harness.contract import Wiring
from harness.contract.binding import joint_indices
from harness.frames import Array
from harness.registry import Registry
from harness.robot import Robot, State
from harness.robot.kinematics import Kinematics, Motion
from harness.scenario import Terrain

TERMS: Registry[Callable[..., Array]] = Registry("observation term", "harness.terms")


@dataclass(frozen=True, eq=False)
class Inputs:
    """Everything that a term may read. Arrays have one row for each trial."""

    robot: Robot
    wiring: Wiring
    state: State
    command: Array
    """vx, vy and yaw rate."""
    time: Array
    """Seconds since this controller started."""
    last_action: Array
    """After the contract's clip; zeros at the start."""
    last_raw_action: Array
    terrains: Sequence[Terrain]

    def motion(self, body: str) -> Motion:
        """The pose and velocity of a body or site, of `base` or of `imu`."""
        return self._kinematics.frame(self.robot.frame(body))

    def joints(self, names: Sequence[str] | None) -> Array:
        """The robot's indices of the named joints, by default those that the policy drives."""
        return self.wiring.driven if names is None else joint_indices(self.robot, names)

    @cached_property
    def _kinematics(self) -> Kinematics:
        return Kinematics(self.robot, self.state)


@TERMS.add("angular_velocity")
def angular_velocity(inputs: Inputs, body: str = "base") -> Array:
    """What a gyro on the body reads."""
    motion = inputs.motion(body)
    return frames.rotate_inverse(motion.quat, motion.ang_vel)


@TERMS.add("linear_velocity")
def linear_velocity(inputs: Inputs, body: str = "base") -> Array:
    """The velocity of the body's origin, in its own frame."""
    motion = inputs.motion(body)
    return frames.rotate_inverse(motion.quat, motion.lin_vel)


@TERMS.add("gravity")
def gravity(inputs: Inputs, body: str = "base") -> Array:
    """The unit vector down, in the body's frame: (0, 0, -1) when upright."""
    return frames.rotate_inverse(inputs.motion(body).quat, -frames.UP)


@TERMS.add("euler_angles")
def euler_angles(inputs: Inputs, body: str = "base") -> Array:
    """Roll, pitch and absolute yaw."""
    return frames.to_euler(inputs.motion(body).quat)


@TERMS.add("command")
def command(inputs: Inputs) -> Array:
    """vx, vy and yaw rate."""
    return inputs.command


@TERMS.add("joint_position")
def joint_position(inputs: Inputs, joints: tuple[str, ...] | None = None, relative: bool = True) -> Array:
    """Joint positions, less the default pose if `relative`."""
    position: Array = inputs.state.joint_pos - inputs.wiring.default_pose * relative
    return position.take(inputs.joints(joints), axis=-1)


@TERMS.add("joint_velocity")
def joint_velocity(inputs: Inputs, joints: tuple[str, ...] | None = None) -> Array:
    """Joint speeds."""
    return inputs.state.joint_vel.take(inputs.joints(joints), axis=-1)


@TERMS.add("last_action")
def last_action(inputs: Inputs, clipped: bool = True) -> Array:
    """The network's previous output, after the contract's `action.clip` if `clipped`."""
    return inputs.last_action if clipped else inputs.last_raw_action


@TERMS.add("clock")
def clock(
    inputs: Inputs,
    period: PositiveFloat,
    phases: tuple[float, ...] = (0.0,),
    order: Literal["sin_cos", "cos_sin"] = "sin_cos",
    interleaved: bool = False,
    zero_below: NonNegativeFloat = 0.0,
) -> Array:
    """Sines and then cosines of clocks that start at `phases`, in cycles, or a pair each if `interleaved`.

    They read zero while the command's norm is under `zero_below`.
    """
    angle = 2 * np.pi * (inputs.time[:, None] / period + np.asarray(phases))
    waves = [np.sin(angle), np.cos(angle)][:: 1 if order == "sin_cos" else -1]
    values = np.stack(waves, axis=2 if interleaved else 1).reshape(len(angle), -1)
    return np.where(np.linalg.norm(inputs.command, axis=1, keepdims=True) < zero_below, 0.0, values)


@TERMS.add("constant")
def constant(inputs: Inputs, value: tuple[float, ...]) -> Array:
    """Fixed numbers, such as gait parameters or a height command."""
    return np.tile(value, (len(inputs.time), 1))
