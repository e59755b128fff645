"""Every metric against a signal whose answer is known."""

import numpy as np
import pytest
from traces import DT, MASS, SECONDS, TIME, columns, make_trace, stance

from harness import frames, metrics
from harness.contract.schema import Gait
from harness.metrics import Metric
from harness.metrics.contacts import contacts
from harness.scenario import Command, Follow, Push, Scenario, Switch, Walk
from harness.trace import Ending, NotMeasured

WEIGHT = MASS * frames.GRAVITY
PHASE = TIME / 0.8 % 1
SWAY = 0.3 * np.sin(2 * np.pi * TIME / 0.75)  # whole cycles in the steady window
DOWN = stance()[:, 0]


def with_events(*events):
    return Scenario(Walk(), seconds=SECONDS, events=events)


def feet(x=0, y=0, z=0):
    """(rows, feet, 3) from values that broadcast to (rows, feet)."""
    return np.stack(np.broadcast_arrays(x, y, z, np.zeros((len(TIME), 2)))[:-1], axis=-1)


def cycle(shift=0.0, size=0.5, period=0.8):
    angle = 2 * np.pi * (TIME / period - shift)
    wave, speed = size * np.sin(angle), size * np.cos(angle)
    return {"joint_pos": columns(wave, wave), "joint_vel": columns(speed, speed), "torque": columns(wave, wave)}


CRUISE = make_trace(
    command=columns(0.5, 0, 0.2),
    base_lin_vel_b=columns(np.where(TIME < 4, 9, 0.4 + SWAY), 0.3, 0),
    base_ang_vel_b=columns(0.3, 0.4, 0.25),
    base_pos_w=columns(0.4 * TIME, 0, 0.7),
    base_quat_w=frames.from_axis_angle(frames.UP, 0.9 * TIME),
    torque=columns(6, -6),
    joint_pos=columns(TIME, TIME),
    target=columns(TIME + 0.3, TIME - 0.4),
)
ON_PATH = make_trace(
    Scenario(Follow([(2, 0), (2, 3)], 0.5), seconds=SECONDS),
    Ending.ARRIVED,
    base_pos_w=columns(np.minimum(0.5 * TIME, 2.2), np.maximum(0.6 * TIME - 2.4, 0), 0),
)
PUSHED = make_trace(with_events(Push(3, (0, 1))), base_lin_vel_b=columns(0.5, 0.3 * ((TIME >= 3) & (TIME < 5)), 0))
STOPPING = make_trace(
    with_events(Command(3)),
    base_lin_vel_b=columns(np.clip(1 - (TIME - 3) / 2, 0, 1), 0, 0),
    base_pos_w=columns(np.minimum(TIME, 3.4), 0, 0),
)
STRAINED = make_trace(
    saturation=columns(0, TIME < 1),
    torque_peak=columns(15 * (TIME[7] == TIME), 1),
    torque_rms=columns(np.where(TIME < 2, 10, 0), 1),
    joint_speed_peak=columns(2, 8),
    joint_pos=columns(TIME < 2.5, 0),
    power_peak=300 * (TIME[9] == TIME),
    target=columns(0.1, -0.2),
)
BUZZ = 2 * np.sin(2 * np.pi * 20 * TIME) + 9 * np.sin(2 * np.pi * TIME)
CLIP = make_trace(reference_joint_pos=columns(0.3, 0.4), body_error=columns(0.1, 0.2))

KNOWN = [
    ("upright", make_trace(), 1),
    ("upright", make_trace(ending=Ending.FELL), 0),
    ("upright", make_trace(ending=Ending.INVALID_ACTION), 0),
    ("arrived", ON_PATH, 1),
    ("arrived", make_trace(), 0),
    ("time_to_goal", ON_PATH, SECONDS),
    ("time_to_goal", make_trace(), np.inf),
    ("path_deviation", ON_PATH, 0.2),
    ("mean_vx", CRUISE, 0.4),
    ("mean_vy", CRUISE, 0.3),
    ("mean_yaw_rate", CRUISE, 0.25),
    ("mean_base_height", CRUISE, 0.7),
    ("drift_speed", CRUISE, 0.5),
    ("heading_drift", CRUISE, 0.7),
    ("tracking_error", CRUISE, np.hypot(0.1, 0.3) / 0.5),
    ("turning_error", CRUISE, 0.25),
    ("response", CRUISE, (0.4 * 0.5 + 0.25 * 0.2) / (0.5**2 + 0.2**2)),
    ("velocity_error", CRUISE, np.hypot(0.1, 0.3)),
    ("wobble", CRUISE, 0.5),
    ("peak_tilt", make_trace(base_quat_w=frames.from_axis_angle((0.6, 0.8, 0), SWAY)), 0.3),
    ("recovery_time", PUSHED, 2.0),
    ("recovery_time", make_trace(with_events(Push(3, (0, 1))), base_lin_vel_b=columns(TIME >= 3, 0, 0)), np.inf),
    ("response_time", STOPPING, 2 * 0.63),
    ("stopping_distance", STOPPING, 0.4),
    ("step_frequency", make_trace(), 2.5),
    ("step_frequency", make_trace(foot_contact=stance(duty=(0.6, 1))), 1.25),
    ("duty_factor", make_trace(), 0.6),
    ("double_support", make_trace(), 0.2),
    ("alternation", make_trace(), 1),
    ("alternation", make_trace(foot_contact=stance(duty=(0.6, 1))), 0),
    ("alternation", make_trace(foot_contact=stance(offsets=(0, 0.01))), 0),
    ("gait_asymmetry", make_trace(foot_contact=stance(0.6, (0.7, 0.5)), foot_pos_w=feet(y=[0.1, -0.1])), 0.2),
    ("stance_match", make_trace(gait=Gait(period=0.8, stance={"left": (0, 0.6), "right": (0.5, 0.1)})), 1),
    ("stance_match", make_trace(foot_contact=stance(0.6), gait=Gait(period=0.6, stance={"left": (0.2, 0.8)})), 0.6),
    ("foot_clearance", make_trace(foot_height=~DOWN * [0.08, 0.03]), 0.03),
    ("foot_drag", make_trace(foot_contact=stance(0.6, (0.6, 1)), foot_vel_w=feet(x=0.5)), 1),
    ("foot_drag", make_trace(foot_vel_w=feet(x=~DOWN)), 0),
    ("foot_spacing", make_trace(foot_pos_w=feet(y=np.broadcast_to([0.1, -0.15], DOWN.shape))), 0.25),
    ("foot_slip", make_trace(foot_force_w=feet(z=DOWN * WEIGHT), foot_vel_w=feet(x=np.where(DOWN, [0.1, 0], 1))), 0.1),
    ("touchdown_force", make_trace(foot_force_w=feet(z=WEIGHT * columns(1 + (PHASE < 0.05), 1))), 2),
    ("body_contact", make_trace(contact_force_peak=columns(50 * (TIME < 1), 500, 500)), 0.1),
    ("untouched", make_trace(contact_force_peak=columns(0, 500, 500)), 1),
    ("untouched", make_trace(contact_force_peak=columns(50 * (TIME[3] == TIME), 0, 0)), 0),
    ("torque_saturation", STRAINED, 0.1),
    ("peak_torque", STRAINED, 0.75),
    ("heat_load", STRAINED, np.sqrt(0.5)),
    ("heat_load", make_trace(rated_torque=4, torque_rms=columns(5, 1)), 1.25),
    ("peak_joint_speed", STRAINED, 8),
    ("speed_limit_use", STRAINED, 0.8),
    ("time_on_stops", STRAINED, 0.25),
    ("peak_power", STRAINED, 30),
    ("handover_jump", STRAINED, 0.5),
    ("switch_jump", make_trace(with_events(Switch(3, "companion")), target=columns(0.1 * (TIME >= 3), TIME > 5)), 0.25),
    ("torque_chatter", make_trace(torque=columns(BUZZ, 0), torque_rms=columns(abs(BUZZ), 0)), np.sqrt(2) / 20),
    ("torque_chatter", make_trace(torque=columns(3, 0), torque_rms=columns(5, 0)), 4 / 20),
    ("servo_error", CRUISE, np.sqrt(0.125)),
    ("cost_of_transport", CRUISE, 6 / (WEIGHT * 0.4)),
    ("completed", CLIP, 1),
    ("completed", make_trace(body_error=columns(0.3 * (TIME > 9), 0.3)), 0),
    ("joint_tracking_error", CLIP, np.sqrt(0.125)),
    ("body_tracking_error", CLIP, 0.15),
]

STRIDING = make_trace(**cycle())
LATER = make_trace(foot_contact=stance(offsets=(0.25, 0.75)), **cycle(shift=0.25))
WIDER = make_trace(foot_contact=stance(duty=(0.7, 0.7)), **cycle(size=1.0))
KNOWN_GAPS = [
    ("early_joint_gap", make_trace(joint_pos=columns(0.1, 0.1) + (TIME >= 1)[:, None]), make_trace(), 0.1),
    ("stride_joint_gap", STRIDING, LATER, 0),
    ("stride_joint_gap", STRIDING, WIDER, 0.5 / np.sqrt(2)),
    ("phase_portrait_gap", STRIDING, LATER, 0),
    ("phase_portrait_gap", STRIDING, WIDER, 0.25),
    ("contact_pattern_gap", STRIDING, LATER, 0),
    ("contact_pattern_gap", STRIDING, WIDER, 0.1),
    ("torque_gap", STRIDING, WIDER, 0.5 / np.sqrt(0.625)),
]
ALL = {name: value for name, value in vars(metrics).items() if isinstance(value, Metric)}


@pytest.mark.parametrize(("name", "trace", "expected"), KNOWN, ids=[row[0] for row in KNOWN])
def test_metric_of_a_known_signal(name, trace, expected):
    assert ALL[name](trace) == pytest.approx(expected, rel=0.025, abs=1e-3)


@pytest.mark.parametrize(("name", "first", "second", "expected"), KNOWN_GAPS, ids=[row[0] for row in KNOWN_GAPS])
def test_distance_between_known_signals(name, first, second, expected):
    assert ALL[name](first, second) == pytest.approx(expected, abs=0.011)


def test_every_metric_has_a_known_answer_and_is_in_the_docs(pytestconfig):
    assert {row[0] for row in KNOWN + KNOWN_GAPS} == ALL.keys()
    page = (pytestconfig.rootpath / "docs" / "metrics.md").read_text()
    for name, metric in ALL.items():
        assert f"| `{name}` | {metric.unit or '-'} | {metric.definition} |" in page


def test_options_make_a_variant():
    assert metrics.arrived(within=0.3)(ON_PATH) == 1
    assert metrics.arrived(within=0.1)(ON_PATH) == 0


def test_the_worst_part_is_named():
    assert metrics.torque_saturation.read(STRAINED)[1] == "knee"
    assert metrics.foot_clearance.read(make_trace(foot_height=~DOWN * [0.01, 0.03]))[1] == "left"


def test_a_bounce_is_no_step_but_a_swing_is():
    touching = np.ones_like(stance())
    touching.reshape(-1, 2)[100:129, 0] = touching.reshape(-1, 2)[100:130, 1] = False  # 58 ms and 60 ms
    found = contacts(make_trace(foot_contact=touching))
    assert len(found.touchdowns(0)) == 0
    assert found.touchdowns(1) == pytest.approx([0.26])


def test_an_empty_window_is_nan():
    assert np.isnan(metrics.mean_vx(CRUISE.window(0, DT)))
    assert np.isnan(metrics.recovery_time(CRUISE))


def test_an_absent_channel_is_not_zero():
    with pytest.raises(NotMeasured, match="body_error"):
        metrics.body_tracking_error(CRUISE)
