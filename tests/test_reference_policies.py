"""The shipped robot and policies do what docs/policies.md says. `make demo` puts the walker through the whole suite."""

from functools import cache

import numpy as np
import pytest
from optional import imported

from harness.analysis.symmetry import mirror_error
from harness.metrics import arrived, drift_speed, foot_clearance, mean_vx, mean_vy, mean_yaw_rate
from harness.metrics.rewards import DEFINITIONS
from harness.resources import ROOT
from harness.rollout import load_subject, simulate
from harness.scenario import Box, Command, Cylinder, Push, Reach, Scenario, Sight, Stand, Switch, Terrain, Walk
from harness.trace import Ending

NAMES = ["walker", "stander", "walker-no-dr"]
in_both_engines = pytest.mark.parametrize("engine", ["mujoco", "pybullet"])


@cache
def subject(name):
    return load_subject(ROOT / "policies" / f"{name}.onnx")


def run(name, engine, *scenarios):
    traces = simulate(subject(name), engine, [scenario.trial(1) for scenario in scenarios])
    assert not any(trace.ended_early for trace in traces)
    return traces


def test_the_robot_is_in_the_papers_class():
    robot = subject("walker").robot
    assert (len(robot.joints), robot.foot_names) == (12, ["left_foot", "right_foot"])
    assert robot.mass == pytest.approx(30)
    assert subject("walker").standing_height == pytest.approx(0.8, abs=0.005)
    assert all(link.touches_ground for link in robot.links)


@pytest.mark.parametrize("name", NAMES)
def test_a_policy_is_small_and_runs_at_the_papers_rates(name):
    assert subject(name).network.path.stat().st_size < 1_000_000
    assert (subject(name).contract.control_hz, subject(name).wiring.physics_dt) == (100, 0.001)


def test_the_walker_without_randomisation_makes_the_walkers_claims():
    assert subject("walker-no-dr").contract.digest == subject("walker").contract.digest


@in_both_engines
def test_the_walker_tracks_and_stands(engine):
    walk, stand = run("walker", engine, Scenario(Walk(vx=0.5), seconds=5), Scenario(Stand(), seconds=3))
    assert mean_vx(walk) == pytest.approx(0.5, abs=0.08)
    assert foot_clearance(walk) > 0.05
    assert drift_speed(stand) < 0.03


@pytest.mark.parametrize("command", [(-0.3, 0, 0), (0, 0.2, 0), (0, 0, -0.5), (0.1, 0, 0)])
def test_the_walker_follows_each_axis(command):
    (trace,) = run("walker", "mujoco", Scenario(Walk(*command), seconds=5))
    np.testing.assert_allclose([mean_vx(trace), mean_vy(trace), mean_yaw_rate(trace)], command, atol=0.07)


def test_the_walker_stops_from_full_speed_and_hands_over():
    stops = [[Command(at), Switch(at + 1, to="companion")] for at in 1.5 + 0.07 * np.arange(5)]
    for trace in run("walker", "mujoco", *(Scenario(Walk(vx=0.8), seconds=5, events=events) for events in stops)):
        assert drift_speed(trace.window(4)) < 0.03


@in_both_engines
def test_the_stander_takes_its_claimed_push(engine):
    push = subject("stander").contract.claims.push
    shoves = [Push(0.5, velocity) for velocity in ((push, 0), (-push, 0), (0, push))]
    for trace in run("stander", engine, *(Scenario(Stand(), seconds=3, events=[shove]) for shove in shoves)):
        assert np.linalg.norm(trace.base_lin_vel_b[-1]) < 0.05


def test_the_walker_without_randomisation_looks_fine_on_the_nominal_robot():
    (trace,) = run("walker-no-dr", "mujoco", Scenario(Walk(vx=0.5), seconds=5))
    assert mean_vx(trace) == pytest.approx(0.5, abs=0.08)


@pytest.fixture
def navigator():
    imported("embreex")
    return subject("navigator")


def reach(navigator, *shapes, **details):
    scenario = Scenario(Reach((3, 0)), terrain=Terrain(shapes), seconds=10, **details)
    return simulate(navigator, "mujoco", [scenario.trial(1)])[0]


@pytest.mark.parametrize(
    "obstacle",
    [Cylinder((1.6, 0.05, 1), 0.25, 2), Box((1.6, 0.2, 1), (0.1, 1.2, 2)), Box((1.8, 0, 1.15), (1, 4, 0.1))],
    ids=["tree", "wall", "ceiling"],
)
def test_the_navigator_avoids_what_it_sees(navigator, obstacle):
    assert arrived(reach(navigator, obstacle))
    assert reach(navigator, obstacle, sight=Sight(blind=True)).info.ending == Ending.COLLIDED


def test_the_navigator_turns_to_its_goal_upright_and_alike_to_either_side(navigator):
    trace = reach(navigator, heading=2.5)
    assert arrived(trace)
    assert trace.base_pos_w[:, 2].min() > 0.7
    assert mirror_error(navigator)(trace) < 0.01


def test_the_navigator_stands_at_its_goal(navigator):
    (trace,) = run("navigator", "mujoco", Scenario(Stand(), seconds=3))
    assert drift_speed(trace) < 0.03


def test_the_docs_define_every_score():
    page = (ROOT / "docs" / "policies.md").read_text()
    assert [name for name, definition in DEFINITIONS.items() if f"`{name}` | {definition} |" not in page] == []
