"""Teach the steering to follow the planner, wherever its own commands take a sketch of the robot."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from policies.training.navigator.optimiser import Optimiser
from policies.training.navigator.planner import Maps
from policies.training.navigator.sketch import Bounds, Sketch, advance, start
from policies.training.navigator.steering import Steering

ROBOTS, DECISIONS = 192, 24
ARRIVED, GIVEN_UP = 0.15, 12.0

OUTLINE = torch.tensor([0.13j, -0.13j, 0.12, 0.12 + 0.2j, 0.12 - 0.2j])
RADII = torch.tensor([0.14, 0.14, 0.15, 0.07, 0.07])
"""Discs that cover the shoulders, the knees and the hands."""
MARGIN = 0.2
"""Danger is felt from this far off."""
DANGER, HEADING, ROUGHNESS, HASTE, AWKWARDNESS = 2.6, 0.4, 0.2, 3.0, 0.2
CRUISE = 0.75
"""In m/s: a robot that is faster cannot duck in time. It may hurry once it has met walls or trees instead."""


@dataclass(frozen=True)
class Rehearsal:
    updates: int
    rate: float
    response: Bounds
    """Of the sketch, in vx, vy and yaw rate."""


def rehearse(steering: Steering, maps: Maps, plan: Rehearsal) -> Iterator[float]:
    """Train the steering in place, and report the loss of each update."""
    optimiser, robots = Optimiser(steering, plan.rate, plan.updates), start(maps, ROBOTS, plan.response)
    for _ in range(plan.updates):
        weights = steering.tied()
        walk = stacked([robots := advance(robots, weights, maps) for _ in range(DECISIONS)])
        gap = room(walk, maps)
        crashes = (gap < 0).cumsum(dim=0)
        yield optimiser.descend((_loss(walk, gap, maps) * (crashes <= 2)).mean())
        arrived = (maps.goals[robots.route] - robots.place).abs() < ARRIVED
        finished = arrived | (crashes[-1] > 0) | (robots.time > GIVEN_UP)
        robots = _replaced(robots, finished, start(maps, int(finished.sum()), plan.response))


def stacked(moments: Sequence[Sketch]) -> Sketch:
    """(decisions, robots, ...)."""
    return Sketch(*map(torch.stack, zip(*(vars(moment).values() for moment in moments), strict=True)))


def room(robots: Sketch, maps: Maps) -> Tensor:
    """Between each body and the nearest obstacle, in m."""
    body = robots.place[..., None] + robots.facing[..., None] * OUTLINE
    return (maps.distance(robots.route[..., None], body) - RADII).amin(dim=-1)


def _loss(walk: Sketch, gap: Tensor, maps: Maps) -> Tensor:
    """In metres of the way that is left."""
    left = (maps.goals[walk.route] - walk.place).abs()
    cost = torch.where(left < 0.5, (left.square() + 0.05**2).sqrt(), maps.cost(walk.route, walk.place))
    speed: Tensor = walk.velocity[..., :2].norm(dim=-1)
    forward, sideways, turn = walk.command.unbind(dim=-1)
    return (
        cost
        - HEADING * (walk.facing * maps.way(walk.route, walk.place).conj()).real * (left > 0.5)
        + DANGER * torch.clamp(1 - gap / MARGIN, 0, 1.3).pow(3) * (0.3 + speed)
        + ROUGHNESS * walk.command.diff(dim=0, prepend=walk.command[:1]).square().sum(dim=-1)
        + HASTE * (speed - CRUISE).clamp(min=0) * ~walk.has_seen
        + AWKWARDNESS * (-forward.clamp(max=0) + sideways.square() + 0.1 * turn.square())
    )


def _replaced(robots: Sketch, finished: Tensor, fresh: Sketch) -> Sketch:
    pairs = zip(vars(robots).values(), vars(fresh).values(), strict=True)
    return Sketch(*(old.detach().index_put((finished,), new) for old, new in pairs))
