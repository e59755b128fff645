"""Observation terms: functions from `Inputs`, and the options in the contract, to (trials, width) arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat

from harness import frames
from harness.contract import Wiring
from harness.contract.binding import joint_indices
from harness.contract.sensors import Readings
from harness.controller.clip import Reference
from harness.errors import SetupError
from harness.frames import Array
from harness.registry import Registry
from harness.robot import Robot, State
from harness.robot.kinematics import Kinematics, Motion
from harness.scenario import Terrain

TERMS: Registry[Callable[..., Array]] = Registry(
    "observation term", "harness.terms", height_scan="harness.controller.height_scan:height_scan"
)
Axes = Literal["body", "world"]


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
    reference: Reference | None = None
    """The present frame of the clip that the policy tracks."""
    encoded: Array | None = None
    """The encoder's output."""
    readings: Readings = field(default_factory=dict)
    """Of the contract's `sensors`."""

    def motion(self, body: str) -> Motion:
        """The pose and velocity of a body or site, of `base` or of `imu`."""
        if body not in self._motions:
            self._motions[body] = self._kinematics.frame(self.robot.frame(body))
        return self._motions[body]

    def joints(self, names: Sequence[str] | None) -> Array:
        """The robot's indices of the named joints, by default those that the policy drives."""
        return self.wiring.driven if names is None else joint_indices(self.robot, names)

    @cached_property
    def _motions(self) -> dict[str, Motion]:
        return {}

    @cached_property
    def _kinematics(self) -> Kinematics:
        return Kinematics(self.robot, self.state)


@TERMS.add("angular_velocity")
def angular_velocity(inputs: Inputs, body: str = "base", frame: Axes = "body") -> Array:
    """What a gyro on the body reads."""
    motion = inputs.motion(body)
    return motion.ang_vel if frame == "world" else frames.rotate_inverse(motion.quat, motion.ang_vel)


@TERMS.add("linear_velocity")
def linear_velocity(inputs: Inputs, body: str = "base", frame: Axes = "body", at_com: bool = False) -> Array:
    """The velocity of the body's origin, or of its link's centre of mass."""
    motion = inputs.motion(body)
    velocity = motion.lin_vel
    if at_com:
        link = inputs.robot.links[inputs.robot.frame(body).link]
        velocity = inputs.motion(link.name).offset(link.com).lin_vel
    return velocity if frame == "world" else frames.rotate_inverse(motion.quat, velocity)


@TERMS.add("orientation")
def orientation(inputs: Inputs, order: Literal["wxyz", "xyzw"], body: str = "base") -> Array:
    """The body's quaternion in the world."""
    return np.roll(inputs.motion(body).quat, 0 if order == "wxyz" else -1, axis=1)


@TERMS.add("gravity")
def gravity(inputs: Inputs, body: str = "base") -> Array:
    """The unit vector down, in the body's frame: (0, 0, -1) when upright."""
    return frames.rotate_inverse(inputs.motion(body).quat, -frames.UP)


@TERMS.add("euler_angles")
def euler_angles(inputs: Inputs, body: str = "base") -> Array:
    """Roll, pitch and absolute yaw."""
    return frames.to_euler(inputs.motion(body).quat)


@TERMS.add("command")
def command(inputs: Inputs, size: Annotated[int, Field(ge=3)] = 3) -> Array:
    """vx, vy and yaw rate, followed by the contract's `commands.extra` if `size` is more than 3."""
    if size == 3:
        return inputs.command
    if len(inputs.wiring.extra_command) != size - 3:
        raise SetupError(
            f"the policy takes {size} command values, and only vx, vy and yaw rate are known. Give the other "
            f"{size - 3}, such as a height, as `commands: {{extra: [{', '.join(['VALUE'] * (size - 3))}]}}`."
        )
    return np.hstack([inputs.command, constant(inputs, inputs.wiring.extra_command)])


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


@TERMS.add("countdown")
def countdown(inputs: Inputs, seconds: PositiveFloat) -> Array:
    """The seconds that have passed and those that remain. Both stop when the time is up."""
    passed = np.minimum(inputs.time, seconds)
    return np.column_stack([passed, seconds - passed])


def _reading(name: str) -> Callable[[Inputs], Array]:
    def read(inputs: Inputs) -> Array:
        if name not in inputs.readings:
            raise SetupError(f"it needs `{name}` under the contract's `sensors`.")
        return inputs.readings[name]

    read.__doc__ = f"What `sensors.{name}` gives, flattened."
    return read


for _sensor in ("goal", "height_map", "depth"):
    TERMS.add(_sensor)(_reading(_sensor))


@TERMS.add("encoder_output")
def encoder_output(inputs: Inputs) -> Array:
    """What the contract's `encoder` gives."""
    if inputs.encoded is None:
        raise SetupError("it belongs in the policy's observation, in a contract with an `encoder`.")
    return inputs.encoded


@TERMS.add("reference_joints")
def reference_joints(inputs: Inputs) -> Array:
    """The clip's joint positions, and then its joint speeds."""
    reference = _reference(inputs)
    return np.hstack([reference.joint_pos, reference.joint_vel])


@TERMS.add("anchor_position")
def anchor_position(inputs: Inputs) -> Array:
    """Where the clip has the anchor, as seen from the robot's."""
    reference = _reference(inputs)
    own = inputs.motion(reference.anchor)
    return frames.rotate_inverse(own.quat, reference.anchor_pos_w - own.pos)


@TERMS.add("anchor_orientation")
def anchor_orientation(inputs: Inputs) -> Array:
    """The first two columns of the rotation from the robot's anchor to the clip's, row by row."""
    reference = _reference(inputs)
    relative = frames.multiply(frames.conjugate(inputs.motion(reference.anchor).quat), reference.anchor_quat_w)
    return frames.to_matrix(relative)[..., :2].reshape(-1, 6)


def _reference(inputs: Inputs) -> Reference:
    if inputs.reference is None:
        raise SetupError("it needs a clip inside the graph, and `motion` in the contract.")
    return inputs.reference
