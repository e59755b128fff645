"""The walking terms of "Learning to Walk", equations 1 to 11, as intended. Costs are negative."""

import numpy as np
from numpy.linalg import norm

from harness.frames import Array
from harness.metrics.rewards.signals import Signals

SPACING = (0.15 / 0.8, 0.25 / 0.8)
"""The paper's range for the distance between feet or knees, as shares of its robot's height."""
LONGEST_SWING = 0.5


def joint_position(s: Signals) -> Array:
    """exp(-2 d) - 0.2 d, where d is the joints' distance from the default pose in rad."""
    distance = norm(s.joint_offset, axis=-1)
    return np.asarray(np.exp(-2 * distance) - 0.2 * distance)


def foot_distance(s: Signals) -> Array:
    """1 while a biped's feet are 0.19 to 0.31 standing heights apart, falling to 0.5 outside that range."""
    return _spacing(norm(s.foot_pos_w[..., 0, :2] - s.foot_pos_w[..., 1, :2], axis=-1), s.target_height)


def knee_distance(s: Signals) -> Array:
    """1 while a biped's knees are 0.19 to 0.31 standing heights apart, falling to 0.5 outside that range."""
    return _spacing(s.knee_gap, s.target_height)


def foot_slip(s: Signals) -> Array:
    """Minus the square root of the horizontal speed in m/s, summed over the feet on the ground."""
    return np.asarray(-(np.sqrt(norm(s.foot_vel_w[..., :2], axis=-1)) * s.contact).sum(axis=-1))


def air_time(s: Signals) -> Array:
    """The seconds that a foot was in the air, up to 0.5, paid in the control step in which it lands."""
    return np.asarray((np.minimum(s.time_in_air, LONGEST_SWING) * s.contact).sum(axis=-1))


def contact_pattern(s: Signals) -> Array:
    """The share of feet whose contact matches the contract's stance mask."""
    return np.asarray((s.contact == (s.swing == 0)).mean(axis=-1))


def base_height(s: Signals) -> Array:
    """exp(-100 x the base's distance from its standing height in m)."""
    return np.asarray(np.exp(-100 * np.abs(s.base_height - s.target_height)))


def base_acceleration(s: Signals) -> Array:
    """exp(-3 x the change of the base's velocity in 10 ms, in m/s)."""
    return np.asarray(np.exp(-3 * 0.01 * norm(s.base_acceleration_w, axis=-1)))


def velocity_match(s: Signals) -> Array:
    """exp(-10 x the planar velocity's error in m/s) + exp(-5 x the yaw rate's error in rad/s)."""
    planar = norm(s.base_lin_vel_b[..., :2] - s.command[..., :2], axis=-1)
    return np.asarray(np.exp(-10 * planar) + np.exp(-5 * np.abs(s.base_ang_vel_b[..., 2] - s.command[..., 2])))


def speed_band(s: Signals) -> Array:
    """1.2 at 50 to 120% of the commanded planar velocity, -1 below that, and 0 above it or with no such command."""
    wanted = (s.command[..., :2] ** 2).sum(axis=-1)
    made = (s.base_lin_vel_b[..., :2] * s.command[..., :2]).sum(axis=-1)
    return np.select([made < 0.5 * wanted, made < 1.2 * wanted], [-1.0, 1.2], 0.0)


def action_smoothness(s: Signals) -> Array:
    """Minus the action's squared first and second differences and 0.05 x its summed size."""
    first, second = (np.diff(s.actions, order, axis=-2)[..., 0, :] for order in (1, 2))
    return np.asarray(-(first**2 + second**2 + 0.05 * np.abs(s.actions[..., 0, :])).sum(axis=-1))


def _spacing(distance: Array | float, height: Array | float) -> Array:
    too_near, too_far = np.maximum(SPACING[0] * height - distance, 0), np.maximum(distance - SPACING[1] * height, 0)
    return np.asarray((np.exp(-100 * too_near) + np.exp(-100 * too_far)) / 2)
