from dataclasses import replace

import numpy as np
import pytest

from harness import frames
from harness.contract.schema import Gait
from harness.metrics.rewards import DEFINITIONS, shaping, standing_scores, trace_signals, walking_scores
from harness.metrics.rewards.signals import swing_progress
from harness.robot import load_robot
from harness.rollout import simulate
from harness.scenario import Scenario, Walk
from harness.trace import Ending, Trace, TraceInfo
from harness.trace.trace import JointInfo

ROWS, DT, MASS, HEIGHT = 200, 0.01, 30.0, 0.8
TIME = np.arange(ROWS) * DT
FEET = ("left_foot", "right_foot")
GAIT = Gait(period=1.0, stance={"left_foot": (0.395, 0.995), "right_foot": (0.895, 0.495)})
JOINT = {"driven": True, "default": 0, "kp": 1, "lower": -1, "upper": 1, "torque_limit": 10, "speed_limit": 10}


def statue(gait=None, **changes):
    """A biped that stands perfectly still, but for the channels given as one row or as every row."""
    info = TraceInfo(
        trial=Scenario(Walk()).trial(0),
        engine="none",
        ending=Ending.TIME,
        dt=DT,
        mass=MASS,
        standing_height=HEIGHT,
        joints=tuple(JointInfo(name=f"joint{i}", rated_torque=None, **JOINT) for i in range(12)),
        links=("torso", *FEET),
        feet=FEET,
        gait=gait,
    )
    row = {
        **dict.fromkeys(("command", "base_pos_w", "base_lin_vel_b", "base_ang_vel_b"), np.zeros(3)),
        **dict.fromkeys(("joint_pos", "joint_vel", "torque", "action"), np.zeros(12)),
        "base_quat_w": frames.IDENTITY,
        "base_height": HEIGHT,
        "foot_pos_w": [[0, 0.1, 0], [0, -0.1, 0]],
        "foot_vel_w": np.zeros((2, 3)),
        "foot_height": np.zeros(2),
        "foot_force_w": forces([True, True]),
        "contact_force_peak": [0, 150, 150],
    }
    return Trace(
        info, {name: np.zeros((ROWS, *np.shape(still))) + changes.get(name, still) for name, still in row.items()}
    )


def forces(down):
    return np.asarray(down)[..., None] * frames.UP * MASS * frames.GRAVITY / 2


def first_joint(values):
    return np.asarray(values)[..., None] * np.eye(12)[0]


IN_STEP = np.column_stack([np.arange(ROWS) % 100 >= 40, (np.arange(ROWS) + 50) % 100 >= 40])

KNOWN = [
    ("joint_position", {"joint_pos": first_joint(0.5)}, np.exp(-1) - 0.1),
    ("foot_distance", {}, 1),
    ("foot_distance", {"foot_pos_w": [[0, 0.07, 0], [0, -0.07, 0]]}, (1 + np.exp(-1)) / 2),
    ("foot_distance", {"foot_pos_w": [[0.27, 0, 0], [0, 0, 0]]}, (1 + np.exp(-2)) / 2),
    ("foot_slip", {"foot_vel_w": [0, 0.25, 9], "foot_force_w": forces([True, False])}, -0.5),
    ("air_time", {}, 0),
    ("air_time", {"foot_force_w": forces(np.column_stack([TIME >= 0, abs(TIME - 1.145) > 0.15]))}, 0.3 / ROWS),
    ("air_time", {"foot_force_w": forces(np.column_stack([TIME >= 0, abs(TIME - 1) > 0.6]))}, 0.5 / ROWS),
    ("contact_pattern", {"gait": GAIT}, 0.6),
    ("contact_pattern", {"gait": GAIT, "foot_force_w": forces(IN_STEP)}, 1),
    ("contact_pattern", {"gait": GAIT, "foot_force_w": forces(IN_STEP[:, ::-1])}, 0.2),
    ("base_height", {"base_height": HEIGHT - 0.02}, np.exp(-2)),
    ("base_acceleration", {"base_lin_vel_b": np.outer(TIME, [10, 0, 0])}, (1 + 199 * np.exp(-0.3)) / 200),
    ("velocity_match", {"command": [0.5, 0, 0.2], "base_lin_vel_b": [0.5, 0.1, 3]}, 2 * np.exp(-1)),
    ("speed_band", {"command": [0.5, 0, 0], "base_lin_vel_b": [0.5, 0, 0]}, 1.2),
    ("speed_band", {"command": [0.5, 0, 0], "base_lin_vel_b": [-0.5, 0, 0]}, -1),
    ("speed_band", {"command": [0, -0.5, 0], "base_lin_vel_b": [0, -0.7, 0]}, 0),
    ("speed_band", {}, 0),
    ("orientation", {"base_quat_w": frames.from_axis_angle((0, 1, 0), 0.2)}, np.exp(-1)),
    ("orientation", {"base_quat_w": frames.from_axis_angle(frames.UP, 2)}, 1),
    ("default_pose", {"joint_pos": first_joint(-1 / 3)}, np.exp(-1)),
    ("feet_down", {"foot_force_w": forces(IN_STEP)}, 0.6),
    ("collision", {}, 0),
    ("collision", {"contact_force_peak": np.outer(TIME < 0.495, [20, 0, 0])}, -0.25),
    ("stability", {"base_lin_vel_b": [0.3, 0, 0.4]}, np.exp(-1)),
    ("action_change", {"action": first_joint(np.arange(ROWS) % 2)}, -0.1 * 199 / 200),
]


@pytest.mark.parametrize(("name", "changes", "expected"), KNOWN, ids=[case[0] for case in KNOWN])
def test_a_score_of_a_known_signal(name, changes, expected):
    trace = statue(**changes)
    assert (walking_scores(trace) | standing_scores(trace))[name] == pytest.approx(expected)


def test_a_steady_ramp_costs_no_second_difference():
    ramp = np.linspace(-1, 1, ROWS)
    expected = -0.05 * np.abs(ramp).mean() - (ramp[1] - ramp[0]) ** 2
    assert walking_scores(statue(action=first_joint(ramp)))["action_smoothness"] == pytest.approx(expected)


def test_knees_are_placed_by_the_robot():
    robot = load_robot("biped")
    splayed = np.zeros(12)
    splayed[[1, 7]] = np.arcsin(0.03 / 0.34) * np.array([1, -1])  # each knee 3 cm further out: 26 cm apart
    assert "knee_distance" not in walking_scores(statue())
    assert walking_scores(statue(), robot)["knee_distance"] == 1
    assert walking_scores(statue(joint_pos=splayed), robot)["knee_distance"] == pytest.approx((1 + np.exp(-1)) / 2)


def test_every_score_has_a_definition_of_one_line():
    trace = statue(GAIT)
    assert (walking_scores(trace, load_robot("biped")) | standing_scores(trace)).keys() == DEFINITIONS.keys()
    assert all(text.endswith(".") and "\n" not in text for text in DEFINITIONS.values())


def test_an_empty_window_scores_nan():
    assert np.isnan(list(walking_scores(statue().window(5)).values())).all()


def test_a_foot_that_never_swings_is_always_in_stance():
    assert not swing_progress(Gait(period=1, stance={"foot": (0, 1)}), ["foot"], TIME).any()


def test_a_quadruped_is_scored_on_the_terms_that_apply(bundle):
    subject = bundle("playground_go1")
    (trace,) = simulate(subject, "mujoco", Scenario(Walk(vx=0.5), seconds=3).trials(1))
    scores = walking_scores(trace.window(1), subject.robot) | standing_scores(trace.window(1))
    assert DEFINITIONS.keys() - scores.keys() == {"foot_distance", "knee_distance", "contact_pattern"}
    assert np.isfinite(list(scores.values())).all()
    assert scores["speed_band"] > 0.5
    assert 0.3 < scores["feet_down"] < 0.9


WORSE = [
    (shaping.planar_tracking, {"base_lin_vel_b": [0, 0.1, 0]}),
    (shaping.fine_planar_tracking, {"command": [0.05, 0, 0]}),
    (shaping.turn_tracking, {"command": [0, 0, 0.1]}),
    (shaping.fine_turn_tracking, {"base_ang_vel_b": [0, 0, 0.05]}),
    (shaping.foot_arc, {"foot_height": [0.03, 0]}),
    (shaping.stillness, {"joint_vel": 0.5}),
    (shaping.stillness, {"foot_force_w": forces([True, False])}),
    (shaping.swaying, {"base_lin_vel_b": [0, 0.03, 0]}),
    (shaping.swaying, {"foot_force_w": forces([1.2, 0.8])}),
    (shaping.upright, {"base_quat_w": frames.from_axis_angle((1, 0, 0), 0.1)}),
    (shaping.height_tracking, {"base_height": 0.78}),
    (shaping.posture, {"joint_pos": 0.1}),
    (shaping.crossed_feet, {"foot_pos_w": [[0, -0.1, 0], [0, 0.1, 0]]}),
    (shaping.scuffing, {"foot_vel_w": [0, 0, -0.5]}),
    (shaping.stamping, {"foot_force_w": forces([4, 0])}),
    (shaping.rocking, {"base_ang_vel_b": [0.5, 0, 0]}),
    (shaping.effort, {"torque": -1}),
    (shaping.near_limits, {"torque": -8}),
    (shaping.near_limits, {"joint_pos": -0.9}),
]


@pytest.mark.parametrize(("term", "flaw"), WORSE, ids=[term.__name__ for term, _ in WORSE])
def test_a_shaping_term_pays_less_for_its_flaw(term, flaw):
    assert (term(trace_signals(statue(**flaw))) < term(trace_signals(statue()))).all()


def test_stepping_pays_for_unloading_and_then_for_lifting():
    planted = replace(trace_signals(statue()), swing=np.array([0.5, 0]))
    unloaded = replace(planted, foot_load=np.array([0, 1]))
    lifted = replace(unloaded, foot_height=np.array([shaping.FOOT_LIFT, 0]))
    assert shaping.stepping(planted)[0] < shaping.stepping(unloaded)[0] < shaping.stepping(lifted)
