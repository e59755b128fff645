"""A sketch of the robot: a body that slides over a map, as late and as unsteady as the eyes and the legs are.

It is differentiable, so a cost at some place reaches the commands that led there.
"""

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from policies.training.navigator.obstacles import PROBE_REACH, PROBES
from policies.training.navigator.planner import Maps
from policies.training.navigator.steering import MEMORY, PERIOD, Weights, steer

CREDIT = 0.93
"""The share of a gradient that passes back through one decision. With all of it, they explode."""

# Of vx, vy and yaw rate, as measured on the legs.
GAIN = (0.85, 0.6, 0.68), (1.08, 1.0, 0.95)
BIAS, STAGGER = 0.04, torch.tensor([0.04, 0.04, 0.18])
STRIDE, SWAY, WAG = 0.7, 0.15, 0.15
"""The gait's period, and the sideways speed and yaw rate that go with it."""
SKID = 0.1
"""By how long the direction of travel lags the heading in a turn, in s."""
AGES = (0.05, 0.9, 0.05)
"""The shares of the robots whose views are 1, 2 and 3 decisions old."""
VIEW_ERROR, VIEW_NOISE = 0.02, 0.015

Bounds = tuple[tuple[float, ...], tuple[float, ...]]
_PROBES = torch.tensor(PROBES, dtype=torch.complex64)


@dataclass(frozen=True, eq=False)
class Sketch:
    """Each is (robots, ...)."""

    route: Tensor
    gain: Tensor
    response: Tensor
    """The share of the way to the command that the velocity goes in one decision."""
    bias: Tensor
    latency: Tensor
    time: Tensor
    place: Tensor
    heading: Tensor
    velocity: Tensor
    command: Tensor
    memory: Tensor
    views: Tensor
    """Newest first."""
    has_seen: Tensor

    @property
    def facing(self) -> Tensor:
        return torch.complex(self.heading.cos(), self.heading.sin())


def start(maps: Maps, count: int, response: Bounds) -> Sketch:
    """At the middle of the map, or now and then near the goal, as after a push there."""

    def between(low: tuple[float, ...], high: tuple[float, ...]) -> Tensor:
        return torch.lerp(torch.tensor(low), torch.tensor(high), torch.rand(count, 3))

    route = torch.randint(len(maps.goals), (count,))
    pushed = maps.goals[route] + 0.4 * torch.randn(count, dtype=torch.complex64)
    return Sketch(
        route=route,
        gain=between(*GAIN),
        response=between(*response),
        bias=BIAS * (2 * torch.rand(count, 3) - 1),
        latency=torch.bucketize(torch.rand(count), torch.tensor(AGES[:-1]).cumsum(0)),
        time=STRIDE * torch.rand(count),
        place=torch.where(torch.rand(count) < 0.05, pushed, 0),
        heading=math.tau * torch.rand(count),
        velocity=torch.zeros(count, 3),
        command=torch.zeros(count, 3),
        memory=torch.zeros(count, MEMORY),
        views=torch.zeros(count, len(AGES), len(PROBES)),
        has_seen=torch.zeros(count, dtype=torch.bool),
    )


def advance(robots: Sketch, weights: Weights, maps: Maps) -> Sketch:
    """By one decision."""
    facing, seen = robots.facing, robots.views[torch.arange(len(robots.route)), robots.latency]
    goal = torch.view_as_real((maps.goals[robots.route] - robots.place) * facing.conj())
    command, memory = steer(weights, seen, goal, robots.command, robots.memory)
    wanted = robots.gain * command + robots.bias
    velocity = torch.lerp(robots.velocity, wanted, robots.response) + STAGGER * torch.randn_like(command)
    forward, sideways, turn = velocity.unbind(dim=1)
    gait = torch.sin(math.tau * robots.time / STRIDE)
    travel = torch.complex(forward + SKID * turn * sideways, sideways - SKID * turn * forward + SWAY * gait)
    return replace(
        robots,
        time=robots.time + PERIOD,
        place=_fading(robots.place) + PERIOD * facing * travel,
        heading=_fading(robots.heading) + PERIOD * (turn + WAG * gait),
        velocity=velocity,
        command=command,
        memory=memory,
        views=torch.cat([_view(robots, facing, maps)[:, None], robots.views[:, :-1]], dim=1),
        has_seen=robots.has_seen | (seen.amax(dim=1) > 0.6),
    )


@torch.no_grad()
def _view(robots: Sketch, facing: Tensor, maps: Maps) -> Tensor:
    place = robots.place + VIEW_ERROR * torch.randn_like(robots.place)
    distance = maps.distance(robots.route[:, None], place[:, None] + facing[:, None] * _PROBES)
    error, noise = torch.randn(2, *distance.shape)
    return torch.add(torch.clamp(1 - (distance + VIEW_ERROR * error) / PROBE_REACH, 0, 1), noise, alpha=VIEW_NOISE)


def _fading(value: Tensor) -> Tensor:
    return torch.lerp(value.detach(), value, CREDIT)
