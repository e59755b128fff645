"""The height map and the depth camera, each in one trial."""

from functools import lru_cache

import numpy as np

from harness.contract.sensors import Depth, HeightMap
from harness.frames import Array
from harness.sensors.fan import Fan
from harness.sensors.mount import Mount, Surroundings
from harness.sensors.poses import Pose, place


class HeightMapper:
    def __init__(self, sensor: HeightMap, around: Surroundings, random: np.random.Generator) -> None:
        self._sensor, self._around, self._random = sensor, around, random
        self._link, self._on_link = place(around.robot, sensor.body)
        lines = (sensor.cell * (np.arange(count) - (count - 1) / 2) for count in sensor.cells)
        self._points = np.stack(np.meshgrid(*lines, indexing="ij" if sensor.axes == "xy" else "xy"), -1).reshape(-1, 2)

    def read(self, poses: Pose) -> Array:
        pose = poses[self._link].then(self._on_link).level
        heights = self._around.ground.heights(self._points @ pose.rotation[:2, :2].T + pose.position[:2])
        if noise := self._around.noise * self._sensor.noise:
            heights += noise * self._random.standard_normal(len(heights), np.float32)
        return np.asarray((pose.position[2] - heights).clip(*self._sensor.clip), np.float32)

    def blinded(self, poses: Pose) -> Array:
        """Level ground, at the height of the ground under the body."""
        position = poses[self._link].then(self._on_link).position
        height = position[2] - self._around.ground.terrain.height(position)
        return np.full(len(self._points), np.clip(height, *self._sensor.clip), np.float32)


class Camera:
    def __init__(self, sensor: Depth, around: Surroundings, random: np.random.Generator) -> None:
        self._sensor, self._noise, self._random = sensor, around.noise * sensor.noise, random
        self.fan = _pinhole(sensor.pixels, sensor.fov)
        self.mount = Mount(sensor, self.fan, around, random)
        self._along_axis = self.fan.directions[..., 0]

    def read(self, poses: Pose) -> Array:
        near, far = self._sensor.range
        depth = self.fan.unbundled(self.mount.ranges(poses, far / self._along_axis) * self._along_axis)
        if self._noise:
            depth += self._noise * self._random.standard_normal(len(depth), np.float32) * (depth < far * (1 - 1e-6))
        return self._scaled(depth.clip(near, far))

    def blinded(self, _poses: Pose) -> Array:
        return self._scaled(np.full(self._sensor.shape, self._sensor.range[1], np.float32).ravel())

    def _scaled(self, depth: Array) -> Array:
        return self._sensor.scale * depth + self._sensor.offset


@lru_cache(maxsize=4)
def _pinhole(pixels: tuple[int, int], fov: float) -> Fan:
    pitch = 2 * np.tan(np.radians(fov) / 2) / pixels[0]
    left, up = np.meshgrid(*(pitch * ((count - 1) / 2 - np.arange(count)) for count in pixels))
    rays = np.stack([np.ones_like(left), left, up], axis=-1)
    return Fan(rays / np.linalg.norm(rays, axis=-1, keepdims=True))
