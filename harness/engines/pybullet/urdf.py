"""The URDF from which PyBullet loads a robot."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import numpy as np

from harness import frames
from harness.frames import Array
from harness.robot import Joint, Link, Robot, Shape

GEAR_RATIO = 1000.0
"""A rotor this much faster than its joint gives the armature with next to no inertia about other axes."""
ROTOR_MASS = 1e-6
ZERO = np.zeros(3)


def write_urdf(robot: Robot, links: Sequence[Link], rotors: Sequence[int], folder: Path) -> Path:
    """Links are named `link<i>` and rotors `rotor<joint>`. Mesh files in `folder` are written once."""
    root = Element("robot", name="robot")
    # A URDF link's frame sits on its joint, which MJCF allows to be elsewhere in the body.
    origins = [robot.joints[link.joints[0]].anchor if link.joints else ZERO for link in links]
    for index, (link, origin) in enumerate(zip(links, origins, strict=True)):
        element = _add_link(root, f"link{index}", link.mass, link.inertia, link.com - origin, link.inertia_quat)
        for number, shape in enumerate(link.shapes):
            if shape.friction is not None or shape.touches_links:
                _add_shape(element, shape, origin, folder / f"link{index}-{number}.obj")
        if link.parent < 0:
            continue
        pos = link.pos + frames.rotate(link.quat, origin) - origins[link.parent]
        joint = robot.joints[link.joints[0]] if link.joints else None
        _add_joint(root, f"link{index}", link, pos, joint, limited=True)
        if link.joints and link.joints[0] in rotors:
            _add_link(root, f"rotor{link.joints[0]}", ROTOR_MASS, np.ones(3), ZERO, frames.IDENTITY)
            _add_joint(root, f"rotor{link.joints[0]}", link, pos, joint, limited=False)
    path = folder / "robot.urdf"
    indent(root)  # Bullet breaks any line of over 8 kB in two, even inside a number
    ElementTree(root).write(path)
    return path


def _numbers(*values: float) -> str:
    return " ".join(repr(float(value)) for value in values)


def _add_origin(parent: Element, pos: Array, quat: Array) -> None:
    SubElement(parent, "origin", xyz=_numbers(*pos), rpy=_numbers(*frames.to_euler(quat)))


def _add_link(root: Element, name: str, mass: float, inertia: Array, com: Array, quat: Array) -> Element:
    link = SubElement(root, "link", name=name)
    inertial = SubElement(link, "inertial")
    _add_origin(inertial, com, quat)
    SubElement(inertial, "mass", value=_numbers(mass))
    moments = dict(zip(("ixx", "iyy", "izz"), map(_numbers, inertia), strict=True))
    SubElement(inertial, "inertia", moments, ixy="0", ixz="0", iyz="0")
    return link


def _add_joint(root: Element, child: str, link: Link, pos: Array, joint: Joint | None, limited: bool) -> None:
    element = SubElement(root, "joint", name=child, type="fixed")
    SubElement(element, "parent", link=f"link{link.parent}")
    SubElement(element, "child", link=child)
    _add_origin(element, pos, link.quat)
    if joint is None:
        return
    SubElement(element, "axis", xyz=_numbers(*joint.axis))
    element.set("type", "continuous")
    if limited and (np.isfinite(joint.lower) or joint.kind == "slide"):
        element.set("type", "revolute" if joint.kind == "hinge" else "prismatic")
        lower, upper = (_numbers(end) for end in np.clip([joint.lower, joint.upper], -1e6, 1e6))
        SubElement(element, "limit", lower=lower, upper=upper, effort="0", velocity="0")


def _add_shape(link: Element, shape: Shape, origin: Array, mesh_file: Path) -> None:
    collision = SubElement(link, "collision")
    _add_origin(collision, shape.pos - origin, shape.quat)
    geometry = SubElement(collision, "geometry")
    radius, length = _numbers(shape.size[0]), _numbers(2 * shape.size[1])
    match shape.kind:
        case "sphere":
            SubElement(geometry, "sphere", radius=radius)
        case "capsule" | "cylinder":
            SubElement(geometry, shape.kind, radius=radius, length=length)
        case "box":
            SubElement(geometry, "box", size=_numbers(*2 * shape.size))
        case "mesh" | "ellipsoid":
            if not mesh_file.exists():
                mesh_file.write_text(_hull_as_obj(shape))
            SubElement(geometry, "mesh", filename=mesh_file.name)


def _hull_as_obj(shape: Shape) -> str:
    """Bullet takes the hull of the vertices that faces use, so any faces that use them all will do."""
    points = frames.rotate_inverse(shape.quat, shape.outline()[0] - shape.pos)
    vertices = [f"v {_numbers(*point)}" for point in points]
    faces = [f"f {i} {i % len(points) + 1} {(i + 1) % len(points) + 1}" for i in range(1, len(points) + 1, 3)]
    return "\n".join([*vertices, *faces, ""])
