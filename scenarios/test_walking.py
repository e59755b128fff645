"""It goes where it is told, at the speed that it is told."""

import math

import pytest

from harness.metrics import (
    arrived,
    heading_drift,
    mean_vx,
    mean_vy,
    mean_yaw_rate,
    path_deviation,
    response,
    stopping_distance,
    tracking_error,
    turning_error,
    untouched,
    upright,
    velocity_error,
)
from harness.suite import SUCCESS, Command, Follow, Limit, Scenario, Uniform, Walk, scenario, terrains

CORRIDOR = Limit("path_deviation", warn=0.3, fail=0.5, why="A steered robot must fit a corridor 1 m wider than itself.")
TRACKING = Limit("tracking", warn=0.25, fail=0.5, why="A robot that is off by half of its command cannot be steered.")
AT_THE_EDGE = Limit("tracking_at_the_edge", warn=0.3, why="Most policies fall short at the ends of their range.")
DIRECTION = Limit("direction", fail=-0.1, why="Moving against the command is a sign error or a strong bias.")
IN_PLACE = Limit("turning_in_place", warn=0.5, why="Many policies stand still unless they are also told to walk.")
DEAD_ZONE = Limit(
    "dead_zone", warn=0.0, why="Most policies ignore commands under about 0.2, which makes docking jerky."
)
VEER = Limit("heading_drift", warn=0.05, fail=0.2, why="At 0.2 rad/s an unsteered robot walks a circle 5 m wide.")
STOPPING = Limit("stopping_distance", warn=1.0, fail=2.0, why="In seconds of travel. Operators allow about one.")
MIRROR = Limit("mirror_gap", warn=0.2, why="A policy that prefers one side surprises its operator on the other.")
HEADING = Limit("start_heading_gap", warn=0.1, fail=0.25, why="A signal left in the world frame shows as this gap.")

SLOW_SPEEDS = (0.1, 0.15, 0.2, 0.3)


@scenario(lambda envelope: envelope.five_metres, trials=10)
def test_walks_five_metres(trials):
    """Steered by an operator, it walks 5 m straight without falling or leaving the path."""
    on_path = arrived(within=trials.level(CORRIDOR))
    assert all([trials.rate(on_path) >= SUCCESS, trials.median(path_deviation) <= CORRIDOR])


@scenario(lambda envelope: envelope.cruise)
def test_walks_at_the_commanded_speed(trials):
    """With no steering it keeps its speed and its heading."""
    trials.report(mean_vx, velocity_error)
    assert all(
        [
            trials.rate(upright) >= SUCCESS,
            trials.median(tracking_error) <= TRACKING,
            trials.median(heading_drift) <= VEER,
        ]
    )


def turns(envelope):
    right, left = envelope.easy("yaw_rate")
    speed, rates = min(0.3, envelope.walk.vx), {"left": left, "right": right}
    return {name: Scenario(Walk(speed, 0, rate), seconds=6) for name, rate in rates.items() if rate}


@scenario(turns)
def test_turns_while_walking(trials):
    """It turns both ways at the commanded rate."""
    trials.by_case.report(mean_yaw_rate)
    assert all([trials.rate(upright) >= SUCCESS, trials.by_case.median(turning_error) <= TRACKING])


@pytest.mark.extended
@scenario(turns)
def test_turns_alike_both_ways(trials):
    """Mirrored commands give mirrored motion."""
    assert trials.spread(response) <= MIRROR


def each_direction(envelope):
    (back, _), (right, left) = envelope.easy("vx"), envelope.easy("vy")
    walks = {"back": Walk(vx=back), "left": Walk(vy=left), "right": Walk(vy=right)}
    return {name: Scenario(walk, seconds=6) for name, walk in walks.items() if walk != Walk()}


@pytest.mark.extended
@scenario(each_direction)
def test_walks_back_and_sideways(trials):
    """It goes the commanded way on each axis."""
    trials.by_case.report(mean_vx, mean_vy)
    assert all(
        [
            trials.rate(upright) >= SUCCESS,
            trials.by_case.median(response) >= DIRECTION,
            trials.by_case.median(tracking_error) <= AT_THE_EDGE,
        ]
    )


def turns_in_place(envelope):
    rates = zip(("right", "left"), envelope.easy("yaw_rate"), strict=True)
    return {name: Scenario(Walk(yaw_rate=rate), seconds=6) for name, rate in rates if rate}


@pytest.mark.extended
@scenario(turns_in_place)
def test_turns_in_place(trials):
    """It turns the commanded way with no forward command."""
    assert all(
        [
            trials.rate(upright) >= SUCCESS,
            trials.by_case.median(response) >= DIRECTION,
            trials.by_case.median(turning_error) <= IN_PLACE,
        ]
    )


@pytest.mark.extended
@scenario({f"{speed} m/s": Scenario(Walk(vx=speed), seconds=6) for speed in SLOW_SPEEDS}, trials=12)
def test_responds_to_slow_commands(trials):
    """Slow commands move it forwards, and how slow a command it ignores is measured."""
    responses = trials.by_case.median(response)
    ignored = [speed for speed, share in zip(SLOW_SPEEDS, responses.values, strict=True) if share < 0.5]
    dead_zone = trials.measured(
        "dead_zone", max(ignored, default=0), "m/s", "The fastest forward command of which under half is achieved."
    )
    assert all([responses >= DIRECTION, dead_zone <= DEAD_ZONE])


def by_command(walks):
    return {f"{w.vx:g}, {w.vy:g}, {w.yaw_rate:g}": Scenario(w, seconds=6) for w in walks if w != Walk()}


def edges_of_the_range(envelope):
    (back, ahead), (right, left), (clockwise, anticlockwise) = envelope.vx, envelope.vy, envelope.yaw_rate
    walks = [Walk(vx=ahead), Walk(vx=back), Walk(vy=left), Walk(vy=right)]
    walks += [Walk(ahead, left, anticlockwise), Walk(ahead, right, anticlockwise), Walk(back, left, clockwise)]
    walks += [Walk(ahead, right, clockwise)]
    return by_command(walks)


@pytest.mark.extended
@scenario(edges_of_the_range)
def test_stays_up_at_the_edges_of_its_range(trials):
    """The fastest commands, alone and combined, do not fell it or reverse it."""
    assert all(
        [
            trials.rate(upright) >= SUCCESS,
            trials.by_case.median(response) >= DIRECTION,
            trials.by_case.median(tracking_error) <= AT_THE_EDGE,
        ]
    )


def full_speed_on_each_axis(envelope):
    """Only commands of 0.5 and over, which no dead zone explains."""
    walks = [Walk(vx=end) for end in envelope.vx] + [Walk(vy=end) for end in envelope.vy]
    return by_command(walk for walk in walks if math.hypot(walk.vx, walk.vy) >= 0.5)


@pytest.mark.extended
@scenario(full_speed_on_each_axis, trials=12)
def test_reaches_the_speeds_that_it_claims(trials):
    """On one axis at a time, it comes near the end of its range."""
    assert trials.by_case.median(tracking_error) <= TRACKING


@pytest.mark.extended
@scenario(lambda envelope: Scenario(Walk(vx=envelope.vx[1]), seconds=7, events=[Command(Uniform(3, 4))]))
def test_stops_from_full_speed(trials, envelope):
    """The command drops to zero at any point of a stride."""
    assert all([trials.rate(upright) >= SUCCESS, trials.median(stopping_distance) <= STOPPING.times(envelope.vx[1])])


@pytest.mark.extended
@scenario(lambda envelope: envelope.reversal if not envelope.walks or envelope.vx[0] < 0 else {})
def test_reverses(trials):
    """The command flips from forwards to backwards at any point of a stride."""
    assert all([trials.rate(upright) >= SUCCESS, trials.median(response) >= DIRECTION])


def start_headings(envelope):
    return {
        f"{angle} degrees": Scenario(envelope.walk, seconds=6, heading=math.radians(angle)) for angle in (0, 90, 180)
    }


@pytest.mark.extended
@scenario(start_headings)
def test_walks_alike_from_any_heading(trials):
    """Which way it faces at the start makes no difference."""
    assert all([trials.rate(upright) >= SUCCESS, trials.spread(tracking_error) <= HEADING])


def slalom(envelope):
    """Bends that need half of the robot's easy turning rate, around pillars that leave it room on both sides."""
    speed, turning = envelope.walk.vx, min(abs(rate) for rate in envelope.easy("yaw_rate"))
    leg = round(min(max(2.0, 2 * speed / max(turning, 0.1)), 5), 1)
    swerve, clearance = 0.4, 0.6 + envelope.leg_length / 2
    waypoints = [(leg, swerve), (2 * leg, -swerve), (2.5 * leg, -swerve / 2)]
    obstacles = terrains.pillars([(leg, swerve - clearance), (2 * leg, clearance - swerve)])
    return Scenario(Follow(waypoints, speed), terrain=obstacles, seconds=round(5 * leg / speed))


@pytest.mark.extended
@scenario(slalom, trials=10)
def test_follows_waypoints_around_obstacles(trials):
    """Steered through a slalom, it arrives and touches nothing."""
    trials.report(path_deviation)
    assert all([trials.rate(arrived) >= SUCCESS, trials.rate(untouched) >= SUCCESS])
