"""The URDF from which PyBullet loads a robot."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import numpy as np

from harness import frames
from harness.engines.hulls import hull_as_obj
from harness.frames import Array
from harness.robot import Joint, Link, Robot, Shape

MESH_MARGIN = 0.001
"""Bullet wraps every mesh in this many metres, and no setting removes them."""
ZERO = np.zeros(3)


def write_urdf(robot: Robot, links: Sequence[Link], folder: Path) -> Path:
    """Links are named `link<i>`. Mesh files in `folder` are written once."""
    root = Element("robot", name="robot")
    # A URDF link's frame sits on its joint, which MJCF allows to be elsewhere in the body.
    origins = [robot.joints[link.joints[0]].anchor if link.joints else ZERO for link in links]
    for index, (link, origin) in enumerate(zip(links, origins, strict=True)):
        element = _add_link(root, f"link{index}", link, origin)
        for number, shape in enumerate(link.shapes):
            if shape.friction is not None or shape.touches_links:
                _add_shape(element, shape, origin, folder / f"link{index}-{number}.obj")
        if link.parent < 0:
            continue
        pos = link.pos + frames.rotate(link.quat, origin) - origins[link.parent]
        joint = robot.joints[link.joints[0]] if link.joints else None
        _add_joint(root, f"link{index}", link, pos, joint)
    path = folder / "robot.urdf"
    indent(root)  # Bullet breaks any line of over 8 kB in two, even inside a number
    ElementTree(root).write(path)
    return path


def _numbers(*values: float) -> str:
    return " ".join(repr(float(value)) for value in values)


def _add_origin(parent: Element, pos: Array, quat: Array) -> None:
    SubElement(parent, "origin", xyz=_numbers(*pos), rpy=_numbers(*frames.to_euler(quat)))


def _add_link(root: Element, name: str, link: Link, origin: Array) -> Element:
    element = SubElement(root, "link", name=name)
    inertial = SubElement(element, "inertial")
    _add_origin(inertial, link.com - origin, link.inertia_quat)
    SubElement(inertial, "mass", value=_numbers(link.mass))
    moments = dict(zip(("ixx", "iyy", "izz"), map(_numbers, link.inertia), strict=True))
    SubElement(inertial, "inertia", moments, ixy="0", ixz="0", iyz="0")
    return element


def _add_joint(root: Element, child: str, link: Link, pos: Array, joint: Joint | None) -> None:
    element = SubElement(root, "joint", name=child, type="fixed")
    SubElement(element, "parent", link=f"link{link.parent}")
    SubElement(element, "child", link=child)
    _add_origin(element, pos, link.quat)
    if joint is None:
        return
    SubElement(element, "axis", xyz=_numbers(*joint.axis))
    element.set("type", "continuous")
    if np.isfinite(joint.lower) or joint.kind == "slide":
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
                mesh_file.write_text(hull_as_obj(shape, MESH_MARGIN))
            SubElement(geometry, "mesh", filename=mesh_file.name)
