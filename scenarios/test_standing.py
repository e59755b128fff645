"""Zero command: the robot stays where it is, takes a push, and does not cook a motor."""

import pytest

from harness.metrics import drift_speed, heading_drift, heat_load, mean_base_height, recovery_time, upright
from harness.metrics.rewards import DEFINITIONS, standing_scores
from harness.suite import SUCCESS, Limit, Scenario, Stand, pushes_from_each_side, scenario

DRIFT = Limit("standing_drift", warn=0.03, fail=0.08, why="At 0.08 m/s a robot left alone crosses a room in a minute.")
SPIN = Limit("standing_spin", warn=0.03, fail=0.15, why="At 0.15 rad/s it turns its back in 20 seconds.")
HEAT = Limit("standing_heat", warn=0.8, fail=1.0, why="Above its rated torque, a motor overheats within minutes.")


@scenario(Stand(), seconds=6)
def test_stands_still(trials):
    """At zero command it neither creeps nor turns."""
    trials.report(mean_base_height)
    trials.report_scores(standing_scores, DEFINITIONS)
    assert all(
        [
            trials.rate(upright) >= SUCCESS,
            trials.median(drift_speed) <= DRIFT,
            trials.median(heading_drift) <= SPIN,
        ]
    )


def pushed(envelope):
    pushes = pushes_from_each_side(envelope.push)
    return {side: Scenario(Stand(), seconds=6, events=[push]) for side, push in pushes.items()}


@pytest.mark.extended
@scenario(pushed)
def test_takes_a_push_while_standing(trials):
    """It stays up when pushed from any side."""
    trials.report(recovery_time)
    assert trials.rate(upright) >= SUCCESS


@pytest.mark.extended
@scenario(Stand(), seconds=60, trials=3, release_trials=10)
def test_stands_for_a_minute_without_overheating(trials):
    """No motor holds more than its rated torque as the stance settles."""
    assert trials.median(heat_load) <= HEAT
