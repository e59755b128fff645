"""The commands that a policy is trained on."""

import numpy as np

from harness.contract import Commands
from harness.frames import Array

MARGIN = 1.1
"""Training reaches past the claimed ranges, so that their ends are not the edge of what the policy knows."""
STANDING, ONE_AXIS, CORNER = 0.25, 0.35, 0.1
"""Shares of the commands."""
SLOWEST = 0.04
"""Slower commands become zero."""


def draw_commands(random: np.random.Generator, claimed: Commands, count: int) -> Array:
    """(count, 3) commands: zero, along one axis, at a corner of the ranges or anywhere inside them."""
    low, high = MARGIN * claimed.bounds()
    kind, share = random.random((count, 1)), random.random((count, 3))
    command = low + (high - low) * np.where(kind > 1 - CORNER, share.round(), share)
    command *= (kind > STANDING + ONE_AXIS) | np.eye(3, dtype=bool)[random.integers(3, size=count)]
    moving = (kind > STANDING) & (np.linalg.norm(command, axis=1, keepdims=True) >= SLOWEST)
    return np.asarray(np.where(moving, command, 0.0))
