"""Teach the steering to follow the planner, wherever its own commands take a sketch of the robot."""

from collections.abc import Iterator

import torch
from torch import Tensor

from policies.training.navigator.optimiser import Optimiser
from policies.training.navigator.planner import Maps
from policies.training.navigator.sketch import Robots, Sketch
from policies.training.navigator.steering import Steering

ROBOTS, DECISIONS, RATE = 160, 32, 4e-3
ARRIVED, GIVEN_UP = 0.15, 12.0

MARGIN, FEET_MARGIN = 0.18, 0.12
"""Danger is felt from this far off, and from feet this near each other."""
DANGER, TRIPPING, HEADING, ROUGHNESS, HASTE, AWKWARDNESS = 3.2, 20.0, 0.4, 0.2, 3.0, 0.2
CRUISE = 0.75
"""In m/s: a robot that is faster cannot duck in time. It may hurry once it has met walls or trees instead."""


def rehearse(steering: Steering, sketch: Sketch, updates: int) -> Iterator[float]:
    """Train the steering in place, and report the loss of each update."""
    optimiser, robots = Optimiser(steering, RATE, updates), sketch.start(ROBOTS)
    for _ in range(updates):
        weights = steering.tied()
        moments = [robots := sketch.advance(robots, weights) for _ in range(DECISIONS)]
        walk = Robots(*map(torch.stack, zip(*moments, strict=True)))
        gap, apart = sketch.room(walk)
        crashes = (gap < 0).cumsum(dim=0)
        yield optimiser.descend((_loss(walk, gap, apart, sketch.maps) * (crashes <= 2)).mean())
        arrived = (sketch.maps.goals[robots.route] - robots.place).abs() < ARRIVED
        finished = arrived | (crashes[-1] > 0) | (robots.time > GIVEN_UP)
        pairs = zip(robots, sketch.start(int(finished.sum())), strict=True)
        robots = Robots(*(old.detach().index_put((finished,), new) for old, new in pairs))


def _loss(walk: Robots, gap: Tensor, apart: Tensor, maps: Maps) -> Tensor:
    """In metres of the way that is left. Each input is (decisions, robots, ...)."""
    left = (maps.goals[walk.route] - walk.place).abs()
    cost = torch.where(left < 0.5, (left.square() + 0.05**2).sqrt(), maps.cost(walk.route, walk.place))
    speed: Tensor = walk.velocity[..., :2].norm(dim=-1)
    forward, sideways, turn = walk.command.unbind(dim=-1)
    return (
        cost
        - HEADING * (walk.facing * maps.way(walk.route, walk.place).conj()).real * (left > 0.5)
        + DANGER * torch.clamp(1 - gap / MARGIN, 0, 1.3).pow(3) * (0.3 + speed)
        + TRIPPING * (FEET_MARGIN - apart).clamp(min=0)
        + ROUGHNESS * walk.command.diff(dim=0, prepend=walk.command[:1]).square().sum(dim=-1)
        + HASTE * (speed - CRUISE).clamp(min=0) * ~walk.has_seen
        + AWKWARDNESS * (-forward.clamp(max=0) + sideways.square() + 0.1 * turn.square())
    )
