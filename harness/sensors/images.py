"""The height map and the depth camera, each in one trial."""

from functools import lru_cache

import numpy as np

from harness.contract.sensors import Depth, HeightMap
from harness.frames import Array
from harness.sensors.fan import Fan
from harness.sensors.mount import Mount, Surroundings
from harness.sensors.poses import Pose, place

HORIZON = 1000.0
"""What a miss counts as in a blur, in m."""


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
        self.fan = _pinhole(sensor.pixels, sensor.fov, sensor.crop)
        self.mount = Mount(sensor, self.fan, around, random)
        self._along_axis = self.fan.directions[..., 0]

    def read(self, poses: Pose) -> Array:
        (near, far), blur = self._sensor.range, self._sensor.blur
        reach = max(far, HORIZON) if blur else far  # what lies beyond the range still bleeds into its neighbours
        depth = self.fan.unbundled(self.mount.ranges(poses, reach / self._along_axis) * self._along_axis)
        if self._noise:
            depth += self._noise * self._random.standard_normal(len(depth), np.float32) * (depth < far * (1 - 1e-6))
        if blur:
            from scipy.ndimage import gaussian_filter

            image = depth.reshape(self._sensor.shape)
            depth = gaussian_filter(image, blur.sigma, mode="mirror", radius=blur.size // 2).ravel()
        return self._scaled(depth.clip(near, far))

    def blinded(self, _poses: Pose) -> Array:
        return self._scaled(np.full(self._sensor.shape, self._sensor.range[1], np.float32).ravel())

    def _scaled(self, depth: Array) -> Array:
        return np.asarray(self._sensor.scale * depth + self._sensor.offset)


@lru_cache(maxsize=4)
def _pinhole(pixels: tuple[int, int], fov: float, crop: tuple[int, int, int, int]) -> Fan:
    pitch = 2 * np.tan(np.radians(fov) / 2) / pixels[0]
    left, up = np.meshgrid(*(pitch * ((count - 1) / 2 - np.arange(count)) for count in pixels))
    kept = np.s_[crop[0] : pixels[1] - crop[1], crop[2] : pixels[0] - crop[3]]
    rays = np.stack([np.ones_like(left), left, up], axis=-1)[kept]
    return Fan(rays / np.linalg.norm(rays, axis=-1, keepdims=True))
