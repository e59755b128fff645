"""Uneven ground. A terrain gates if the contract claims it; otherwise a modest size is measured and reported."""

import pytest

from harness.metrics import arrived, body_contact, path_deviation, upright, wobble
from harness.suite import SUCCESS, Follow, Scenario, Uniform, scenario, terrains

pytestmark = pytest.mark.extended


def crossing(make_terrain, claim, modest):
    """Walk 4 m over a terrain of the claimed size, or else of `modest(leg_length)`."""

    def build(envelope):
        size = getattr(envelope.claims, claim) or round(modest(envelope.leg_length), 3)
        speed = envelope.walk.vx
        path = Follow([(4, 0)], speed)
        return Scenario(path, terrain=make_terrain(size), seconds=round(2 * 4 / speed), heading=Uniform(-0.1, 0.1))

    return scenario(build, trials=10)


def crosses(trials, is_claimed):
    trials.report(path_deviation, body_contact, wobble)
    trials.rate(upright)
    crossed = trials.rate(arrived)
    return crossed >= SUCCESS if is_claimed else crossed.not_gated("the contract does not claim this terrain")


@crossing(terrains.hill, "slope", modest=lambda leg: 5)
def test_crosses_a_slope(trials, envelope):
    """Up a slope, over the top and down again."""
    assert crosses(trials, envelope.claims.slope)


@crossing(terrains.rough, "roughness", modest=lambda leg: 0.025 * leg)
def test_crosses_rough_ground(trials, envelope):
    """Over tiles of random heights."""
    assert crosses(trials, envelope.claims.roughness)


@crossing(terrains.step, "step_height", modest=lambda leg: 0.05 * leg)
def test_crosses_a_step(trials, envelope):
    """Up one step and down another."""
    assert crosses(trials, envelope.claims.step_height)


@crossing(terrains.stairs, "stair_height", modest=lambda leg: 0.08)
def test_climbs_stairs(trials, envelope):
    """Up six stairs."""
    assert crosses(trials, envelope.claims.stair_height)
