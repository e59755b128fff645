"""A robot as plain data, from which every engine builds its model."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from hashlib import sha256
from typing import Literal

import numpy as np

from harness.errors import SetupError, unknown
from harness.frames import Array, conjugate, multiply, rotate
from harness.robot.interned import Interned

GROUND = "ground"
"""The name of the plane in `Robot.mjcf`. Terrain copies its contact settings."""

ShapeKind = Literal["sphere", "capsule", "ellipsoid", "cylinder", "box", "mesh"]


class Feature(StrEnum):
    """Mechanics that not every engine can hold."""

    CLOSED_CHAIN = "a closed chain or coupled joints"
    TENDON = "tendons"
    BALL_JOINT = "ball joints"
    COMPOUND_JOINT = "several joints in one body"
    GRAVITY_COMPENSATION = "gravity compensation"


@dataclass(frozen=True, eq=False)
class Shape:
    """A convex shape, placed in its link's frame."""

    kind: ShapeKind
    size: Array
    """MuJoCo's half sizes: (radius,), (radius, half length along z) or (x, y, z), padded to three."""
    pos: Array
    quat: Array
    vertices: Array
    """(n, 3) corners of a mesh's hull in the shape's frame; empty for other kinds."""
    faces: Array
    """(m, 3) indices into `vertices`."""
    rgba: Array
    friction: float | None
    """The effective coefficient against the ground, or None if the shape passes through it."""
    spin_friction: float
    """Torque that resists spinning on the ground, per newton of load, in metres."""
    resists_rolling: bool
    touches_links: bool
    """Whether it collides with any other part of the robot."""

    def outline(self) -> tuple[Array, float]:
        """Points in the link's frame, and a radius: the shape is the hull of those spheres."""
        radius, half = self.size[:2]
        angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
        circle = np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=-1)
        ends = np.array([[0, 0, -1.0], [0, 0, 1.0]])
        match self.kind:
            case "sphere":
                points = np.zeros((1, 3))
            case "capsule":
                points = ends * half
            case "cylinder":
                points = circle * radius + ends[:, None] * half
            case "box":
                points = self.size * (2 * np.array(list(np.ndindex(2, 2, 2))) - 1)
            case "ellipsoid":
                latitude = np.linspace(-np.pi / 2, np.pi / 2, 13)[:, None, None]
                points = self.size * (circle * np.cos(latitude) + ends[1] * np.sin(latitude))
            case "mesh":
                points = self.vertices
        rounded = self.kind in ("sphere", "capsule")
        return self.pos + rotate(self.quat, points.reshape(-1, 3)), float(radius) if rounded else 0.0


@dataclass(frozen=True, eq=False)
class Joint:
    """A hinge (rad, Nm) or a slide (m, N). Axis and anchor are in the frame of the link that it moves."""

    name: str
    kind: Literal["hinge", "slide"]
    link: int
    axis: Array
    anchor: Array
    lower: float
    upper: float
    torque_limit: float
    """Infinite where the file states none, as are `lower`, `upper` and `speed_limit`."""
    speed_limit: float
    armature: float
    damping: float
    friction: float
    stiffness: float
    spring_rest: float
    actuated: bool
    strength: float = 1.0
    """The torque that its motor gives, as a share of what the PD law asks for."""


@dataclass(frozen=True, eq=False)
class Link:
    """A rigid body. Its pose is given in its parent's frame, with its joints at zero."""

    name: str
    parent: int
    """-1 for the base, which is link 0. Parents come before their children."""
    pos: Array
    quat: Array
    joints: tuple[int, ...]
    mass: float
    com: Array
    inertia_quat: Array
    inertia: Array
    """Principal moments about the centre of mass, along the axes of `inertia_quat`."""
    shapes: tuple[Shape, ...]

    def to_inertial_frame(self, pos: Array, quat: Array) -> tuple[Array, Array]:
        """A pose in the link's frame, as seen from its principal axes at its centre of mass."""
        back = conjugate(self.inertia_quat)
        return rotate(back, pos - self.com), multiply(back, quat)

    @property
    def touches_ground(self) -> bool:
        return any(shape.friction is not None for shape in self.shapes)

    @property
    def sole(self) -> Shape:
        """Of the shapes that touch the ground, the one that reaches lowest when the link is as in the file."""

        def bottom(shape: Shape) -> float:
            points, radius = shape.outline()
            return float(points[:, 2].min()) - radius

        return min((shape for shape in self.shapes if shape.friction is not None), key=bottom)


@dataclass(frozen=True, eq=False)
class Frame:
    """A frame fixed to a link: a body or a site of the user's file."""

    link: int
    pos: Array
    quat: Array


@dataclass(frozen=True, eq=False)
class Robot(Interned):
    """Links, joints, feet and named frames, all read from `mjcf`."""

    name: str
    mjcf: str
    """The whole robot as one self-contained model, on a plane and with no actuators."""
    links: tuple[Link, ...]
    joints: tuple[Joint, ...]
    feet: tuple[int, ...]
    frames: dict[str, Frame]
    """Bodies and sites by name, with `base` and, where there is one, `imu`."""
    colliding_links: frozenset[tuple[int, int]]
    """Pairs of links that collide with each other, lower index first."""
    features: frozenset[Feature]
    timestep: float
    implicit_damping: bool
    """Whether the file's integrator takes the joints' own damping implicitly."""
    base_is_damped: bool
    """Whether the file gives the floating base armature, damping or friction, mostly by accident."""
    base_armature: float
    notes: tuple[str, ...]
    """What loading changed or left out."""
    delay: float = 0.0
    """Seconds from a target being sent until the motors follow it."""

    @cached_property
    def digest(self) -> str:
        return sha256(self.mjcf.encode()).hexdigest()

    @property
    def mass(self) -> float:
        return sum(link.mass for link in self.links)

    @property
    def joint_names(self) -> list[str]:
        return [joint.name for joint in self.joints]

    @property
    def foot_names(self) -> list[str]:
        return [self.links[foot].name for foot in self.feet]

    def joint_values(self, attribute: str) -> Array:
        """One number of every joint, such as `armature`, in the robot's order."""
        return np.array([getattr(joint, attribute) for joint in self.joints], dtype=float)

    def frame(self, name: str) -> Frame:
        if name == "imu" and name not in self.frames:
            raise SetupError("the robot's file has no single IMU. Name its body or site as `imu` under `robot`.")
        if name not in self.frames:
            raise SetupError(unknown("body or site", name, self.frames))
        return self.frames[name]
