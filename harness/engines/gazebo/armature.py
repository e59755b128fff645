"""Armature for an engine that has none.

Most of it is added to the inertia of the link that each joint moves. That is not the same thing, since such
inertia also resists the motion of the joints above it, so the torques are corrected for the difference.
"""

from collections.abc import Sequence

import numpy as np

from harness import frames
from harness.engines.gazebo.response import Response
from harness.frames import Array
from harness.robot import Link, Robot, State
from harness.robot.inertia import jacobians, mass_matrix

MOST_EXCESS = 1.6
"""No motion may meet more than this many times its true inertia. The correction cannot undo twice as much."""


class Armature:
    """The inertias to load, fitted in one pose, and what `server/correction.py` needs."""

    def __init__(
        self, robot: Robot, links: Sequence[Link], armature: Array, state: State, fixed_base: bool = False
    ) -> None:
        true = mass_matrix(robot, links, armature, state)
        bare = true - np.diag(np.concatenate([np.zeros(6), armature]))
        tensors = np.array([_about_axis(robot, index) * inertia for index, inertia in enumerate(armature)])
        spins = np.array([spin for _, spin in jacobians(robot, links, state)])[[joint.link for joint in robot.joints]]
        added = spins @ tensors @ spins.swapaxes(1, 2)
        if fixed_base:
            true, bare, added = true[6:, 6:], bare[6:, 6:], added[:, 6:, 6:]
        shares = _shares(bare, added, true)
        self.inertias = [np.diag(link.inertia) for link in links]
        """Each link's tensor in its inertial frame."""
        for joint, share, tensor in zip(robot.joints, shares, tensors, strict=True):
            self.inertias[joint.link] += share * tensor
        self._emulated = Response(robot, links, self.inertias, 0 * armature, fixed_base)
        self._true = Response(robot, links, [np.diag(link.inertia) for link in links], armature, fixed_base)

    def responses(self, joint_pos: Array) -> tuple[Array, Array]:
        """The joints' accelerations for unit torques: in Gazebo, and in the real robot."""
        return self._emulated(joint_pos), self._true(joint_pos)

    def error(self, joint_pos: Array) -> float:
        """The relative RMS error of the joints' accelerations under torques that the correction did not foresee."""
        emulated, true = self.responses(joint_pos)
        return float(np.linalg.norm(emulated - true) / np.linalg.norm(true))


def _about_axis(robot: Robot, index: int) -> Array:
    """A unit inertia about a hinge's axis, with half as much across it: Gazebo rejects anything thinner."""
    joint = robot.joints[index]
    axis = frames.rotate_inverse(robot.links[joint.link].inertia_quat, joint.axis)
    tensor: Array = (np.outer(axis, axis) + np.eye(3)) / 2 * (joint.kind == "hinge")
    return tensor


def _shares(bare: Array, added: Array, true: Array) -> Array:
    """How much of each joint's addition to keep: while some motion is too heavy, trim what weighs most on it."""
    whiten, shares = np.linalg.inv(np.linalg.cholesky(true)), np.ones(len(added))
    while True:
        ratios, modes = np.linalg.eigh(whiten @ (bare + np.tensordot(shares, added, 1)) @ whiten.T)
        if ratios[-1] <= MOST_EXCESS:
            return shares
        heaviest = whiten.T @ modes[:, -1]
        weights = shares * (added @ heaviest @ heaviest)
        shares *= 1 - 0.1 * weights / weights.max()
