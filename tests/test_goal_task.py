"""The goal task's rules, scores and failure modes, and the mirror test."""

import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from graphs import save_graph, save_yaml
from optional import imported
from seeing import GRID, SENSORS, write_seer
from toys import TABLE, write_policy
from traces import TIME, columns, make_trace

from harness import frames
from harness.analysis.lint import findings
from harness.analysis.navigation import Mode, tabulate
from harness.analysis.navigation.modes import failure_mode
from harness.analysis.symmetry import joint_mirror, mirror_error
from harness.contract.sensors import Sensors
from harness.errors import NotApplicable, SetupError
from harness.metrics import velocity_error
from harness.metrics.rewards.navigation import navigation_scores
from harness.results import Envelope, Trials
from harness.robot.kinematics import standing
from harness.rollout import load_subject, simulate
from harness.rollout.referee import Referee
from harness.scenario import Box, Cylinder, Push, Reach, Scenario, Sight, Terrain, Tile, Walk, terrains
from harness.trace import Ending

ROOT = Path(__file__).parents[1]
AHEAD = Reach((2, 0))
WALL = Terrain([Box((1.2, 0, 1), (0.1, 4, 2))])


@pytest.fixture(scope="module")
def walker():
    return load_subject(ROOT / "policies/walker.onnx")


@pytest.fixture(scope="module")
def runs(walker):
    """The blind walker, steered straight at the goal."""
    scenarios = {
        "clear": Scenario(AHEAD),
        "aside": Scenario(Reach((1, 1.5))),
        "wall": Scenario(AHEAD, terrain=WALL),
        "pushed": Scenario(AHEAD, events=[Push(1.0, (0, 3.0))]),
        "slow": Scenario(replace(AHEAD, speed=0.1)),
        "late": Scenario(AHEAD, seconds=1.5),
        "pile": Scenario(Reach((4, 0)), terrain=Tile("pile", 1)),
    }
    return dict(zip(scenarios, simulate(walker, "mujoco", [s.trial(0) for s in scenarios.values()]), strict=True))


@pytest.mark.parametrize(
    ("name", "endings", "mode"),
    [
        ("wall", [Ending.COLLIDED], Mode.COLLISION),
        ("pushed", [Ending.FELL, Ending.COLLIDED, Ending.FEET_TOO_CLOSE], Mode.BALANCE),
        ("slow", [Ending.STALLED], Mode.NO_WAY),
        ("late", [Ending.TIME], Mode.NO_WAY),
        ("pile", [Ending.OFF_PILLARS], Mode.MISSED_GAP),
    ],
)
def test_each_failure_has_its_reason_and_its_mode(runs, name, endings, mode):
    assert runs[name].info.ending in endings
    assert failure_mode(runs[name])[0] is mode


def test_a_trial_ends_in_the_first_row_that_decides_it(runs, walker):
    for trace in (runs["clear"], runs["aside"]):
        distance = np.linalg.norm(trace.base_pos_w[:, :2] - trace.trial.goal, axis=1)
        assert trace.info.ending is Ending.ARRIVED
        assert distance[-1] <= 0.2 < distance[:-1].min()
    force = runs["wall"].contact_force_peak[:, 0]
    assert force[:-1].max() <= 100 < runs["wall"].contact_force_peak[-1, :6].max()
    assert runs["slow"].end_time == pytest.approx(4.02)
    [alone] = simulate(walker, "mujoco", [runs["wall"].trial])
    assert np.array_equal(alone.joint_pos, runs["wall"].joint_pos)


def verdict(walker, task=AHEAD, joints=None, roll=0.0, **forces):
    pose = walker.wiring.default_pose.copy()
    for name, value in (joints or {}).items():
        pose[walker.robot.joint_names.index(name)] = value
    qpos = standing(walker.robot, pose).qpos
    qpos[3:7] = frames.from_axis_angle((1, 0, 0), np.radians(roll))
    force = np.array([forces.get(link.name, 0.0) for link in walker.robot.links])
    found = Referee(walker, [Scenario(task).trial(0)]).verdicts(0, qpos[None, None], force[None, None])
    return next((ending for _, _, ending in found), None)


def test_each_rule_holds_at_its_threshold(walker):
    assert [verdict(walker, roll=roll) for roll in (53, 53.3)] == [None, Ending.FELL]
    assert [verdict(walker, torso=force) for force in (100, 101)] == [None, Ending.COLLIDED]
    assert verdict(walker, left_foot=2000, torso=60, left_shin=60) is None
    assert verdict(walker, replace(AHEAD, summed=True), torso=60, left_shin=60) is Ending.COLLIDED
    assert verdict(walker, replace(AHEAD, body_links=["*_thigh"]), torso=500) is None
    assert [verdict(walker, replace(AHEAD, pit=pit)) for pit in (0.0, 0.01)] == [None, Ending.OFF_PILLARS]
    assert [verdict(walker, joints={"left_hip_roll": a}) for a in (-0.19, -0.24)] == [None, Ending.FEET_TOO_CLOSE]
    with pytest.raises(SetupError, match="body_links: unknown link 'tors'"):
        verdict(walker, replace(AHEAD, body_links=["tors"]))


def test_a_small_robot_may_stand_with_its_feet_close(tmp_path):
    policy = write_policy(tmp_path / "small.onnx")
    (tmp_path / "table.xml").write_text(TABLE.replace("0.15 0", "0.021 0"))
    assert verdict(load_subject(policy)) is None


def test_a_model_that_passes_through_obstacles_is_not_sent_among_them(bundle, walker):
    def claiming(subject, *tiles, **keys):
        claims = subject.contract.claims.model_copy(update={"terrains": dict.fromkeys(tiles, 0.5)})
        rules = subject.contract.navigation.model_copy(update=keys)
        claimant = replace(
            subject, contract=subject.contract.model_copy(update={"claims": claims, "navigation": rules})
        )
        return [finding.stops for finding in findings(claimant) if "pass through" in finding.text]

    feet_only = bundle("playground_g1")
    assert [claiming(feet_only, *tiles) for tiles in (["ceiling"], ["upstairs"], [])] == [[True], [False], []]
    assert claiming(walker, "ceiling") == []
    assert claiming(bundle("humanoid_gym_xbot"), "door", body_links=("*knee*",)) == [True]
    with pytest.raises(NotApplicable, match="pass through"):
        Envelope(feet_only).reach("forest")


def test_a_rigs_trials_are_judged_by_what_it_measures(runs, walker):
    def on_a_rig(name, ending=None, lacks=("contact_force_peak", "foot_contact", "foot_pos_w", "foot_height")):
        sensors = Sensors(height_map={"axes": "xy", "hz": 10, "latency": 0.1})
        changes = {"engine": "hardware_rig", "ending": ending or runs[name].info.ending, "sensors": sensors}
        channels = {key: values for key, values in runs[name].channels.items() if key not in lacks}
        return replace(runs[name], info=runs[name].info.model_copy(update=changes), channels=channels)

    traces = [on_a_rig("clear"), on_a_rig("pushed", Ending.FELL), on_a_rig("late", lacks=["base_pos_w"])]
    trials = Trials.of([*traces, on_a_rig("late", Ending.STOPPED), on_a_rig("wall", lacks=())])
    trials.report_scores(lambda trace: navigation_scores(trace, walker.robot), {})
    modes = [failure.mode for cell in tabulate(walker, trials).cells for failure in cell.failures]
    assert modes == [Mode.BALANCE, Mode.NO_WAY, Mode.STOPPED, Mode.COLLISION]


def test_each_terrain_and_sight_has_its_own_cell(walker):
    cases = [(Tile("door"), Sight()), (Tile("forest"), Sight()), (Tile("door"), Sight(blind=True))] * 2
    traces = [make_trace(Scenario(Reach(), terrain=tile, sight=sight), Ending.ARRIVED) for tile, sight in cases]
    assert str(tabulate(walker, Trials.of(traces))).splitlines() == [
        "door 0.5, all sensors: 2 of 2",
        "forest 0.5, all sensors: 2 of 2",
        "door 0.5, blind: 2 of 2",
    ]


def test_a_foot_in_a_gap_is_told_from_one_on_a_stair():
    def fell(terrain):
        place = np.broadcast_to([1.7, 0, terrain.height(np.array([1.7, 0, 9]))], (len(TIME), 2, 3))
        return make_trace(Scenario(Reach((4, 0)), terrain=terrain), Ending.FELL, foot_pos_w=place)

    gap = Terrain([terrains.slab(1, 1.6, 0.1), terrains.slab(1.8, 2.4, 0.1)])
    assert failure_mode(fell(gap)) == (Mode.MISSED_GAP, "its right stood in a gap at 8.50 s, and it fell at 10.00 s")
    assert failure_mode(fell(terrains.stairs(0.1)))[0] is Mode.BALANCE


def test_scores_of_known_motions(runs, walker):
    stand = runs["clear"].window(0, 0.01)

    def scores(velocity=(1, 0, 0), *shapes):
        info = stand.info.model_copy(update={"trial": replace(stand.trial, terrain=Terrain(shapes))})
        channels = stand.channels | {"base_lin_vel_b": np.array([velocity], float)}
        return list(navigation_scores(replace(stand, info=info, channels=channels), walker.robot).values())

    top = Envelope(walker).stature.height
    assert scores() == pytest.approx([1, 1, 1], abs=1e-3)
    assert scores((0.5, 0.5, 0))[0] == pytest.approx(0.5**0.5)
    assert scores((1, 0, 0), Box((0.5, 0, 1.15), (2, 2, 0.1)))[1] == pytest.approx(
        np.exp(-4 * (top - 1) ** 2), abs=0.01
    )
    assert scores((1, 0, 0), Box((1.1, 0, 0.1), (2, 2, 0.2)))[2] == pytest.approx(np.exp(-4 * 0.2**2), abs=0.01)
    weight = (1 - 0.4 / 0.8) ** 2 / 0.4  # of a post whose surface is 0.6 m ahead, a hair to the right
    way = np.array([1 - weight, 0.8 * weight, 0])
    assert scores(way, Cylinder((0.7, -1e-6, 1), 0.1, 2))[0] == pytest.approx(1)


def test_joints_are_paired_by_geometry(walker, bundle):
    partner, sign = joint_mirror(walker.robot)
    assert (partner.tolist(), sign.tolist()) == ([*range(6, 12), *range(6)], [1, -1, -1, 1, 1, -1] * 2)
    for name, sides in (("unitree_rl_lab_g1", ("left", "right")), ("playground_go1", ("L_", "R_"))):
        names = bundle(name).robot.joint_names
        swapped = [n.replace(*sides) if sides[0] in n else n.replace(*sides[::-1]) for n in names]
        assert [names[joint] for joint in joint_mirror(bundle(name).robot)[0]] == swapped


def test_the_mirror_tells_a_symmetric_policy_from_one_that_is_not(walker, tmp_path):
    [turning] = simulate(walker, "mujoco", [Scenario(Walk(0.4, 0.1, 0.5), seconds=1).trial(1)])
    assert mirror_error(walker)(turning) < 1e-4
    imported("embreex")
    seer = load_subject(write_seer(tmp_path / "seer.onnx"))
    [trace] = simulate(seer, "mujoco", [Scenario(Reach((1, 3)), seconds=0.3, terrain=Tile("door")).trial(1)])
    assert mirror_error(seer)(trace) > 1


def test_a_walkers_claim_of_symmetry_is_tested_on_its_walk(walker):
    test = runpy.run_path(str(ROOT / "scenarios/test_navigation.py"))["test_acts_alike_in_a_mirror"]
    claims = walker.contract.claims.model_copy(update={"symmetric": True})
    envelope = Envelope(replace(walker, contract=walker.contract.model_copy(update={"claims": claims})))
    assert test.harness_scenario.cases(envelope) == {"": envelope.cruise}


def test_the_mirror_allows_for_actions_whose_scales_differ_in_sign(tmp_path):
    """Each leg's action is its own last one, and then a constant, so the targets are alike on both sides."""
    signs, nodes = np.array([1, -1, 1, -1]), [("Add", ["obs", "step"], "actions")]
    policy = write_policy(tmp_path / "signed.onnx")
    save_graph(policy, {"obs": [1, 4]}, ["actions"], nodes, {"step": 0.01 * signs})
    keys = {"extends": "signed.yaml", "observation": {"terms": ["last_action"]}, "action": {"scale": signs.tolist()}}
    subject = load_subject(policy, save_yaml(tmp_path / "contract.yaml", keys))
    [trace] = simulate(subject, "mujoco", [Scenario(Walk(), seconds=0.2).trial(0)])
    assert mirror_error(subject)(trace) < 1e-4


CAMERA = {"position": [0, 0, 0.1], "pixels": [8, 6], "fov": 80, "range": [0, 2], "hz": 10}


@pytest.mark.parametrize(
    "view",
    [
        {"grid": GRID | {"corner": [-1, 0, 0]}},
        {"depth": CAMERA | {"crop": [0, 0, 2, 0]}},
        {"depth": CAMERA | {"angles": [0, 30, 45]}},
    ],
)
def test_a_view_that_lies_to_one_side_has_no_mirror_image(tmp_path, view):
    imported("embreex")
    seer = load_subject(write_seer(tmp_path / "seer.onnx", sensors=SENSORS | view))
    with pytest.raises(NotApplicable, match="is not centred"):
        mirror_error(seer)


def test_a_policy_that_takes_a_goal_is_off_course_by_its_drift_and_its_dawdling():
    def error(vx, vy, y=0.0):
        motion = {"base_pos_w": columns(0, y, 0), "base_lin_vel_b": columns(vx, vy, 0)}
        trace = make_trace(Scenario(Reach((0, 4))), **motion)
        sensors = Sensors(goal={"frame": "heading", "hz": 25})
        return velocity_error(replace(trace, info=trace.info.model_copy(update={"sensors": sensors})))

    assert [error(0, 1), error(0.2, 0.9), error(0, 0.1)] == pytest.approx([0, 0.2, 0.3])
    assert error(0, 1, y=TIME + 0.1) == pytest.approx(1.4)  # it walks on past its goal
