"""Risks to the hardware, joint by joint. The trials have the noise and delay that a real robot has."""

import pytest

from harness.metrics import (
    handover_jump,
    heat_load,
    peak_joint_speed,
    peak_power,
    peak_torque,
    speed_limit_use,
    time_on_stops,
    torque_chatter,
    torque_saturation,
)
from harness.suite import Limit, Scenario, Stand, Walk, scenario

SATURATION = Limit("torque_saturation", warn=0.02, fail=0.1, why="A motor at its limit has nothing left for balance.")
HEAT = Limit("heat", warn=0.8, fail=1.0, why="Above its rated torque, a motor overheats within minutes.")
SPEED = Limit("joint_speed", warn=20, fail=35, why="Few legged robots' motors turn faster than 20 to 35 rad/s.")
SPEED_LIMIT = Limit("speed_limit", warn=0.9, fail=1.0, why="The real motor cannot go faster than its limit.")
STOPS = Limit("time_on_stops", warn=0.02, fail=0.25, why="Leaning on an end stop breaks it, or trips the driver.")
CHATTER = Limit("torque_chatter", warn=0.08, fail=0.2, why="Torque that the limb cannot follow becomes heat and wear.")
POWER = Limit("peak_power", warn=50, fail=150, why="Public policies walk on up to 35 W/kg and sprint or jump on 80.")
HANDOVER = Limit("handover_jump", warn=0.6, fail=1.5, why="A first target far past the torque limit kicks the robot.")

pytestmark = pytest.mark.extended


def realistic_use(envelope):
    real = {"sensor_noise": envelope.sensor_noise, "action_delay": envelope.delay}
    if not envelope.walks:
        return envelope.usual(**real)
    tasks = {"standing": Stand(), "walking": envelope.walk, "full speed": Walk(vx=envelope.vx[1])}
    return {name: Scenario(task, seconds=6, **real) for name, task in tasks.items()}


in_use = scenario(realistic_use)


@in_use
def test_keeps_torque_in_reserve(trials):
    """No motor sits at its limit or runs hot."""
    trials.by_case.report(peak_torque)
    assert all([trials.by_case.median(torque_saturation) <= SATURATION, trials.by_case.median(heat_load) <= HEAT])


@in_use
def test_keeps_joint_speeds_sane(trials):
    """No joint whips."""
    assert trials.by_case.median(peak_joint_speed) <= SPEED


@in_use
def test_respects_speed_limits(trials):
    """No joint passes the speed that the robot's file allows it."""
    assert trials.by_case.median(speed_limit_use) <= SPEED_LIMIT


@in_use
def test_keeps_off_its_end_stops(trials):
    """No joint leans on the end of its range."""
    assert trials.by_case.median(time_on_stops) <= STOPS


@in_use
def test_does_not_chatter(trials):
    """No motor buzzes."""
    assert trials.by_case.median(torque_chatter) <= CHATTER


@in_use
def test_stays_within_its_battery(trials):
    """All motors together never draw a surge that could trip the battery."""
    assert trials.by_case.median(peak_power) <= POWER


@scenario(lambda envelope: Scenario(Stand() if envelope.walks else envelope.usual_task, seconds=1))
def test_takes_over_gently(trials):
    """The first target is near the fixed stand that the robot is handed over in."""
    assert trials.median(handover_jump) <= HANDOVER
