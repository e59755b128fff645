"""Places and directions in the horizontal plane are complex numbers, x + iy, so that turning one is a product."""

import numpy as np

from harness import frames
from harness.frames import Array
from harness.robot import State


def flattened(vectors: Array) -> Array:
    return np.asarray(vectors[..., 0] + 1j * vectors[..., 1])


def pose_of(state: State) -> Array:
    """(..., 2): the base's place, and the direction that it faces."""
    return np.stack([flattened(state.base_pos_w), np.exp(1j * frames.heading(state.base_quat_w))], axis=-1)


def around(pose: Array, offsets: Array) -> Array:
    """(..., offsets): the places at these offsets from each pose."""
    return np.asarray(pose[..., :1] + pose[..., 1:] * offsets)
