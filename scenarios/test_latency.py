"""Time: how long the policy takes to decide and to respond, and how much lateness it tolerates."""

import pytest

from harness.metrics import response_time, upright, velocity_error, wobble
from harness.suite import SUCCESS, Limit, scenario

INFERENCE = Limit("inference_budget", warn=0.1, fail=0.25, why="As a share of the period. Robot computers are slower.")
STEP = Limit("step_budget", warn=0.25, fail=0.5, why="As a share of the period. The rest is for sensing and sending.")
DEADLINE = Limit("deadline", fail=1.0, why="As a share of the period. A slower step misses its deadline.")
RESPONSE = Limit("response_time", warn=1.0, fail=2.5, why="A walker changes speed within two strides.")
OFF_COURSE = Limit("late_velocity_error", warn=0.15, fail=0.3, why="Upright is not enough: it must still be steerable.")


def within_budget(timing, budget, period):
    typical = [timing.percentile(percent) <= budget.times(period) for percent in (50, 99)]
    return all([*typical, timing.percentile(100) <= DEADLINE.times(period)])


def test_infers_within_its_budget(latency):
    """The network's own time, on this machine."""
    assert within_budget(latency.inference, INFERENCE, latency.period)


def test_steps_within_its_budget(latency):
    """Observation, network and action together, on this machine."""
    assert within_budget(latency.step, STEP, latency.period)


@pytest.mark.extended
@scenario(lambda envelope: envelope.reversal)
def test_responds_promptly(trials):
    """It follows a change of command without lag."""
    assert trials.median(response_time) <= RESPONSE


def each_kind_of_lateness(envelope):
    return {
        "action delay": envelope.usual(action_delay=envelope.delay),
        "observation delay": envelope.usual(observation_delay=envelope.delay),
        "jitter": envelope.usual(jitter=envelope.delay),
        "dropped frames": envelope.usual(dropped_frames=0.05),
    }


@pytest.mark.extended
@scenario(each_kind_of_lateness)
def test_tolerates_lateness(trials):
    """Commands and readings come late, unevenly or not at all."""
    trials.report(wobble)
    assert all([trials.rate(upright) >= SUCCESS, trials.by_case.median(velocity_error) <= OFF_COURSE])
