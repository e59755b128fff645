"""The standing terms of "Learning to Walk", equations 13 to 18. Costs are negative."""

import numpy as np
from numpy.linalg import norm

from harness import frames
from harness.frames import Array
from harness.metrics.rewards.signals import Signals


def orientation(s: Signals) -> Array:
    """exp(-5 x the base's tilt in rad)."""
    return np.asarray(np.exp(-5 * frames.tilt(s.base_quat_w)))


def default_pose(s: Signals) -> Array:
    """exp(-3 x the joints' distance from the default pose in rad)."""
    return np.asarray(np.exp(-3 * norm(s.joint_offset, axis=-1)))


def feet_down(s: Signals) -> Array:
    """The share of feet on the ground."""
    return np.asarray(s.contact.mean(axis=-1))


def collision(s: Signals) -> Array:
    """-1 while a link other than a foot touches the terrain."""
    return np.where(s.collided, -1.0, 0.0)


def stability(s: Signals) -> Array:
    """exp(-2 x the base's speed in m/s)."""
    return np.asarray(np.exp(-2 * norm(s.base_lin_vel_b, axis=-1)))


def action_change(s: Signals) -> Array:
    """-0.1 x the squared change of the action in one control step."""
    return np.asarray(-0.1 * ((s.actions[..., 0, :] - s.actions[..., 1, :]) ** 2).sum(axis=-1))
