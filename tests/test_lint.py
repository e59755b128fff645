"""Faults from public reports, planted in public policies, that lint must name."""

from dataclasses import replace

import numpy as np
import pytest
import yaml
from graphs import edit_graph, save_yaml, set_constant

from harness.analysis.lint import findings, lint
from harness.contract import dump
from harness.engines import ENGINES, JointCommand, World
from harness.errors import SetupError
from harness.rollout import load_subject
from harness.rollout.loop import physics_of, start_state
from harness.scenario import Scenario, Stand

GO1, G1, ANYMAL = "playground_go1", "playground_g1", "mjlab_anymal_c"


@pytest.fixture
def planted(bundle, tmp_path):
    def subject(name, policy=None, **keys):
        (tmp_path / "good.yaml").write_text(dump(bundle(name).contract))
        contract = save_yaml(tmp_path / "bad.yaml", {"extends": "good.yaml", **keys})
        return load_subject(policy or bundle(name).network.path, contract)

    return subject


def named(subject, text):
    """The one finding that holds this text."""
    (finding,) = (finding for finding in findings(subject) if text in finding.text)
    return finding


@pytest.mark.parametrize(
    ("name", "expected"),
    {
        "humanoid_gym_xbot": [],
        "legged_gym_a1_heightscan": ["reads linear_velocity", "reads height_scan"],
        "limx_tron1_pf": [],
        ANYMAL: ["reads linear_velocity"],
        "mjlab_g1_spinkick": [],
        G1: ["reads linear_velocity"],
        GO1: ["reads linear_velocity"],
        "rl_sar_go2_himloco": [],
        "unitree_rl_gym_g1": ["floating base"],
        "unitree_rl_lab_g1": [],
    }.items(),
)
def test_sound_policies_get_only_true_warnings(bundle, name, expected):
    for warning, text in zip(lint(bundle(name)), expected, strict=True):
        assert text in warning


@pytest.mark.parametrize(
    ("name", "keys", "text", "stops"),
    [
        (GO1, {"kp": [20] * 4 + [40] * 4 + [60] * 4}, "`kp` differs between left and right", False),
        (GO1, {"kp": 1, "kd": 0}, "kp is 1 and kd is 0", True),
        (GO1, {"kp": {"*calf*": 0}}, "Wheels and torque actions are not supported", True),
        (GO1, {"kp": 0.5, "kd": 35, "pd": "implicit"}, "as if they were swapped", False),
        (GO1, {"kp": 3500, "pd": "implicit"}, "implausible for a robot of 12.7 kg", False),
        (GO1, {"default_pose": {"FL_thigh_joint": 0.907}}, "FL_thigh_joint 0.907 against FR_thigh_joint 0.9", False),
        (GO1, {"default_pose": {"*hip*": 0.1}}, "`default_pose` differs between left and right", False),
        (GO1, {"default_pose": {"*thigh*": 52}}, "outside the joint limits: FR_thigh_joint at 52", True),
        (GO1, {"action": {"scale": {"RL_hip_joint": 0.25}}}, "`action.scale` differs between left", False),
        (GO1, {"weights": "a" * 64}, "written for other weights (aaaaaaaaaaaa)", False),
        (GO1, {"observation": {"terms": {"gravity": {"scale": -1}}}}, "saw in training: gravity by", False),
        (G1, {"robot": {"armature": 0}, "trained_armature": 0.01}, "trained with up to 0.01", True),
        (GO1, {"verify": {"trace": "absent.npz"}}, "absent.npz does not exist", True),
        (G1, {"robot": {"armature": 0}}, "The model has no armature.", False),
        (G1, {"pd": "explicit", "kd": 10, "physics_dt": 0.005}, "PD law is unstable at a step of 0.005 s", True),
        (ANYMAL, {"action": {"scale": 0.5}}, "`action.scale` is 0.5 for LF_HAA", False),
        (ANYMAL, {"observation": {"terms": {"joint_velocity": {"scale": 0.05}}}}, "joint_velocity x 0.05", False),
        (ANYMAL, {"normalised": True}, "has no normaliser", False),
        ("rl_sar_go2_himloco", {"default_pose": {"*thigh*": 2.8}}, "inside the floor: base_link", True),
        ("rl_sar_go2_himloco", {"observation": {"history": {"order": "oldest_first"}}}, "newest_first", False),
    ],
)
def test_a_fault_in_the_contract_is_named(planted, name, keys, text, stops):
    subject = planted(name, **keys)
    assert named(subject, text).stops == stops
    if stops:
        with pytest.raises(SetupError):
            lint(subject)


def test_a_joint_order_that_differs_from_the_exports_is_named(planted, bundle):
    joints = bundle(ANYMAL).contract.joints
    subject = planted(ANYMAL, joints=[*joints[3:6], *joints[:3], *joints[6:]])
    assert "RF_HAA at action 0" in named(subject, "The joint order differs").text


@pytest.mark.parametrize(("gain", "stops"), [(100, True), (np.inf, True), (1, False)])
def test_a_normaliser_without_statistics_is_named(planted, bundle, tmp_path, gain, stops):
    def empty(model):
        set_constant(model, model.graph.node[0].input[1], 0)
        set_constant(model, model.graph.node[1].input[1], gain)

    policy = edit_graph(bundle(GO1).network.path, tmp_path / "policy.onnx", empty)
    assert named(planted(GO1, policy), "The normaliser in").stops == stops


def test_the_training_log_says_whether_a_normaliser_is_due(planted, bundle, tmp_path):
    policy = edit_graph(bundle(ANYMAL).network.path, tmp_path / "policy.onnx", lambda model: None)
    agent = {"num_steps_per_env": 24, "algorithm": {}, "policy": {"actor_obs_normalization": True}}
    (tmp_path / "agent.yaml").write_text(yaml.safe_dump(agent))
    assert "agent.yaml" in named(planted(ANYMAL, policy), "has no normaliser").text


def test_the_stability_bound_is_where_mujoco_starts_to_chatter(planted):
    base = planted("rl_sar_go2_himloco", action={"scale": 0}, physics_dt=0.005)

    def chatters(kd):
        subject = replace(base, contract=base.contract.model_copy(update={"kd": kd}))
        state, wiring = start_state(subject, Scenario(Stand()).trials(2))[1:], subject.wiring
        state.base_pos_w[:, 2] = 10  # in the air, where legs are lightest
        state.joint_vel[:] = 2  # enough to break the joints' friction
        with ENGINES["mujoco"](subject.robot, physics_of(subject), [World()]) as engine:
            engine.reset(state)
            engine.step(JointCommand(wiring.default_pose, wiring.kp[None], wiring.kd[None]), 200)
        warned = any("unstable" in finding.text for finding in findings(subject))
        assert warned == (np.abs(engine.state.joint_vel).max() > 0.5)
        return warned

    assert [chatters(kd) for kd in (5, 6)] == [False, True]
