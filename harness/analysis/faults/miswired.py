"""Observation terms as deploy programs get them wrong. A planted contract names this file as a user's would."""

from dataclasses import replace

import numpy as np

from harness import frames
from harness.controller import TERMS, Inputs
from harness.frames import Array
from harness.robot import State


def rotated_twice(inputs: Inputs, of: str, options: dict[str, object]) -> Array:
    """A reading that is already in the base's frame, rotated into it again."""
    return frames.rotate_inverse(inputs.state.base_quat_w, TERMS[of](inputs, **options))


def misread_quaternion(inputs: Inputs, of: str, options: dict[str, object]) -> Array:
    """From a quaternion that is stored as xyzw and read as wxyz."""
    state = State(inputs.state.qpos.copy(), inputs.state.qvel)
    state.base_quat_w[:] = np.roll(state.base_quat_w, -1, axis=1)
    return TERMS[of](replace(inputs, state=state), **options)
