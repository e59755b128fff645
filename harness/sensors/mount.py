"""A fan of rays fixed to a link, in one trial."""

from dataclasses import dataclass

import numpy as np

from harness.contract.sensors import Mounted
from harness.frames import Array
from harness.robot import Robot
from harness.sensors.caster import Body, Ground
from harness.sensors.fan import Fan
from harness.sensors.poses import Pose, place


@dataclass(frozen=True, eq=False)
class Surroundings:
    """What one trial's rays can hit, and how far its sensors err."""

    robot: Robot
    ground: Ground
    body: Body | None
    noise: float = 1.0
    """A multiple of the contract's errors."""


class Mount:
    def __init__(
        self, sensor: Mounted, fan: Fan, around: Surroundings, random: np.random.Generator, shifts_origin: bool = False
    ) -> None:
        """With `shifts_origin`, the mount's error turns it about the body's origin, and its rays stay parallel."""
        self.fan, self._around, self._near = fan, around, sensor.range[0]
        self.link, on_link = place(around.robot, sensor.body)
        on_body = Pose.of(np.array(sensor.position), np.array(sensor.angles))
        shift, turn = random.normal(size=(2, 3)) * around.noise * [[sensor.position_error], [sensor.angle_error]]
        error = Pose.of(shift, turn)
        self.believed = on_link.then(on_body)
        """On the link, where the software takes the sensor to be."""
        self._true = self.believed.then(error)
        if shifts_origin:
            self.believed = self._true = on_link.then(Pose(on_body.rotation, error.then(on_body).position))
        self._others = np.arange(len(around.robot.links)) != self.link
        self.unblocked = np.full(fan.is_real.shape, np.inf, np.float32)
        """Each ray's distance to the link that carries it, which never changes."""
        if around.body:
            links = len(around.robot.links)
            at_origin = Pose(np.tile(np.eye(3), (links, 1, 1)), np.zeros((links, 3)))
            around.body.cast(fan, self._true, self.unblocked, self._near, at_origin, ~self._others)

    def ranges(self, poses: Pose, limit: Array) -> Array:
        """How far each ray gets, up to its `limit`."""
        pose, ranges = poses[self.link].then(self._true), np.minimum(limit, self.unblocked)
        self._around.ground.cast(self.fan, pose, ranges, self._near)
        if self._around.body:
            self._around.body.cast(self.fan, pose, ranges, self._near, poses, self._others)
        return np.asarray(ranges)
