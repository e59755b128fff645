"""Terms that the paper lacks and that training needs. Costs are negative, so every weight is positive."""

import numpy as np
from numpy.linalg import norm

from harness import frames
from harness.frames import Array
from harness.metrics.rewards.signals import Signals, should_rest

FOOT_LIFT = 0.07
FOOT_GAP = 0.15


def planar_tracking(s: Signals) -> Array:
    """Broad, so that a robot that cannot walk yet feels which way to go."""
    return _bell(norm(s.base_lin_vel_b[..., :2] - s.command[..., :2], axis=-1), 0.45)


def turn_tracking(s: Signals) -> Array:
    return _bell(s.base_ang_vel_b[..., 2] - s.command[..., 2], 0.55)


def fine_planar_tracking(s: Signals) -> Array:
    """Sharp, so that slow commands count, and smoothed, so that sway does not."""
    return np.asarray(np.exp(-norm((s.smooth_velocity - s.command)[..., :2], axis=-1) / 0.12))


def fine_turn_tracking(s: Signals) -> Array:
    return np.asarray(np.exp(-np.abs((s.smooth_velocity - s.command)[..., 2]) / 0.12))


def stepping(s: Signals) -> Array:
    """Pays for each bit of unloading and lifting a swing foot. Without it the robot never takes a first step."""
    arc = np.sin(np.pi * s.swing)
    lifted = np.minimum(s.foot_height.clip(0), FOOT_LIFT * arc) / FOOT_LIFT
    unloaded = (1 - s.foot_load / 0.85).clip(0) * (s.swing > 0)
    return np.asarray((unloaded + lifted).sum(axis=-1))


def foot_arc(s: Signals) -> Array:
    return np.asarray(_bell(s.foot_height - FOOT_LIFT * np.sin(np.pi * s.swing), 0.03).mean(axis=-1))


def stillness(s: Signals) -> Array:
    """Once it should rest: every foot down and bearing weight, and joints still near the default pose."""
    loaded = (1.5 * s.foot_load.shape[-1] * s.foot_load).clip(0, 1).mean(axis=-1)
    at_rest = np.exp(-_squared(s.joint_vel) / 8 - _squared(s.joint_offset))
    lifted = s.foot_height.clip(0).sum(axis=-1) / FOOT_LIFT
    return np.asarray((1.5 * loaded + at_rest - lifted) * should_rest(s.command, s.smooth_velocity))


def swaying(s: Signals) -> Array:
    """Once it should rest: moving the base, or leaning on one foot, as the clock tempts it to."""
    unrest = norm(s.base_lin_vel_b, axis=-1) / 0.1 + np.ptp(s.foot_load, axis=-1)
    return np.asarray(-np.minimum(unrest, 2) * should_rest(s.command, s.smooth_velocity))


def upright(s: Signals) -> Array:
    return _bell(frames.tilt(s.base_quat_w), 0.14)


def height_tracking(s: Signals) -> Array:
    return _bell(s.base_height - s.target_height, 0.04)


def posture(s: Signals, weights: Array | float = 1.0) -> Array:
    return np.asarray(-(weights * s.joint_offset**2).sum(axis=-1))


def crossed_feet(s: Signals) -> Array:
    """How far the first foot is from being `FOOT_GAP` to the left of the second, in m."""
    gap = frames.rotate_inverse(s.base_quat_w, s.foot_pos_w[..., 0, :] - s.foot_pos_w[..., 1, :])[..., 1]
    return np.asarray(np.minimum(gap - FOOT_GAP, 0))


def scuffing(s: Signals) -> Array:
    """Feet that move fast near the ground, as they do before a hard landing."""
    return np.asarray(-(_squared(s.foot_vel_w) * np.exp(-s.foot_height.clip(0) / 0.015)).sum(axis=-1))


def stamping(s: Signals) -> Array:
    return np.asarray(-(s.foot_load - 1.4).clip(0, 2).sum(axis=-1))


def rocking(s: Signals) -> Array:
    return -_squared(s.base_ang_vel_b[..., :2])


def effort(s: Signals) -> Array:
    return -_squared(s.effort)


def near_limits(s: Signals) -> Array:
    """Torque over 70% of its limit, and joints within 0.15 rad of theirs."""
    return np.asarray(-((np.abs(s.effort) - 0.7).clip(0) + (1 - s.joint_margin / 0.15).clip(0)).sum(axis=-1))


def _bell(error: Array, width: float) -> Array:
    return np.asarray(np.exp(-((error / width) ** 2)))


def _squared(values: Array) -> Array:
    return np.asarray((values * values).sum(axis=-1))
