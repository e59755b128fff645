"""All the sensors of one trial."""

import math
from collections.abc import Callable, Iterable
from functools import cache, partial, reduce
from typing import Any

import numpy as np

from harness.contract.sensors import Goal, Grid, Lidar, Sensor, Sensors
from harness.errors import SetupError, unknown
from harness.frames import Array
from harness.robot import Robot
from harness.robot.surfaces import Surfaces
from harness.scenario import Trial
from harness.sensors.caster import body_of, ground_of
from harness.sensors.feed import Feed
from harness.sensors.images import Camera, HeightMapper
from harness.sensors.lidar import Scan, Scanner, voxelise
from harness.sensors.mount import Mount, Surroundings
from harness.sensors.octomap import OctoMap
from harness.sensors.poses import Pose, link_poses, place


class Senses:
    def __init__(self, sensors: Sensors, robot: Robot, surfaces: Surfaces | None, trial: Trial, dt: float) -> None:
        self._robot, self._trial, self._dt, sight = robot, trial, dt, trial.sight
        self._feeds: dict[str, Feed[Array]] = {}
        self._lidars: dict[Scanner, Feed[Scan]] = {}
        self._voxels: dict[Scanner, Array] = {}
        self._grid, self._map = sensors.grid, None
        self.goal = np.array(trial.goal)
        self.mounts: dict[str, Mount] = {}
        self.wakes = 0
        """The next control step at which a sensor measures or delivers."""
        for name in set(sight.lidars or ()).difference(sensors.lidars):
            raise SetupError(unknown("LiDAR", name, sensors.lidars))
        if sensors.goal:
            self._feeds["goal"] = self._feed("goal", sensors.goal, self._goal_finder(sensors.goal))
        if not sensors.images:
            return
        body = body_of(surfaces) if surfaces and sight.self_scan else None
        around = Surroundings(robot, ground_of(trial.terrain), body, sight.noise)
        readers: list[tuple[str, Sensor, HeightMapper | Camera]] = []
        if sensors.height_map:
            mapper = HeightMapper(sensors.height_map, around, trial.random("height map"))
            readers.append(("height_map", sensors.height_map, mapper))
        if sensors.depth:
            camera = Camera(sensors.depth, around, trial.random("depth"))
            readers.append(("depth", sensors.depth, camera))
            self.mounts["the depth camera"] = camera.mount
        for name, sensor, reader in readers:
            self._feeds[name] = self._feed(name, sensor, reader.blinded if sight.blind else reader.read)
        for name, lidar in sensors.lidars.items():
            if sensors.grid and not sight.blind and (sight.lidars is None or name in sight.lidars):
                scanner = Scanner(lidar, sensors.grid, around, trial.random(f"LiDAR {name}"))
                self._lidars[scanner] = self._feed(f"LiDAR {name}", lidar, scanner.scan)
                self.mounts[f"the LiDAR {name!r}"] = scanner.mount
        if sensors.grid and sensors.grid.octomap:
            self._map = OctoMap(sensors.grid)

    def update(self, row: int, qpos: Array) -> dict[str, Array]:
        """The readings that change at this control step, given the robot's true pose."""
        poses = cache(partial(link_poses, self._robot, qpos))
        changed = {name: arrived[-1] for name, feed in self._feeds.items() if (arrived := feed.arrivals(row, poses))}
        scans = [(scanner, scan) for scanner, feed in self._lidars.items() for scan in feed.arrivals(row, poses)]
        if self._grid and (scans or not row):
            changed["grid"] = self._filled(self._grid, scans)
        feeds: list[Feed[Any]] = [*self._feeds.values(), *self._lidars.values()]
        self.wakes = min((feed.wakes for feed in feeds), default=row + 1)
        return changed

    def measured(self, name: str, row: int) -> int:
        """The control step of the oldest measurement in a sensor's present reading."""
        feeds: Iterable[Feed[Any]] = self._lidars.values() if name == "grid" else [self._feeds[name]]
        return min((feed.measured for feed in feeds), default=row)

    def _filled(self, grid: Grid, scans: list[tuple[Scanner, Scan]]) -> Array:
        if self._map and scans:
            for _, scan in scans:
                self._map.add(scan)
            scanner, scan = scans[-1]
            return scanner.thinned(self._map.voxels(scan))
        for scanner, scan in scans:
            self._voxels[scanner] = scanner.thinned(voxelise(scan.points, grid))
        return reduce(np.logical_or, self._voxels.values(), np.zeros(math.prod(grid.cells), dtype=bool))

    def _feed(self, name: str, sensor: Sensor, measure: Callable[[Pose], Any]) -> Feed[Any]:
        random, stated = self._trial.random(f"latency of {name}"), self._trial.sight.latency
        latency, stagger = random.uniform(*sensor.latency), 0.0
        if stated is not None and not isinstance(sensor, Goal):
            latency = stated
        elif isinstance(sensor, Lidar):
            latency, stagger = sensor.delay(latency), random.uniform(0, sensor.stagger)
        return Feed(measure, sensor.hz, latency, stagger, self._dt)

    def _goal_finder(self, sensor: Goal) -> Callable[[Pose], Array]:
        link, on_link = place(self._robot, sensor.body)

        def find(poses: Pose) -> Array:
            pose = poses[link].then(on_link)
            offset = self.goal - pose.position[:2]
            return np.asarray(offset @ pose.level.rotation[:2, :2] if sensor.frame == "heading" else offset, np.float32)

        return find
