"""A sketch of the robot: the legs' likeness moves over a map, and sees it as late and as dimly as the eyes do.

It is differentiable, so a cost at some place reaches the commands that led there.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from policies.training.navigator.drill import RADII
from policies.training.navigator.likeness import HABITS, Likeness
from policies.training.navigator.obstacles import PROBE_REACH, PROBES
from policies.training.navigator.planner import Maps
from policies.training.navigator.steering import MEMORY, PERIOD, Weights, steer

CREDIT = 0.96
"""The share of a gradient that passes back through one decision. With all of it, they explode."""
STRIDE = 0.7
"""The clock's period, in s."""
GAIN_ERROR, BIAS = 0.08, 0.03
"""By how much another engine's robot may differ from the likeness, in each of vx, vy and yaw rate."""
AGES = (0.05, 0.9, 0.05)
"""The shares of the robots whose views are 1, 2 and 3 decisions old."""
VIEW_ERROR, VIEW_NOISE = 0.02, 0.015


class Robots(NamedTuple):
    """Each is (robots, ...)."""

    route: Tensor
    gain: Tensor
    bias: Tensor
    latency: Tensor
    time: Tensor
    place: Tensor
    heading: Tensor
    velocity: Tensor
    habits: Tensor
    command: Tensor
    memory: Tensor
    views: Tensor
    """Newest first."""
    has_seen: Tensor

    @property
    def facing(self) -> Tensor:
        return _direction(self.heading)


class Sketch:
    def __init__(self, maps: Maps, likeness: Likeness) -> None:
        self.maps, self._likeness = maps, likeness.requires_grad_(False)
        self._probes, self._radii = torch.tensor(PROBES, dtype=torch.complex64), torch.tensor(RADII)
        self._ages = torch.tensor(AGES[:-1]).cumsum(0)

    def start(self, count: int) -> Robots:
        """At the middle of the map, or now and then near the goal, as after a push there."""
        route = torch.randint(len(self.maps.goals), (count,))
        pushed = self.maps.goals[route] + 0.4 * torch.randn(count, dtype=torch.complex64)
        return Robots(
            route=route,
            gain=1 + GAIN_ERROR * (2 * torch.rand(count, 3) - 1),
            bias=BIAS * (2 * torch.rand(count, 3) - 1),
            latency=torch.bucketize(torch.rand(count), self._ages),
            time=torch.zeros(count),
            place=pushed * (torch.rand(count) < 0.05),
            heading=math.tau * torch.rand(count),
            velocity=torch.zeros(count, 3),
            habits=torch.zeros(count, HABITS),
            command=torch.zeros(count, 3),
            memory=torch.zeros(count, MEMORY),
            views=torch.zeros(count, len(AGES), len(PROBES)),
            has_seen=torch.zeros(count, dtype=torch.bool),
        )

    def advance(self, robots: Robots, weights: Weights) -> Robots:
        """By one decision."""
        facing, seen = robots.facing, robots.views[torch.arange(len(robots.route)), robots.latency]
        goal = torch.view_as_real((self.maps.goals[robots.route] - robots.place) * facing.conj())
        clock = torch.view_as_real(_direction(math.tau * robots.time / STRIDE)).flip(-1)
        command, memory = steer(weights, seen, goal, clock, robots.command, robots.memory)
        habits = self._likeness(torch.addcmul(robots.bias, robots.gain, command), clock, robots.velocity, robots.habits)
        velocity = self._likeness.velocity(habits).rsample()
        forward, sideways, turn = (PERIOD * velocity).unbind(dim=1)
        return robots._replace(
            time=robots.time + PERIOD,
            place=_fading(robots.place) + _direction(robots.heading + turn / 2) * torch.complex(forward, sideways),
            heading=_fading(robots.heading) + turn,
            velocity=velocity,
            habits=habits,
            command=command,
            memory=memory,
            views=torch.cat([self._view(robots, facing)[:, None], robots.views[:, :-1]], dim=1),
            has_seen=robots.has_seen | (seen.amax(dim=1) > 0.6),
        )

    def room(self, robots: Robots) -> tuple[Tensor, Tensor]:
        """Between each body and the nearest obstacle, and between its feet, in m."""
        apart, outline = self._likeness.posture(robots.habits)
        body = robots.place[..., None] + robots.facing[..., None] * outline
        return (self.maps.distance(robots.route[..., None], body) - self._radii).amin(dim=-1), apart

    @torch.no_grad()
    def _view(self, robots: Robots, facing: Tensor) -> Tensor:
        place = robots.place + VIEW_ERROR * torch.randn_like(robots.place)
        distance = self.maps.distance(robots.route[:, None], place[:, None] + facing[:, None] * self._probes)
        error, noise = torch.randn(2, *distance.shape)
        nearness = torch.clamp(1 - (distance + VIEW_ERROR * error) / PROBE_REACH, 0, 1)
        return torch.add(nearness, noise, alpha=VIEW_NOISE)


def _direction(angle: Tensor) -> Tensor:
    return torch.complex(angle.cos(), angle.sin())


def _fading(value: Tensor) -> Tensor:
    return torch.lerp(value.detach(), value, CREDIT)
