"""Frames and rotations.

Units are SI. The world has z up; a base has x forward and y left. The suffix `_w` marks the world frame and
`_b` a body's own. Quaternions are (w, x, y, z). Every function broadcasts over leading axes, using only
element-wise arithmetic, so a row's result never depends on the size of its batch.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

GRAVITY = 9.81
IDENTITY = np.array([1.0, 0.0, 0.0, 0.0])
UP = np.array([0.0, 0.0, 1.0])

_NEXT, _PREVIOUS = np.array([1, 2, 0]), np.array([2, 0, 1])
_MANY = 1000
_CONJUGATE = np.array([1.0, -1.0, -1.0, -1.0])


def cross(a: Array, b: Array) -> Array:
    """`np.cross` for 3-vectors, several times faster on small batches."""
    if a.size + b.size > _MANY:  # indexing starts slower than `take`, but lays each component out in one piece
        return np.asarray(a[..., _NEXT] * b[..., _PREVIOUS] - a[..., _PREVIOUS] * b[..., _NEXT])
    product: Array = a.take(_NEXT, -1) * b.take(_PREVIOUS, -1) - a.take(_PREVIOUS, -1) * b.take(_NEXT, -1)
    return product


def rotate(quat: Array, vector: Array) -> Array:
    """Express a vector of the frame `quat` in the parent frame."""
    twice = 2 * cross(quat[..., 1:], vector)
    rotated: Array = vector + quat[..., :1] * twice + cross(quat[..., 1:], twice)
    return rotated


def rotate_inverse(quat: Array, vector: Array) -> Array:
    """Express a vector of the parent frame in the frame `quat`."""
    return rotate(conjugate(quat), vector)


def conjugate(quat: Array) -> Array:
    inverse: Array = quat * _CONJUGATE
    return inverse


def multiply(a: Array, b: Array) -> Array:
    """The rotation `b`, given in the frame `a`, as seen from the parent of `a`."""
    real = a[..., :1] * b[..., :1] - (a[..., 1:] * b[..., 1:]).sum(axis=-1, keepdims=True)
    imaginary = a[..., :1] * b[..., 1:] + b[..., :1] * a[..., 1:] + cross(a[..., 1:], b[..., 1:])
    return np.concatenate([real, imaginary], axis=-1)


def from_axis_angle(axis: ArrayLike, angle: ArrayLike) -> Array:
    half = np.asarray(angle)[..., None] / 2
    return np.concatenate([np.cos(half), np.sin(half) * np.asarray(axis)], axis=-1)


def to_matrix(quat: Array) -> Array:
    return rotate(quat[..., None, :], np.eye(3)).swapaxes(-1, -2)


def to_euler(quat: Array) -> Array:
    """Roll, pitch and yaw, where the rotation is yaw, then pitch, then roll about the moving axes."""
    w, x, y, z = np.moveaxis(quat, -1, 0)
    # Half sums and differences stay exact at a pitch of 90 degrees, where shapes often lie.
    plus, minus = np.arctan2(z + x, w - y), np.arctan2(z - x, w + y)
    pitch = 2 * np.arctan2(np.hypot(w + y, z - x), np.hypot(w - y, z + x)) - np.pi / 2
    return np.stack([wrap(plus - minus), pitch, wrap(plus + minus)], axis=-1)


def heading(quat: Array) -> Array:
    """Yaw in (-pi, pi]."""
    w, x, y, z = (quat[..., part] for part in range(4))
    yaw: Array = np.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
    return yaw


def facing(quat: Array) -> Array:
    """The level frame with the same heading."""
    return from_axis_angle(UP, heading(quat))


def tilt(quat: Array) -> Array:
    """The angle between the frame's z axis and the vertical."""
    angle: Array = np.arccos(np.maximum(1 - 2 * (quat[..., 1] ** 2 + quat[..., 2] ** 2), -1))
    return angle


def wrap(angle: Array) -> Array:
    """The same angle in [-pi, pi)."""
    wrapped: Array = (angle + np.pi) % (2 * np.pi) - np.pi
    return wrapped
