"""Few triangles for each of a robot's and a terrain's convex shapes."""

from typing import Any

import numpy as np

from harness import frames
from harness.frames import Array
from harness.robot import Robot, Shape
from harness.scenario import Box, Cylinder, Terrain
from harness.sensors.caster import mesh_of

AROUND, RINGS = 14, 8
TALL = 3
"""A shape that is this many times higher than it is thick is a post or a wall."""
STICK_RADIUS = 0.02
"""Of the skeleton that stands in for links with no shapes, as a share of the robot's reach."""

Json = dict[str, Any]


def _globe() -> tuple[Array, Array]:
    """Directions in rings from pole to pole, and the triangles between them."""
    latitude = np.radians([-90, *np.linspace(-70, -0.5, RINGS // 2), *np.linspace(0.5, 70, RINGS // 2), 90])[:, None]
    longitude = (np.arange(AROUND) + 0.25) * 2 * np.pi / AROUND
    parts = np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude) + 0 * longitude
    index = np.arange(len(latitude) * AROUND).reshape(-1, AROUND)
    beside = np.roll(index, -1, axis=1)
    faces = [np.stack([index[:-1], beside[:-1], beside[1:]], -1), np.stack([index[:-1], beside[1:], index[1:]], -1)]
    return np.stack(parts, axis=-1).reshape(-1, 3).round(12), np.reshape(faces, (-1, 3))


_DIRECTIONS, _FACES = _globe()


def wrap(points: Array, radius: float, directions: Array, smooth: bool = False) -> Json:
    """The outermost point in each of a globe's directions, so a hull of any size gives about a hundred corners."""
    unit = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    outermost = points[(unit @ points.T).round(9).argmax(axis=1)] + radius * unit
    corners, first, index = np.unique(outermost.round(4), axis=0, return_index=True, return_inverse=True)
    normals = {"normals": unit[first].round(2).ravel().tolist()} if smooth else {}
    return {"corners": corners.ravel().tolist(), "faces": _faces(index, _FACES), **normals}


def robot_meshes(robot: Robot) -> list[list[Json]]:
    """For each link, in its own frame."""
    reach = max(sum(float(np.linalg.norm(link.pos)) for link in robot.links[1:]) / max(len(robot.feet), 1), 0.1)
    meshes = [[_mesh(shape) for shape in link.shapes] for link in robot.links]
    for index, link in enumerate(robot.links):
        ends = [child.pos for child in robot.links if child.parent == index] or [link.com]
        covered = [shape.outline() for shape in link.shapes]
        balls = [shape for shape in link.shapes if shape.kind == "sphere" and shape.friction is not None]
        if index in robot.feet and len(balls) > 2:  # a foot made of small spheres is drawn as the sole that they span
            sole = wrap(np.array([ball.pos for ball in balls]), min(ball.size[0] for ball in balls), _DIRECTIONS)
            meshes[index].append(sole | {"tone": 0.25})
        for end in ends:  # a stick wherever the shapes stop short of the next joint
            nearest = min((np.linalg.norm(p - end, axis=1).min() - r for p, r in covered), default=np.inf)
            if nearest > 2 * STICK_RADIUS * reach:
                stick = wrap(np.array([np.zeros(3), end]), STICK_RADIUS * reach, _along(end), smooth=True)
                meshes[index].append(stick | {"tone": 0.25})
    return meshes


def is_obstacle(shape: Box | Cylinder) -> bool:
    """A post, a wall or a ceiling, and not something to step on."""
    if isinstance(shape, Cylinder):
        return shape.height > TALL * shape.radius
    is_overhead = shape.center[2] > shape.size[2] and not shape.pitch
    return is_overhead or (shape.size[2] > TALL * min(shape.size[:2]) and shape.center[2] >= shape.size[2] / 2)


def terrain_meshes(terrain: Terrain) -> list[Json]:
    """Obstacles are sheer, so that they do not hide the robot."""
    meshes = []
    for shape in terrain.shapes:
        mesh = mesh_of(shape, AROUND)
        corners, index = np.unique(mesh.vertices.round(3), axis=0, return_inverse=True)
        meshes.append(
            {"corners": corners.ravel().tolist(), "faces": _faces(index, mesh.faces), "sheer": is_obstacle(shape)}
        )
    return meshes


def _faces(merged: Array, faces: Array) -> list[int]:
    """With each corner renumbered, and without the triangles that this collapses."""
    faces = merged.ravel()[faces]
    kept: list[int] = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)].ravel().tolist()
    return kept


def _mesh(shape: Shape) -> Json:
    points, radius = shape.outline()
    stretch = np.maximum(np.ptp(shape.vertices, axis=0), 1e-6) if shape.kind == "mesh" else 1.0
    directions = frames.rotate(shape.quat, _DIRECTIONS / stretch)
    smooth = shape.kind in ("sphere", "capsule", "ellipsoid")
    return wrap(points, radius, directions, smooth) | {"tone": round(float(shape.rgba[:3].mean()), 2)}


def _along(axis: Array) -> Array:
    """The globe, with its poles on an axis."""
    turned: Array = _DIRECTIONS @ np.linalg.svd(axis[None])[2][::-1]
    return turned
