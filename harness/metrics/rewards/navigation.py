"""Gallant's three rewards for the goal task, as scores of a trace. Points of the plane are complex numbers."""

from dataclasses import replace

import numpy as np

from harness import frames
from harness.frames import Array
from harness.robot import Robot
from harness.robot.extent import outermost
from harness.robot.kinematics import Kinematics
from harness.scenario import Box, Cylinder, Terrain
from harness.trace import Trace

SAMPLED_EVERY = 0.05
SIDESTEP = 0.8
"""The paper's kappa."""
SQUARE = (np.linspace(-0.25, 0.25, 5)[:, None] + 1j * np.linspace(-0.25, 0.25, 5)).ravel()
SKY = 100.0

DEFINITIONS = {
    "velocity_direction": "The cosine between the base's velocity and the way to the goal, bent around obstacles.",
    "head_height": "exp(-4 d²), where d is the head's distance in m from 0.1 m under the ceiling 0.45 m ahead.",
    "foot_clearance": "exp(-4 d²), where d is a foot's distance in m from the height of the ground 0.5 m ahead.",
}


def navigation_scores(trace: Trace, robot: Robot) -> dict[str, float]:
    """The mean of each reward over the trial."""
    rows, terrain = slice(None, None, max(1, round(SAMPLED_EVERY / trace.info.dt))), trace.trial.terrain
    base, feet = trace.base_pos_w[rows].astype(float), trace.foot_pos_w[rows].astype(float)
    to_goal = _unit(complex(*trace.trial.goal) - _planar(base))
    velocity = _planar(frames.rotate(trace.base_quat_w[rows], trace.base_lin_vel_b[rows]))
    direction = (_unit(to_goal + _avoidance(terrain, base, to_goal)) * _unit(velocity).conj()).real

    head, height = outermost(robot, trace.joint_values("default"), frames.UP)
    ahead = _square(base, 0.45 * to_goal)
    fits = np.minimum(_ceiling(terrain, ahead) - 0.1, (base[:, 2] - trace.base_height[rows] + height)[:, None])
    head_error = fits.mean(axis=1) - Kinematics(robot, trace.poses[rows]).frame(head).pos[:, 2]

    under_base = np.dstack([feet[..., :2], np.broadcast_to(base[:, None, 2], feet.shape[:2])])
    ground = terrain.height(_square(under_base, 0.5 * to_goal[:, None]))
    steppable = np.where(ground < base[:, None, None, 2], ground, (feet[..., 2] - trace.foot_height[rows])[..., None])
    foot_error = steppable.mean(axis=-1) - feet[..., 2]
    values = direction, np.exp(-4 * head_error**2), np.exp(-4 * foot_error**2)
    return {name: float(value.mean()) for name, value in zip(DEFINITIONS, values, strict=True)}


def _avoidance(terrain: Terrain, base: Array, to_goal: Array) -> Array:
    """Away from, and around, the nearest point of each wall or post that stands as high as the base."""
    push = np.zeros(len(base), complex)
    for shape in terrain.shapes:
        offset = base - shape.center
        if isinstance(shape, Cylinder):
            away = _unit(_planar(offset)) * np.maximum(np.abs(_planar(offset)) - shape.radius, 0)
            is_level = np.abs(offset[:, 2]) < shape.height / 2
        else:
            inside, half = frames.rotate_inverse(shape.quat, offset), np.divide(shape.size, 2)
            outside = frames.rotate(shape.quat, inside - inside.clip(-half, half))
            away, is_level = _planar(outside), np.abs(outside[:, 2]) < 1e-6
        clearance = np.maximum(np.abs(away) - 0.2, 0.02)
        weight = np.maximum(1 - clearance / 0.8, 0) ** 2 / clearance * is_level
        goal = to_goal * _unit(away).conj()  # as seen looking away from the obstacle
        push += weight * _unit(away) * (1 + SIDESTEP * np.maximum(-goal.real, 0) * np.copysign(1, goal.imag) * 1j)
    return push


def _ceiling(terrain: Terrain, points: Array) -> Array:
    """The lowest underside above each point, found as the ground of the terrain turned upside down."""
    flipped = [replace(shape, center=(*shape.center[:2], SKY - shape.center[2])) for shape in terrain.shapes]
    hanging = Terrain(tuple(replace(s, pitch=-s.pitch) if isinstance(s, Box) else s for s in flipped))
    underside = SKY - hanging.height(points * (1, 1, -1) + (0, 0, SKY))
    return np.where(underside > points[..., 2], underside, SKY)


def _square(points: Array, shift: Array) -> Array:
    """(..., 25, 3) points on a square of 0.5 m about each shifted point, at its height."""
    places = (_planar(points) + shift)[..., None] + SQUARE
    return np.stack([places.real, places.imag, np.broadcast_to(points[..., 2:], places.shape)], axis=-1)


def _planar(points: Array) -> Array:
    return np.asarray(points[..., 0] + 1j * points[..., 1])


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.maximum(np.abs(vectors), 1e-9))
