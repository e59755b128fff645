"""The scenarios of the stored run, as a user of 0.1.0 wrote them."""

from harness.metrics import arrived, peak_tilt, upright
from harness.suite import Box, Follow, Limit, Push, Stand, Terrain, Uniform, Walk, scenario

STEADY = Limit("steady", warn=1e-4, fail=1.0, why="It warns, so that the run holds a warning.")
walking = scenario(Walk(0.4), seconds=0.3, friction=Uniform(0.6, 1.0), trials=2)


@walking
def test_walks(trials):
    """It walks."""
    assert trials.rate(upright) >= 0.8
    assert trials.median(peak_tilt) <= STEADY


@walking
def test_engines_agree(pair):
    assert pair.rate_gap(upright) <= 0.1


@scenario(Stand(), seconds=1, events=[Push(0.05, (0, 4.0))], trials=1)
def test_takes_a_blow(trials):
    assert trials.rate(upright) >= 0.8


@scenario(Follow([(3, 0)], 0.4), seconds=0.2, terrain=Terrain([Box((1, 0, 0), (1, 1, 0.1))]), trials=1)
def test_climbs(trials):
    assert trials.rate(arrived).not_gated("no terrain is claimed")
