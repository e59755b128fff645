"""Collision shapes and poses in SAPIEN's terms."""

from typing import Any

import numpy as np
from sapien import Pose, physx

from harness import frames
from harness.engines.hulls import hull
from harness.frames import Array
from harness.robot import Link, Shape
from harness.scenario import Box, Terrain

X_TO_Z = Pose(q=frames.from_axis_angle((0, 1, 0), -np.pi / 2))
"""PhysX's planes face along x, and its capsules and cylinders lie along it."""


def in_inertial_frame(link: Link, pos: Array, quat: Array = frames.IDENTITY) -> Any:
    return Pose(*link.to_inertial_frame(pos, quat))


def link_collider(link: Link, shape: Shape, material: Any) -> Any:
    pose = in_inertial_frame(link, shape.pos, shape.quat)
    collider: Any
    match shape.kind:
        case "sphere":
            collider = physx.PhysxCollisionShapeSphere(shape.size[0], material)
        case "box":
            collider = physx.PhysxCollisionShapeBox(shape.size, material)
        case "capsule":
            collider, pose = physx.PhysxCollisionShapeCapsule(shape.size[0], shape.size[1], material), pose * X_TO_Z
        case "cylinder":
            collider, pose = physx.PhysxCollisionShapeCylinder(shape.size[0], shape.size[1], material), pose * X_TO_Z
        case "mesh" | "ellipsoid":
            collider = physx.PhysxCollisionShapeConvexMesh(hull(shape)[0], [1, 1, 1], material)
    collider.local_pose = pose
    return collider


def terrain_colliders(terrain: Terrain, material: Any) -> list[Any]:
    colliders: list[Any] = [physx.PhysxCollisionShapePlane(material)]
    colliders[0].local_pose = X_TO_Z
    for shape in terrain.shapes:
        if isinstance(shape, Box):
            colliders.append(physx.PhysxCollisionShapeBox(np.divide(shape.size, 2), material))
            colliders[-1].local_pose = Pose(shape.center, shape.quat)
        else:
            colliders.append(physx.PhysxCollisionShapeCylinder(shape.radius, shape.height / 2, material))
            colliders[-1].local_pose = Pose(shape.center) * X_TO_Z
    return colliders
