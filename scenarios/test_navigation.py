"""Gallant's protocol: reach a goal 4 m away in 10 s, on each terrain that the contract claims."""

from functools import partial

import pytest

from harness.analysis.symmetry import mirror_error
from harness.metrics import arrived, time_to_goal
from harness.metrics.rewards.navigation import DEFINITIONS, navigation_scores
from harness.suite import SUCCESS, TILE_NAMES, Limit, NotApplicable, Sight, scenario

ASYMMETRY = Limit("mirror_error", warn=0.25, fail=0.6, why="Past this, left and right are two different behaviours.")
MORE_LATENCY = 0.2


def claimed(envelope):
    if not envelope.terrains:
        raise NotApplicable("the policy takes no goal, and the contract claims no `terrains`")
    return {name: envelope.reach(name) for name in envelope.terrains}


@scenario(claimed, trials=15, each=True)
def test_reaches_the_goal(trials, navigation, subject):
    """On each claimed terrain, in time and with no collision, fall or crossed feet."""
    print(navigation(trials))
    trials.by_case.report(time_to_goal)
    trials.report_scores(partial(navigation_scores, robot=subject.robot), DEFINITIONS)
    assert trials.by_case.rate(arrived) >= SUCCESS


def ablations(envelope):
    sensors = envelope.subject.contract.sensors
    if not sensors.images:
        raise NotApplicable("the contract has no ray `sensors`")
    sights = [Sight(lidars=[next(iter(sensors.lidars))])] if len(sensors.lidars) > 1 else []
    sights += [Sight(self_scan=False)] if envelope.subject.surfaces else []
    sights += [Sight(latency=round(sensors.latency + MORE_LATENCY, 3)), Sight(blind=True)]
    return {f"{name}, {s.describe()}": envelope.reach(name, sight=s) for s in sights for name in claimed(envelope)}


@pytest.mark.extended
@scenario(ablations, trials=15, release_trials=15, each=True)
def test_depends_on_what_it_sees(trials, navigation):
    """The same trials with only the front LiDAR, with no self-scan, with more latency, and blind."""
    navigation(trials)
    assert trials.by_case.rate(arrived).not_gated("an ablation shows what the policy relies on")


def unclaimed(envelope):
    return {name: envelope.reach(name) for name in TILE_NAMES if name not in claimed(envelope)}


@pytest.mark.release_only
@scenario(unclaimed, trials=15, release_trials=15, each=True)
def test_tries_the_other_terrains(trials, navigation):
    """The rest of Gallant's terrains, at half difficulty."""
    navigation(trials)
    assert trials.by_case.rate(arrived).not_gated("the contract does not claim this terrain")


def mirrored(envelope):
    return envelope.cruise if envelope.claims.symmetric and not envelope.terrains else claimed(envelope)


@pytest.mark.extended
@scenario(mirrored, trials=2, release_trials=5, each=True)
def test_acts_alike_in_a_mirror(trials, subject, envelope):
    """A mirrored state, goal and grid give the mirrored action."""
    error = trials.median(mirror_error(subject))
    assert error <= ASYMMETRY if envelope.claims.symmetric else error.not_gated("the contract does not claim symmetry")
