"""Matrices that swap the robot's left and right. Networks that respect them learn both sides from each sample."""

import numpy as np
from scipy.linalg import block_diag

from harness.contract import Observation
from harness.frames import Array

SWAP = np.array([[0, 1], [1, 0]])
VECTOR = np.diag([1, -1, 1])
ROTATION = np.diag([-1, 1, -1])
VELOCITY = np.diag([1, -1, -1])
"""Of vx, vy and yaw rate."""
JOINTS = np.kron(SWAP, np.diag([1, -1, -1, 1, 1, -1]))
"""The legs change places, and roll and yaw change sign."""

TERMS = {
    "clock": -np.eye(2),  # half a cycle later
    "command": VELOCITY,
    "constant": VELOCITY,  # the stander's zeros, in place of a command
    "joint_position": JOINTS,
    "joint_velocity": JOINTS,
    "last_action": JOINTS,
    "angular_velocity": ROTATION,
    "euler_angles": ROTATION,
}


def of_observation(observation: Observation) -> Array:
    return np.asarray(block_diag(*(TERMS[term.term] for term in observation.terms)))
