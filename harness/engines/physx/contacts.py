"""The terrain's force on each link.

PhysX reports a contact's normal impulse, but not its friction. That is what remains of a link's change of
momentum once gravity and the forces of its joints are taken off.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from sapien import Pose

from harness import frames
from harness.frames import Array

Vector = tuple[float, float, float]
ORIGIN = np.zeros(3, np.float32)


class ContactForces:
    """This runs at every physics step, where plain floats are several times faster than NumPy's small arrays."""

    def __init__(self, system: Any, ground: Any, bodies: Sequence[Any], frictions: Sequence[float]) -> None:
        self._system, self._ground, self._bodies, self._frictions = system, ground, bodies, frictions
        self._articulation, self._dt = bodies[0].articulation, system.timestep
        self._link_of = {body: link for link, body in enumerate(bodies)}
        self._masses = [body.mass for body in bodies]
        self._joints = [
            [(other, other.index, other.joint.pose_in_child, sign) for other, sign in _joined_to(body)]
            for body in bodies
        ]
        self._velocities = {link: body.linear_velocity.tolist() for link, body in enumerate(bodies)}
        """After the last step, of the links that were near the terrain. PhysX lists those before they touch."""

    def read(self, forces: Array) -> None:
        """Fill in (links, 3) zeros, once after each step."""
        impulses, earlier = self._normal_impulses(), self._velocities
        self._velocities = {link: self._bodies[link].linear_velocity.tolist() for link in impulses}
        joint_forces = None
        for link, (x, y, z) in impulses.items():
            if size := math.hypot(x, y, z):
                joint_forces = self._articulation.link_incoming_joint_forces if joint_forces is None else joint_forces
                whole = self._unexplained(link, earlier.get(link, self._velocities[link]), joint_forces)
                forces[link] = _with_friction(
                    (x / size, y / size, z / size), size / self._dt, whole, self._frictions[link]
                )

    def _normal_impulses(self) -> dict[int, Vector]:
        impulses: dict[int, Vector] = {}
        for contact in self._system.get_contacts():
            body, other = contact.bodies
            if body is self._ground or other is self._ground:
                link, sign = (self._link_of[body], 1) if other is self._ground else (self._link_of[other], -1)
                x, y, z = impulses.get(link, (0.0, 0.0, 0.0))
                for point in contact.points:
                    dx, dy, dz = point.impulse.tolist()
                    x, y, z = x + sign * dx, y + sign * dy, z + sign * dz
                impulses[link] = x, y, z
        return impulses

    def _unexplained(self, link: int, before: list[float], joint_forces: Array) -> Vector:
        (u, v, w), rate = self._velocities[link], self._masses[link] / self._dt
        x, y, z = rate * (u - before[0]), rate * (v - before[1]), rate * (w - before[2] + frames.GRAVITY * self._dt)
        for child, row, joint_frame, sign in self._joints[link]:
            turned = child.entity_pose * joint_frame
            turned.p = ORIGIN
            dx, dy, dz = (turned * Pose(joint_forces[row, :3])).p.tolist()
            x, y, z = x - sign * dx, y - sign * dy, z - sign * dz
        return x, y, z


def _joined_to(body: Any) -> list[tuple[Any, int]]:
    """The children of the joints that act on a body, with the sign of each joint's force on that body."""
    return [(body, 1)] * (not body.is_root) + [(child, -1) for child in body.children]


def _with_friction(normal: Vector, load: float, whole: Vector, friction: float) -> Vector:
    """The load along the normal, plus as much of the rest of the whole force as friction could give."""
    (a, b, c), (x, y, z) = normal, whole
    along = a * x + b * y + c * z
    x, y, z = x - along * a, y - along * b, z - along * c
    share = min(1.0, math.sqrt(2) * friction * load / (math.hypot(x, y, z) or 1.0))  # each axis has its own limit
    return load * a + share * x, load * b + share * y, load * c + share * z
