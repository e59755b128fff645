"""Where a robot's parts are and how they move, from its state alone, whatever produced that state."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from harness import frames
from harness.frames import Array, cross, multiply, rotate
from harness.robot.description import Frame, Link, Robot
from harness.robot.state import State

START_CLEARANCE = 0.002
OUTLINE_POINTS = 200


@dataclass(frozen=True, slots=True, eq=False)
class Motion:
    """The pose and velocity of a frame, all in the world frame."""

    pos: Array
    quat: Array
    lin_vel: Array
    ang_vel: Array

    def offset(self, pos: Array, quat: Array = frames.IDENTITY) -> Motion:
        """The motion of a frame that is fixed to this one."""
        moved = self
        if pos.any():
            arm = rotate(self.quat, pos)
            moved = Motion(self.pos + arm, self.quat, self.lin_vel + cross(self.ang_vel, arm), self.ang_vel)
        if quat[0] != 1:
            moved = Motion(moved.pos, multiply(moved.quat, quat), moved.lin_vel, moved.ang_vel)
        return moved


class Kinematics:
    """The motion of links and frames in one state, each worked out once and only when asked for."""

    def __init__(self, robot: Robot, state: State) -> None:
        self._robot, self._state = robot, state
        ang_vel = rotate(state.base_quat_w, state.base_ang_vel_b)
        self._links = {0: Motion(state.base_pos_w, state.base_quat_w, state.base_lin_vel_w, ang_vel)}

    def link(self, index: int) -> Motion:
        if index not in self._links:
            link = self._robot.links[index]
            motion = self.link(link.parent).offset(link.pos, link.quat)
            for joint in link.joints:
                motion = self._through_joint(motion, joint)
            self._links[index] = motion
        return self._links[index]

    def frame(self, frame: Frame) -> Motion:
        return self.link(frame.link).offset(frame.pos, frame.quat)

    def lowest_point(self, index: int) -> tuple[Array, Array]:
        """Position and velocity of the point of a link that would touch level ground first."""
        motion = self.link(index)
        points, radii = _outline(self._robot.links[index])
        up = frames.rotate_inverse(motion.quat, frames.UP)
        heights = sum(up[..., axis, None] * points[:, axis] for axis in range(3)) - radii
        lowest = heights.argmin(axis=-1)
        arm = rotate(motion.quat, points[lowest]) - radii[lowest, None] * frames.UP
        return motion.pos + arm, motion.lin_vel + cross(motion.ang_vel, arm)

    def _through_joint(self, motion: Motion, index: int) -> Motion:
        joint = self._robot.joints[index]
        position, speed = self._state.joint_pos[..., index], self._state.joint_vel[..., index, None]
        axis = rotate(motion.quat, joint.axis)
        if joint.kind == "slide":
            arm = axis * position[..., None]
            lin_vel = motion.lin_vel + cross(motion.ang_vel, arm) + axis * speed
            return Motion(motion.pos + arm, motion.quat, lin_vel, motion.ang_vel)
        pivot = motion.offset(joint.anchor)
        quat = multiply(pivot.quat, frames.from_axis_angle(joint.axis, position))
        return Motion(pivot.pos, quat, pivot.lin_vel, pivot.ang_vel + axis * speed).offset(-joint.anchor)


@lru_cache(maxsize=256)
def _outline(link: Link) -> tuple[Array, Array]:
    """Centres and radii of the spheres that span what can touch the ground, thinned for large meshes."""
    outlines = [shape.outline() for shape in link.shapes if shape.friction is not None]
    points = np.concatenate([points for points, _ in outlines])
    radii = np.concatenate([np.full(len(points), radius) for points, radius in outlines])
    if len(points) > OUTLINE_POINTS:
        directions = np.random.default_rng(0).normal(size=(OUTLINE_POINTS, 3))
        directions = np.concatenate([directions, np.eye(3), -np.eye(3)])
        # A matrix product would wake BLAS's threads, which then spin on the cores that the workers need.
        reach = np.einsum("da,pa->dp", directions, points) + np.linalg.norm(directions, axis=1, keepdims=True) * radii
        outermost = np.unique(reach.argmax(axis=1))
        return points[outermost], radii[outermost]
    return points, radii


def at_rest(joint_pos: Array, heading: Array | float = 0.0) -> State:
    """The robot still and upright at the origin. `joint_pos` is (..., joints)."""
    *batch, joints = joint_pos.shape
    state = State(np.zeros((*batch, 7 + joints)), np.zeros((*batch, 6 + joints)))
    state.base_quat_w[:] = frames.from_axis_angle(frames.UP, heading)
    state.joint_pos[:] = joint_pos
    return state


def standing(robot: Robot, joint_pos: Array, heading: Array | float = 0.0) -> State:
    """The robot at rest over the origin, with its lowest foot just above level ground."""
    state = at_rest(joint_pos, heading)
    kinematics = Kinematics(robot, state)
    soles = [kinematics.lowest_point(foot)[0][..., 2] for foot in robot.feet]
    state.base_pos_w[..., 2] = START_CLEARANCE - np.min(soles, axis=0)
    return state
