"""How a robot's mass moves, from its description and its kinematics alone."""

from collections.abc import Sequence

import numpy as np

from harness import frames
from harness.frames import Array
from harness.robot.description import Link, Robot
from harness.robot.kinematics import Kinematics, Motion
from harness.robot.state import State


def inertial_frames(robot: Robot, links: Sequence[Link], state: State) -> list[Motion]:
    """The motion of each link's principal axes, at its centre of mass."""
    kinematics = Kinematics(robot, state)
    return [kinematics.link(index).offset(link.com, link.inertia_quat) for index, link in enumerate(links)]


def jacobians(robot: Robot, links: Sequence[Link], state: State) -> list[tuple[Array, Array]]:
    """Each link's velocity, and its spin about its principal axes, as each degree of freedom moves alone."""
    size = state.qvel.shape[-1]
    motions = inertial_frames(robot, links, State(np.tile(state.qpos, (size, 1)), np.eye(size)))
    return [(motion.lin_vel, frames.rotate_inverse(motion.quat, motion.ang_vel)) for motion in motions]


def mass_matrix(robot: Robot, links: Sequence[Link], armature: Array, state: State) -> Array:
    """From the kinetic energy. The base's six degrees of freedom come first."""
    matrix = np.diag(np.concatenate([np.zeros(6), armature]))
    for link, (velocity, spin) in zip(links, jacobians(robot, links, state), strict=True):
        matrix += link.mass * velocity @ velocity.T + spin * link.inertia @ spin.T
    return matrix
