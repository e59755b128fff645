"""On a rig: the real loop is quick enough, and the robot walks on the floor as it is. These need --rig."""

import pytest

from harness.analysis.loop_timing import LoopTiming
from harness.metrics import arrived, heat_load, path_deviation, peak_joint_speed, peak_torque, time_to_goal, upright
from harness.suite import SUCCESS, Follow, Limit, NotApplicable, Scenario, scenario

BUDGETS = {
    "state_age": Limit(
        "rig_state_age", warn=0.5, fail=1.0, why="As a share of the period. Older state is a step behind."
    ),
    "observation_time": Limit("rig_observation", warn=0.25, fail=0.5, why="As a share of the period."),
    "inference_time": Limit("rig_inference", warn=0.25, fail=0.5, why="As a share of the period."),
    "send_time": Limit("rig_send", warn=0.25, fail=0.5, why="As a share of the period."),
    "loop_time": Limit(
        "rig_loop", warn=0.5, fail=1.0, why="As a share of the period. A slower step misses its deadline."
    ),
}
MISSED = Limit("rig_missed_deadlines", warn=0.001, fail=0.01, why="Each one holds a stale command for another step.")
DELAY = Limit(
    "rig_delay", warn=0.75, fail=1.0, why="As a share of the delay that the suite shows the policy to tolerate."
)
RESERVE = Limit("rig_delay_reserve", warn=0.5, fail=1.0, why="As a share of the margin. Motors add their own delay.")
AGE = Limit(
    "rig_reading_age", warn=1.0, fail=1.25, why="As a share of the oldest reading that the policy was tested with."
)
CORRIDOR = Limit("rig_path_deviation", warn=0.3, fail=0.5, why="It must fit a corridor 1 m wider than itself.")
HEAT = Limit("rig_heat", warn=0.8, fail=1.0, why="Above its rated torque, a motor overheats within minutes.")

pytestmark = pytest.mark.rig
usual = scenario(lambda envelope: envelope.usual())


@pytest.mark.listens
@pytest.mark.parametrize("stage", BUDGETS)
@usual
def test_keeps_each_stage_within_its_budget(trials, stage):
    """The link, the observation, the network and the whole loop, at the 99th percentile."""
    loop = LoopTiming(trials)
    timing = loop.stage(stage)
    timing.percentile(50), timing.percentile(100)
    assert timing.percentile(99) <= BUDGETS[stage].times(loop.period)


@pytest.mark.listens
@usual
def test_meets_its_deadlines(trials):
    """Nearly every control step ends before the next is due."""
    assert LoopTiming(trials).missed_deadlines <= MISSED


@pytest.mark.listens
@usual
def test_is_quicker_than_the_policy_tolerates(trials, envelope):
    """The usual delay from measurement to command is within the one that the simulations were run with."""
    assert LoopTiming(trials).delay.percentile(50) <= DELAY.times(1000 * envelope.delay)


@pytest.mark.release_only
@pytest.mark.listens
@usual
def test_leaves_delay_in_reserve(trials, margin):
    """Even the slow steps are well inside the delay at which the policy starts to fall in simulation."""
    assert LoopTiming(trials).delay.percentile(99) <= RESERVE.times(float(margin("action delay")))


def perceiving(envelope):
    if not envelope.subject.perceives:
        raise NotApplicable("the contract has no `sensors`")
    return envelope.usual()


@pytest.mark.listens
@scenario(perceiving)
def test_gets_its_readings_in_time(trials, subject):
    """The grid, the goal and any image are no older than they get in simulation, at the 99th percentile."""
    loop, oldest = LoopTiming(trials), subject.contract.sensors.oldest
    checks = [loop.age(name).percentile(99) <= AGE.times(1000 * age + loop.period) for name, age in oldest.items()]
    assert all(checks)


@usual
def test_stays_up(trials):
    """It needs only the IMU and the encoders, so every rig can tell."""
    trials.report(peak_joint_speed)
    assert trials.rate(upright) >= SUCCESS


@usual
def test_keeps_its_motors_cool(trials):
    """By the motors' own estimates of their torque."""
    trials.report(peak_torque)
    assert trials.median(heat_load) <= HEAT


@scenario(lambda envelope: Scenario(Follow(((5, 0),), envelope.walk.vx), seconds=envelope.five_metres.seconds))
def test_walks_five_metres_of_floor(trials):
    """Steered by its odometry, it walks 5 m straight without falling or leaving the path."""
    on_path = arrived(within=trials.level(CORRIDOR))
    assert all([trials.rate(on_path) >= SUCCESS, trials.median(path_deviation) <= CORRIDOR])


def sent_to_a_goal(envelope):
    if not envelope.navigates:
        raise NotApplicable("the policy takes no goal")
    return envelope.usual()


@scenario(sent_to_a_goal)
def test_reaches_its_goal(trials):
    """By its own localisation it gets to the point 4 m ahead in 10 s, through whatever stands there."""
    trials.report(time_to_goal)
    assert trials.rate(arrived) >= SUCCESS
