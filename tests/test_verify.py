"""Faults from public reports, planted in a contract, graph or trace, that a recorded trace must name."""

from dataclasses import replace

import numpy as np
import pytest
from graphs import edit_graph

from harness import frames
from harness.analysis.verify import trace_parity
from harness.contract import Contract
from harness.contract.partial import Partial
from harness.controller import load_network
from harness.errors import NotApplicable, SetupError

GO1, G1, GO2 = "playground_go1", "playground_g1", "rl_sar_go2_himloco"
LSTM, XBOT, A1 = "unitree_rl_gym_g1", "humanoid_gym_xbot", "legged_gym_a1_heightscan"


@pytest.fixture
def verify(bundle, corpus, tmp_path):
    def failures(name, keys=None, edit_trace=None, policy=None):
        subject, path = bundle(name), corpus / name / "golden.npz"
        if keys:
            patched = Partial.of(subject.contract.plain(), "good").under(Partial.of(keys, "bad"))
            subject = replace(subject, contract=Contract.model_validate(patched.nested()))
        if policy:
            subject = replace(subject, network=load_network(policy))
        if edit_trace:
            trace = dict(np.load(path))
            edit_trace(trace)
            np.savez(path := tmp_path / "trace.npz", **trace)
        return "\n".join(parity.detail for parity in trace_parity(subject, path) if not parity.passed)

    return failures


def terms(**patches):
    return {"observation": {"terms": patches}}


def history(**keys):
    return {"observation": {"history": keys}}


@pytest.mark.parametrize(
    "name", [GO1, G1, GO2, LSTM, XBOT, A1, "limx_tron1_pf", "mjlab_anymal_c", "mjlab_g1_spinkick", "unitree_rl_lab_g1"]
)
def test_every_bundle_agrees_with_its_golden_trace(verify, name):
    assert verify(name) == ""


BLIND = ["angular_velocity", "gravity", "joint_position", "joint_velocity", "last_action", "command"]


@pytest.mark.parametrize(
    ("name", "keys", "message"),
    [
        (GO2, history(layout="per_term"), "history: the trace fits `layout: per_frame`"),
        (GO2, history(order="oldest_first"), "history: the trace fits `order: newest_first`"),
        (GO2, history(fill="first"), "history: the trace fits `fill: zeros`"),
        (XBOT, history(order="newest_first"), "history: the trace fits `order: oldest_first`"),
        (
            "mjlab_anymal_c",
            {"observation": {"terms": ["linear_velocity", "gravity", "angular_velocity", *BLIND[2:]]}},
            "gravity differs in the order of the terms: the trace has it from index 6, and the contract from 3",
        ),
        (G1, terms(clock={"interleaved": True}), "clock differs in order"),
        (G1, terms(clock={"phases": [0.03, 0.53]}), "clock differs in delay: the trace is 1 control step behind"),
        (G1, terms(clock={"period": 0.8}), "clock differs in value, from row 1"),
        (GO1, terms(joint_velocity={"scale": 0.05}), "joint_velocity differs in scale: the trace has 20 times ours"),
        (GO1, terms(joint_velocity={"clip": 1}), "joint_velocity differs in clip: only the contract"),
        (GO1, terms(gravity={"scale": -1}), "gravity differs in sign"),
        (GO1, terms(joint_position={"relative": False}), "joint_position differs in offset"),
        (
            GO1,
            terms(angular_velocity={"frame": "world"}),
            "angular_velocity differs in frame: the trace has it in the body's",
        ),
        (
            GO1,
            terms(linear_velocity={"frame": "world"}),
            "linear_velocity differs in frame: the trace has it in the body's",
        ),
        (G1, terms(gravity={"body": "torso_link"}), "gravity differs in frame: the trace has it for `body: base`"),
        (GO1, terms(linear_velocity={"body": "base"}), "frame: the trace has it for `body: imu`"),
        (XBOT, terms(angular_velocity={"scale": 1.2}), "angular_velocity differs"),
        (XBOT, terms(angular_velocity={"frame": "world"}), "angular_velocity differs"),
        ("limx_tron1_pf", terms(gravity={"scale": [-1, 1, 1]}), "gravity differs"),
        (
            GO2,
            {"action": {"scale": 0.25}},
            "target, less its offset, differs in scale: the trace has 0.5 times ours at FL_hip",
        ),
        (GO2, {"action": {"filter": 0.8}}, "The joint target, less its offset, differs"),
        (GO1, {"default_pose": {"FL_thigh_joint": 0.92}}, "offset: the trace has ours +0.02 at FL_thigh_joint"),
        (GO1, {"control_hz": 25}, "The trace runs at 50 Hz, and the contract at 25 Hz"),
        (LSTM, {"recurrent": {"h_in": "c_out", "c_in": "h_out"}}, "the recurrent state is miswired"),
    ],
)
def test_a_fault_in_the_contract_is_named(verify, name, keys, message):
    assert message in verify(name, keys)


@pytest.mark.parametrize(
    ("name", "reorder"),
    [
        (A1, lambda joints: joints[3:6] + joints[:3] + joints[9:] + joints[6:9]),
        (GO1, lambda joints: joints[::3] + joints[1::3] + joints[2::3]),
        (G1, lambda joints: [joints[i] for i in np.argsort([*range(1, 29), 0])]),
    ],
    ids=["legs swapped", "breadth first", "a map applied backwards"],
)
def test_a_wrong_joint_order_is_named(verify, bundle, name, reorder):
    joints = list(bundle(name).contract.joints)
    wrong = reorder(joints)
    ours, theirs = next(pair for pair in zip(wrong, joints, strict=True) if pair[0] != pair[1])
    expected = f"joint_position differs in order: the trace has {theirs} where the contract has {ours}"
    assert expected in verify(name, {"joints": wrong})


def rotate_the_gyro_twice(trace):
    trace["obs"][:, 3:6] = frames.rotate_inverse(trace["qpos"][:, 3:7], trace["obs"][:, 3:6])


def misread_the_quaternion(trace):
    trace["obs"][:, 6:9] = frames.rotate_inverse(np.roll(trace["qpos"][:, 3:7], 1, axis=1), -frames.UP)


def delay_the_joint_speeds(trace):
    trace["obs"][2:, 21:33] = trace["obs"][:-2, 21:33].copy()


def repeat(trace):
    trace.update({key: np.concatenate([value] * 2) for key, value in trace.items() if key != "joint_names"})


def keep_the_last_action_over_a_reset(trace):
    repeat(trace)
    trace["obs"][100, 33:45] = trace["action"][99]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (
            rotate_the_gyro_twice,
            "angular_velocity differs in frame: the trace has it rotated into the base's frame twice",
        ),
        (misread_the_quaternion, "gravity differs in frame: the trace has it from a quaternion in another order"),
        (delay_the_joint_speeds, "joint_velocity differs in delay: the trace is 2 control steps behind ours"),
        (keep_the_last_action_over_a_reset, "last_action differs at the reset in row 100"),
        (lambda trace: trace.update(obs=trace["obs"][:, :45]), "has 45 values, and the contract's 48"),
    ],
)
def test_a_fault_in_the_recording_program_is_named(verify, edit, message):
    assert message in verify(GO1, edit_trace=edit)


@pytest.mark.parametrize("name", [LSTM, GO2, "limx_tron1_pf", "mjlab_g1_spinkick"])
def test_a_second_episode_equals_the_first(verify, name):
    assert verify(name, edit_trace=repeat) == ""


def test_the_order_of_the_traces_joints_does_not_matter(verify):
    def reverse(trace):
        trace["joint_names"] = trace["joint_names"][::-1]
        for key in ("qpos", "qvel", "target"):
            trace[key][:, -12:] = trace[key][:, -12:][:, ::-1].copy()

    assert verify(GO1, edit_trace=reverse) == ""


def test_a_graph_that_lost_its_normaliser_is_named(verify, bundle, tmp_path):
    def bypass(model):
        model.graph.node[2].input[0] = "obs"

    policy = edit_graph(bundle(GO1).network.path, tmp_path / "policy.onnx", bypass)
    assert "The weights or the normaliser are not those that ran" in verify(GO1, policy=policy)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda trace: trace.pop("qvel"), "the trace lacks qvel"),
        (lambda trace: trace.update(qpos=trace["qpos"][:, 7:]), r"`qpos` has the shape \(100, 12\), not \(100, 19\)"),
        (lambda trace: trace.update(time=trace["time"][:0]), "has 0 rows"),
        (lambda trace: trace["obs"].fill(np.nan), "`obs` holds NaN"),
        (lambda trace: trace.update(obs=np.array([{}])), "not a readable trace"),
    ],
)
def test_a_bad_trace_is_refused(verify, edit, message):
    with pytest.raises(SetupError, match=message):
        verify(GO1, edit_trace=edit)


def test_without_a_trace_nothing_is_checked(bundle):
    with pytest.raises(NotApplicable, match=r"verify: {trace: FILE}"):
        trace_parity(bundle(GO1))
