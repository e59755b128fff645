"""The SDF of one trial's world. Each link's frame is its inertial frame."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement

import numpy as np
from numpy.typing import ArrayLike

from harness import frames
from harness.engines.base import Physics
from harness.engines.hulls import hull_as_obj
from harness.engines.masks import Masks
from harness.engines.world import World
from harness.frames import Array
from harness.robot import Joint, Link, Robot, Shape
from harness.robot.inertia import inertial_frames
from harness.robot.kinematics import Motion, at_rest
from harness.scenario import Box

BELOW_THE_PLANE = (0.0, 0.0, -1.0)
MOMENTS = {"ixx": (0, 0), "iyy": (1, 1), "izz": (2, 2), "ixy": (0, 1), "ixz": (0, 2), "iyz": (1, 2)}


def terrain_centres(world: World) -> Array:
    """A point inside each of the terrain's shapes."""
    return np.array([BELOW_THE_PLANE, *(shape.center for shape in world.terrain.shapes)])


class Sdf:
    def __init__(self, robot: Robot, physics: Physics, world: World, masks: Masks, folder: Path) -> None:
        self._robot, self._physics, self._world, self._masks, self._folder = robot, physics, world, masks, folder

    def write(self, links: Sequence[Link], inertias: Sequence[Array], base: Motion) -> Path:
        """The robot has its joints at zero, and its base's inertial frame at `base`."""
        root = Element("sdf", version="1.11")
        world = _add(root, "world", "trial", gravity=-frames.GRAVITY * frames.UP)
        settings = _add(world, "physics", max_step_size=self._physics.dt, real_time_factor=0)
        settings.set("type", "dart")
        for system in "Physics", "Contact":
            plugin = _add(world, "plugin", f"gz::sim::systems::{system}", include_entity_names="false")
            plugin.set("filename", f"gz-sim-{system.lower()}-system")
        self._add_terrain(_add(_add(world, "model", "terrain", static="true"), "link", "terrain"))
        model = _add(world, "model", "robot", self_collide=int(self._masks.self_collides))
        origin = base.offset(*links[0].to_inertial_frame(np.zeros(3), frames.IDENTITY))
        _add_pose(model, origin.pos, origin.quat)
        self._add_robot(model, links, inertias)
        ElementTree(root).write(path := self._folder / "world.sdf")
        return path

    def _add_terrain(self, link: Element) -> None:
        """DART takes the smaller of two frictions and the product of two restitutions."""
        friction = max(self._world.friction(shape)[0] for shape in self._masks.shapes)
        placed: list[tuple[object, ArrayLike, Array]] = [
            ({"plane": {"normal": frames.UP}}, np.zeros(3), frames.IDENTITY)
        ]
        for shape in self._world.terrain.shapes:
            if isinstance(shape, Box):
                placed.append(({"box": {"size": shape.size}}, shape.center, shape.quat))
            else:
                placed.append(
                    ({"cylinder": {"radius": shape.radius, "length": shape.height}}, shape.center, frames.IDENTITY)
                )
        for index, (geometry, pos, quat) in enumerate(placed):
            surface = _surface(friction, 1.0, self._masks.ground)
            _add_pose(_add(link, "collision", f"shape{index}", geometry=geometry, surface=surface), pos, quat)

    def _add_robot(self, model: Element, links: Sequence[Link], inertias: Sequence[Array]) -> None:
        placed = inertial_frames(self._robot, links, at_rest(np.zeros(len(self._robot.joints))))
        for index, (link, inertia) in enumerate(zip(links, inertias, strict=True)):
            inertial = {"mass": link.mass, "inertia": {name: inertia[at] for name, at in MOMENTS.items()}}
            element = _add(model, "link", f"link{index}", inertial=inertial)
            _add_pose(element, placed[index].pos, placed[index].quat)
            self._add_shapes(element, link)
            ends = {"parent": f"link{link.parent}" if index else "world", "child": f"link{index}"}
            if link.joints:
                _describe_joint(
                    _add(model, "joint", f"joint{link.joints[0]}", **ends), link, self._robot.joints[link.joints[0]]
                )
            elif index or self._physics.fixed_base:
                _add(model, "joint", f"weld{index}", **ends).set("type", "fixed")

    def _add_shapes(self, element: Element, link: Link) -> None:
        sensed = Element("contact")
        for index, shape in enumerate(filter(self._masks.shapes.__contains__, link.shapes)):
            surface = _surface(
                self._world.friction(shape)[0], self._world.variations.restitution, self._masks.shapes[shape]
            )
            collision = _add(element, "collision", f"shape{index}", geometry=self._geometry(shape), surface=surface)
            _add_pose(collision, *link.to_inertial_frame(shape.pos, shape.quat))
            if shape.friction is not None:
                SubElement(sensed, "collision").text = f"shape{index}"
        if len(sensed):
            SubElement(sensed, "topic").text = "/contacts"
            SubElement(element, "sensor", name="contact", type="contact").append(sensed)

    def _geometry(self, shape: Shape) -> dict[str, object]:
        match shape.kind:
            case "sphere":
                return {"sphere": {"radius": shape.size[0]}}
            case "capsule" | "cylinder":
                return {shape.kind: {"radius": shape.size[0], "length": 2 * shape.size[1]}}
            case "box":
                return {"box": {"size": 2 * shape.size}}
            case "mesh" | "ellipsoid":
                file = self._folder / f"{id(shape)}.obj"
                file.write_text(hull_as_obj(shape))
                return {"mesh": {"uri": str(file)}}


def _describe_joint(element: Element, link: Link, joint: Joint) -> None:
    element.set("type", "revolute" if joint.kind == "hinge" else "prismatic")
    _add_pose(element, *link.to_inertial_frame(joint.anchor, frames.IDENTITY))
    lower, upper = np.clip([joint.lower, joint.upper], -1e16, 1e16)
    _add(element, "axis", xyz=joint.axis, limit={"lower": lower, "upper": upper}, dynamics={"friction": joint.friction})


def _surface(friction: float, restitution: float, mask: int) -> dict[str, object]:
    return {
        "friction": {"ode": {"mu": friction, "mu2": friction}},
        "bounce": {"restitution_coefficient": restitution},
        "contact": {"collide_bitmask": mask},
    }


def _add_pose(parent: Element, pos: ArrayLike, quat: Array) -> None:
    SubElement(parent, "pose", rotation_format="quat_xyzw").text = _text([*np.ravel(pos), *quat[[1, 2, 3, 0]]])


def _add(owner: Element, tag: str, name: str | None = None, /, **children: object) -> Element:
    """An element with children, which are text, numbers, or dictionaries of children of their own."""
    element = SubElement(owner, tag, {"name": name} if name else {})
    for child, value in children.items():
        if isinstance(value, dict):
            _add(element, child, **value)
        else:
            SubElement(element, child).text = _text(value)
    return element


def _text(value: object) -> str:
    return " ".join(map(str, np.ravel(np.asarray(value)).tolist()))
