"""Convex hulls, for engines that have no ellipsoids and that search a mesh's corners one by one."""

from functools import lru_cache

import numpy as np

from harness import frames
from harness.frames import Array
from harness.robot import Shape

TOLERANCE = 0.0005
"""Corners that stand out by less than this many metres are left out. Vendors' meshes lose five in six."""


@lru_cache(maxsize=512)
def hull(shape: Shape, margin: float = 0.0) -> tuple[Array, Array]:
    """Corners in the shape's frame, drawn in by the `margin` that an engine adds, and outward triangles."""
    from scipy.spatial import ConvexHull  # slow to import, and most robots need no hull

    points = frames.rotate_inverse(shape.quat, shape.outline()[0] - shape.pos)
    thickness = np.ptp(points, axis=0).min()
    found = ConvexHull(points, qhull_options=f"W{min(TOLERANCE, thickness / 20):.9f}")
    used, faces = np.unique(found.simplices, return_inverse=True)
    corners, faces = points[used], faces.reshape(-1, 3)
    a, b, c = corners[faces.T]
    areas = np.cross(b - a, c - a)
    inward = (areas * found.equations[:, :3]).sum(axis=1) < 0
    faces[inward], areas[inward] = faces[inward, ::-1], -areas[inward]
    normals = np.zeros_like(corners)
    np.add.at(normals, faces, areas[:, None])
    return corners - min(margin, thickness / 4) * normals / np.linalg.norm(normals, axis=1, keepdims=True), faces


@lru_cache(maxsize=512)
def hull_as_obj(shape: Shape, margin: float = 0.0) -> str:
    """Nothing uses the normals, but Gazebo drops a mesh that has none."""
    corners, faces = hull(shape, margin)
    lines = [f"v {x:.7f} {y:.7f} {z:.7f}\nvn 0 0 1\n" for x, y, z in corners.tolist()]
    return "".join(lines + [f"f {a}//{a} {b}//{b} {c}//{c}\n" for a, b, c in (faces + 1).tolist()])
