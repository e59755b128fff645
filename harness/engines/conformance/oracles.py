"""Rigid-body mechanics from the robot's description and its kinematics alone."""

from collections.abc import Sequence

import numpy as np

from harness.frames import Array
from harness.robot import Link, Robot, State
from harness.robot.inertia import inertial_frames
from harness.robot.kinematics import at_rest


def centre_of_mass(robot: Robot, links: Sequence[Link], state: State) -> tuple[Array, Array]:
    """The whole robot's position and velocity."""
    motions, masses = inertial_frames(robot, links, state), [link.mass for link in links]
    return (
        np.average([motion.pos for motion in motions], axis=0, weights=masses),
        np.average([motion.lin_vel for motion in motions], axis=0, weights=masses),
    )


def aloft(robot: Robot, seed: int = 0) -> State:
    """At rest far above the ground, turned at random, in a pose inside the limits and clear of self-contact."""
    random = np.random.default_rng(seed)
    lower, upper = robot.joint_values("lower"), robot.joint_values("upper")
    inset = np.minimum(0.15, (upper - lower) / 3)
    state = at_rest(np.clip(0, lower + inset, upper - inset) + random.uniform(-0.3, 0.3, len(lower)) * inset)
    state.base_pos_w[:] = 0.3, -0.2, 20.0
    state.base_quat_w[:] = (quat := random.normal(size=4)) / np.linalg.norm(quat)
    return state
