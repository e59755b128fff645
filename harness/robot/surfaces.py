"""A robot's surfaces as triangles, for rays to hit."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import mujoco
import numpy as np

from harness.errors import SetupError
from harness.files import read_bytes
from harness.frames import Array
from harness.robot import scene
from harness.robot.description import Robot
from harness.robot.interned import Interned
from harness.robot.loading import MAX_ROBOT_BYTES, compiling, read_spec

SIDES = 64
"""Around a round shape. A radius of 30 cm is then off by about 0.2 mm."""

Geom = mujoco.mjtGeom


@dataclass(frozen=True, eq=False)
class Mesh(Interned):
    vertices: Array
    faces: Array

    def placed(self, rotation: Array, position: Array) -> Mesh:
        return Mesh(self.vertices @ rotation.T + position, self.faces)

    @classmethod
    def joined(cls, meshes: list[Mesh]) -> Mesh:
        starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
        vertices = np.concatenate([np.empty((0, 3)), *(mesh.vertices for mesh in meshes)], dtype=np.float32)
        faces = [mesh.faces + start for mesh, start in zip(meshes, starts, strict=False)]
        return cls(vertices, np.concatenate([np.empty((0, 3), int), *faces], dtype=np.int32))


Surfaces = tuple[Mesh, ...]
"""One mesh for each link, in its frame."""


def box(half: Array) -> Mesh:
    square = _lathe(np.array([(0, -1), (2**0.5, -1), (2**0.5, 1), (0, 1)]), sides=4)
    return Mesh(square.vertices * half, square.faces)


def cylinder(radius: float, half: float, sides: int = SIDES) -> Mesh:
    radius *= 1 + (np.pi / sides) ** 2 / 3  # so that its flat sides are at the true radius on average
    return _lathe(np.array([(0, -half), (radius, -half), (radius, half), (0, half)]), sides)


def _capsule(radius: float, half: float) -> Mesh:
    latitude = np.linspace(0, np.pi / 2, SIDES // 4 + 1)
    cap = np.column_stack([radius * np.cos(latitude), half + radius * np.sin(latitude)])
    return _lathe(np.vstack([cap[::-1] * (1, -1), cap]))


def _lathe(profile: Array, sides: int = SIDES) -> Mesh:
    """The surface that a line of (radius, z) points sweeps about the z axis."""
    angle, (radius, z) = (np.arange(sides) + 0.5) * 2 * np.pi / sides, profile.T[..., None]
    vertices = np.stack(np.broadcast_arrays(radius * np.cos(angle), radius * np.sin(angle), z), axis=-1)
    here = np.arange(len(profile) * sides).reshape(-1, sides)
    beside = np.roll(here, -1, axis=1)
    faces = [np.stack([here[:-1], beside[:-1], beside[1:]], -1), np.stack([here[:-1], beside[1:], here[1:]], -1)]
    return Mesh(vertices.reshape(-1, 3), np.concatenate(faces).reshape(-1, 3))


def collision_surfaces(robot: Robot) -> Surfaces:
    """From the shapes that the robot is simulated with, whose meshes are convex hulls."""
    return _surfaces(robot, mujoco.MjSpec.from_string(robot.mjcf))


def visual_surfaces(robot: Robot, file: Path, base: str | None) -> Surfaces:
    """From the robot's file as it is drawn: each body's visual meshes, or all of its shapes if it has none."""
    return _from_file(robot, read_bytes(file, "robot file", MAX_ROBOT_BYTES), file.resolve(), base)


@lru_cache(maxsize=2)
def _from_file(robot: Robot, content: bytes, file: Path, base: str | None) -> Surfaces:
    try:
        with compiling(file):
            spec, _, _ = read_spec(content, file)
            root = scene.find_base(spec, base)
            scene.clear_scene(spec, root)
            scene.float_base(spec, root)
            scene.drop_unused_assets(spec)
            return _surfaces(robot, spec)
    except SetupError as error:
        raise SetupError(
            f"{error}\nRays stop at the robot's visual meshes. To do without them, set `sensors: "
            "{self_scan: collision}` in the contract."
        ) from None


def _surfaces(robot: Robot, spec: mujoco.MjSpec) -> Surfaces:
    model = spec.compile()
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    parts: dict[str, list[Mesh]] = {link.name: [] for link in robot.links}
    for body in spec.bodies[1:]:
        shown = [geom for geom in body.geoms if not scene.collides(spec, geom)]
        link = model.body_weldid[body.id]
        to_link, name = data.xmat[link].reshape(3, 3).T, model.body(link).name
        if name not in parts:
            raise SetupError(f"it has a link {name!r} that the simulated robot lacks.")
        for geom in shown if any(geom.meshname for geom in shown) else body.geoms:
            rotation, position = data.geom_xmat[geom.id].reshape(3, 3), data.geom_xpos[geom.id] - data.xpos[link]
            parts[name].append(_mesh(model, geom.id).placed(to_link @ rotation, to_link @ position))
    return tuple(Mesh.joined(meshes) for meshes in parts.values())


def _mesh(model: mujoco.MjModel, geom: int) -> Mesh:
    size = model.geom_size[geom]
    match Geom(model.geom_type[geom]):
        case Geom.mjGEOM_BOX:
            return box(size)
        case Geom.mjGEOM_CYLINDER:
            return cylinder(*size[:2])
        case Geom.mjGEOM_CAPSULE:
            return _capsule(*size[:2])
        case Geom.mjGEOM_SPHERE:
            return _capsule(size[0], 0)
        case Geom.mjGEOM_ELLIPSOID:
            return _capsule(1, 0).placed(np.diag(size), np.zeros(3))
    mesh = model.geom_dataid[geom]
    vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
    return Mesh(vertices, model.mesh_face[model.mesh_faceadr[mesh] :][: model.mesh_facenum[mesh]])
