"""What the reward terms read, whether it comes from a trace or from the trainer's engine."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from harness.contract.schema import Gait
from harness.frames import Array
from harness.metrics.contacts import intended_swing

SMOOTHING = 0.25
"""The time constant of `Signals.smooth_velocity`, in seconds."""
SETTLED = 0.15
"""In m/s: more than the sway of stepping on the spot."""
TOUCHING = 0.02
"""A foot that bears more than this share of the robot's weight is on the ground."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Signals:
    """Control steps under any leading axes, such as (rows,) or (trials,). A term gives one number for each."""

    command: Array
    """(..., 3): vx, vy and yaw rate."""
    target_height: Array | float
    base_height: Array
    base_quat_w: Array
    base_lin_vel_b: Array
    base_ang_vel_b: Array
    base_acceleration_w: Array
    smooth_velocity: Array
    """(..., 3): vx, vy and yaw rate, low-passed to take out the sway of each step."""
    joint_offset: Array
    """(..., joints): from the default pose."""
    joint_margin: Array
    """(..., joints): the distance to the nearer limit."""
    joint_vel: Array
    effort: Array
    """(..., joints): torque as a share of its limit."""
    actions: Array
    """(..., 3, actions): this action and the two before it, newest first."""
    foot_pos_w: Array
    """(..., feet, 3): the lowest point of each foot."""
    foot_vel_w: Array
    foot_height: Array
    foot_load: Array
    """(..., feet): the upward force, as a share of the robot's weight."""
    collided: Array
    """Whether a link other than a foot touches the terrain."""
    swing: Array
    """(..., feet): from `swing_progress`."""
    time_in_air: Array | float = np.nan
    """(..., feet): for how long each foot had been off the ground before this step."""
    knee_gap: Array | float = np.nan
    """The horizontal distance between a biped's knees."""

    @property
    def contact(self) -> Array:
        return self.foot_load > TOUCHING


def should_rest(command: Array, smooth_velocity: Array) -> Array:
    """Told to stand, and slow enough to. Until then, as after a stop or a push, a walker should keep stepping."""
    return np.asarray(~command.any(axis=-1) & (np.linalg.norm(smooth_velocity[..., :2], axis=-1) < SETTLED))


def smoothed(before: Array, velocity: Array, dt: float) -> Array:
    """`Signals.smooth_velocity`, one control step later."""
    return np.asarray(before + (velocity - before) * dt / SMOOTHING)


def swing_progress(gait: Gait | None, feet: Sequence[str], time: Array) -> Array:
    """(..., feet): how far each foot should be through its swing, from 0 to 1, and 0 in stance or with no gait."""
    if gait is None:
        return np.zeros((*time.shape, len(feet)))
    return np.nan_to_num(intended_swing(gait, feet, time))
