"""The one ray caster: Embree, with a scene for the terrain and one for the robot, each built once.

Each `cast` shortens `ranges` in place, so a ray that hits nothing keeps the length that it was given.
"""

from functools import lru_cache

import numpy as np

from harness import frames
from harness.errors import SetupError
from harness.frames import Array
from harness.robot.surfaces import SIDES, Mesh, Surfaces, box, cylinder
from harness.scenario import Box, Cylinder, Terrain
from harness.sensors.fan import Fan
from harness.sensors.poses import Pose

SPHERES_PER_LINK = 3


class _Scene:
    def __init__(self, mesh: Mesh) -> None:
        try:
            from embreex import mesh_construction, rtcore_scene
        except ImportError:
            raise SetupError("ray sensors need an extra: pip install 'legged-harness[perception]'") from None
        self._scene = rtcore_scene.EmbreeScene()
        if len(mesh.faces):
            mesh_construction.TriangleMesh(self._scene, mesh.vertices, mesh.faces)

    def cast(self, origins: Array, directions: Array, ranges: Array, near: float = 0.0) -> Array:
        """(bundles, 3) origins for (bundles, rays, 3) directions. What is closer than `near` is passed through."""
        starts = np.repeat(origins.astype(np.float32), directions.shape[1], axis=0)
        directions, lengths = directions.reshape(-1, 3), ranges.flatten()
        if not near:
            return np.asarray(self._scene.run(starts, directions, lengths, "DISTANCE")).reshape(ranges.shape)
        rest = np.maximum(lengths - near, 0)
        found = self._scene.run(starts + near * directions, directions, rest.copy(), "DISTANCE")
        return np.where(found < rest, found + near, lengths).reshape(ranges.shape)


def mesh_of(shape: Box | Cylinder, sides: int = SIDES) -> Mesh:
    """A shape of a terrain, where it stands."""
    if isinstance(shape, Box):
        return box(np.divide(shape.size, 2)).placed(frames.to_matrix(shape.quat), np.array(shape.center))
    return cylinder(shape.radius, shape.height / 2, sides).placed(np.eye(3), np.array(shape.center))


class Ground:
    """The plane and a terrain's shapes."""

    def __init__(self, terrain: Terrain) -> None:
        self.terrain = terrain
        meshes = [mesh_of(shape) for shape in terrain.shapes]
        self._scene = _Scene(Mesh.joined(meshes))
        bounds = np.array([(mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)) for mesh in meshes], np.float32)
        self._lows, self._highs = bounds.reshape(-1, 2, 3).swapaxes(0, 1)
        self.top = float(self._highs[:, 2].max(initial=0))

    def cast(self, fan: Fan, pose: Pose, ranges: Array, near: float) -> None:
        rotation, origin = pose.rotation.astype(np.float32), pose.position.astype(np.float32)
        if origin[2] > 0:
            descent = (fan.directions.reshape(-1, 3) @ -rotation[2]).reshape(ranges.shape)
            to_plane = origin[2] / np.maximum(descent, 1e-9)
            np.minimum(ranges, np.where(to_plane < near, np.inf, to_plane) if near else to_plane, out=ranges)
        if len(self._lows) and len(bundles := self._near_shapes(fan, rotation, origin, ranges.max(axis=1))):
            origins = np.broadcast_to(origin, (len(bundles), 3))
            ranges[bundles] = self._scene.cast(origins, fan.directions[bundles] @ rotation.T, ranges[bundles], near)

    def heights(self, points: Array) -> Array:
        """Of the topmost surface at (n, 2) points."""
        above = self.top + 1
        origins = np.column_stack([points, np.full(len(points), above)])
        down = np.tile(np.array([0, 0, -1], np.float32), (len(points), 1, 1))
        return above - self._scene.cast(origins, down, np.full(len(points), above, np.float32))

    def _near_shapes(self, fan: Fan, rotation: Array, origin: Array, reach: Array) -> Array:
        """The bundles whose bounding box meets a shape's."""
        lows, highs = self._lows - origin, self._highs - origin
        close = np.maximum(lows, -highs).max(axis=1) < reach.max()
        ends, width = rotation @ fan.axes.T * reach, fan.spread * reach
        low, high = np.minimum(ends - width, 0), np.maximum(ends + width, 0)
        meets = (lows[close, :, None] <= high) & (highs[close, :, None] >= low)
        return np.flatnonzero((meets[:, 0] & meets[:, 1] & meets[:, 2]).any(axis=0))


class Body:
    """A robot's links, laid out far apart in one scene. Rays are moved to the links, so nothing is rebuilt."""

    def __init__(self, surfaces: Surfaces) -> None:
        self._links = np.array([link for link, mesh in enumerate(surfaces) if len(mesh.faces)], int)
        meshes = [surfaces[link] for link in self._links]
        spheres = np.array([_spheres(mesh) for mesh in meshes]).reshape(-1, SPHERES_PER_LINK, 4)
        self._centres, self._radii = spheres[..., :3], spheres[..., 3]
        self._extents = np.array([np.linalg.norm(mesh.vertices, axis=1).max() for mesh in meshes], np.float32)
        apart, side = 4 * self._extents.sum(), int(len(meshes) ** (1 / 3)) + 1
        self._slots = apart * (np.array(list(np.ndindex(side, side, side)))[: len(meshes)] - side // 2)
        self._scene = _Scene(Mesh.joined([m.placed(np.eye(3), s) for m, s in zip(meshes, self._slots, strict=True)]))

    def cast(self, fan: Fan, pose: Pose, ranges: Array, near: float, poses: Pose, links: Array) -> None:
        """Against those links that are true in `links`."""
        to_link = poses.rotation[self._links].swapaxes(1, 2)
        turns = to_link @ pose.rotation
        origins = (to_link @ (pose.position - poses.position[self._links])[..., None])[..., 0]
        centres = (self._centres - origins[:, None]) @ turns
        facing = fan.facing(centres.reshape(-1, 3), self._radii.ravel()).reshape(*self._radii.shape, len(ranges))
        link, bundle = np.nonzero(facing.any(axis=1) & links[self._links, None])
        if not len(link):
            return
        directions = fan.directions[bundle] @ turns.swapaxes(1, 2).astype(np.float32)[link]
        beyond = (np.linalg.norm(origins, axis=1) + self._extents).astype(np.float32)[link, None]
        lengths = np.minimum(ranges[bundle], beyond)  # any further, and a ray could reach another link's place
        found = self._scene.cast((origins + self._slots)[link], directions, lengths, near)
        hits = np.flatnonzero(found < lengths)
        pair, ray = np.divmod(hits, ranges.shape[1])
        np.minimum.at(ranges.reshape(-1), bundle[pair] * ranges.shape[1] + ray, found.take(hits))


def _spheres(mesh: Mesh) -> Array:
    """(spheres, 4) centres and radii that hold every triangle, side by side along the mesh's longest axis."""
    triangles = mesh.vertices[mesh.faces]
    along = triangles[..., np.ptp(mesh.vertices, axis=0).argmax()].mean(axis=1)
    part = np.digitize(along, np.linspace(along.min(), along.max(), SPHERES_PER_LINK + 1)[1:-1])
    spheres = np.zeros((SPHERES_PER_LINK, 4))
    for index in np.unique(part):
        points = triangles[part == index].reshape(-1, 3)
        centre = (points.min(axis=0) + points.max(axis=0)) / 2
        spheres[index] = *centre, np.linalg.norm(points - centre, axis=1).max()
    return spheres


ground_of = lru_cache(maxsize=16)(Ground)
body_of = lru_cache(maxsize=2)(Body)
