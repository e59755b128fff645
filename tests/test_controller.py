"""The controller and the network, on graphs whose answers are known."""

import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from graphs import LEGS, go2_contract, save_graph, save_linear, save_yaml

from harness.controller import load_network
from harness.errors import SetupError
from harness.robot.kinematics import standing
from harness.rollout import load_subject, simulate
from harness.scenario import Box, Scenario, Stand, Terrain


@pytest.fixture
def build(corpus, tmp_path):
    def subject(policy, *terms, **keys):
        if isinstance(policy, int):
            policy = save_linear(tmp_path / "policy.onnx", policy, len(keys.get("joints", LEGS)))
        contract = save_yaml(tmp_path / "policy.yaml", go2_contract(terms or ["joint_position"], **keys))
        return load_subject(policy, contract, corpus / "rl_sar_go2_himloco/model/scene.xml")

    return subject


def at_rest(subject, trials=1):
    return standing(subject.robot, np.tile(subject.wiring.default_pose, (trials, 1)))


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        (("per_term", "oldest_first", "first"), [1, 1, 2, 10, 10, 20]),
        (("per_term", "newest_first", "zeros"), [2, 1, 0, 20, 10, 0]),
        (("per_frame", "oldest_first", "zeros"), [0, 0, 1, 10, 2, 20]),
        (("per_frame", "newest_first", "first"), [2, 20, 1, 10, 1, 10]),
        (("per_frame", "newest_first", "zeros", 2), [2, 20, 0, 0, 0, 0]),
    ],
)
def test_history_layouts(build, history, expected):
    history = dict(zip(("layout", "order", "fill", "stride"), history, strict=False), length=3)
    subject = build(18, observation={"terms": ["command", {"term": "command", "scale": 10}], "history": history})
    controller = subject.controller([Terrain()])
    for _ in range(2):  # the second episode must equal the first
        seen = [controller.step(at_rest(subject), np.array([[vx, 0, 0]])).observation for vx in (1, 2)]
        assert seen[-1][0, ::3].tolist() == expected
        controller.reset(np.array([0]))


def test_a_term_can_have_its_own_history_length(build):
    history = {"length": 2, "layout": "per_term", "order": "oldest_first", "fill": "zeros"}
    subject = build(9, observation={"terms": [{"term": "command", "history": 1}, "gravity"], "history": history})
    observation = subject.controller([Terrain()]).observe(at_rest(subject), np.array([[1.0, 2, 3]]))
    assert observation.tolist() == [[1, 2, 3, 0, 0, 0, 0, 0, -1]]


def test_an_action_is_clipped_filtered_scaled_and_clipped_again(build):
    action = {"scale": 0.5, "offset": 0, "clip": {"FL_*": [-1, 2]}, "filter": 0.5, "target_clip": {"RR_*": 0.9}}
    controller = build(12, action=action).controller([Terrain()])
    first, second = (controller.decode(np.full((1, 12), 4.0))[0, ::3] for _ in range(2))
    assert first.tolist() == [0.5, 1, 1, 0.9]
    assert second.tolist() == [0.75, 1.5, 1.5, 0.9]


def test_joints_that_the_policy_does_not_drive_are_held(build):
    with pytest.raises(SetupError, match=r"also has motors at RR_calf_joint.*held_joints"):
        build(11, joints=LEGS[:11])
    subject = build(11, joints=LEGS[:11], held_joints={"RR_calf*": {"position": -2, "kp": 80, "kd": 1}})
    (trace,) = simulate(subject, "mujoco", [Scenario(Stand(), seconds=0.5).trial(0)])
    assert (trace.target[:, 11] == -2).all()
    assert trace.joint_pos[-1, 11] == pytest.approx(-2, abs=0.1)


@pytest.mark.parametrize("engine", ["mujoco", "pybullet"])
def test_a_motor_stops_driving_its_joint_at_the_no_load_speed(build, engine):
    def peak_speed(**keys):
        subject = build(12, action={"scale": 0, "offset": {"*": 0, "*thigh*": 0.8, "*calf*": -0.9}}, kp=100, **keys)
        (trace,) = simulate(subject, engine, [Scenario(Stand(), seconds=0.2).trial(0)])
        return trace.joint_vel[:, 2::3].max()

    assert peak_speed() > 4
    assert 1 < peak_speed(torque_speed={"knee": 1, "no_load": 2}) < 2.2  # the other joints can push it a little past


def test_terms_go_to_the_inputs_that_they_name(build, tmp_path):
    nodes = [("MatMul", ["wish", "spread"], "wanted"), ("Add", ["angles", "wanted"], "actions")]
    inputs = {"wish": [1, 3], "angles": [1, 12]}
    policy = save_graph(tmp_path / "two.onnx", inputs, ["actions"], nodes, {"spread": np.ones((3, 12))})
    with pytest.raises(SetupError, match="cannot tell what goes to the inputs wish, angles"):
        build(policy, "joint_position", "command")
    subject = build(policy, "joint_position", {"term": "command", "input": "wish"})
    action = subject.controller([Terrain()] * 2).step(at_rest(subject, 2), np.array([[1.0, 2, 3], [1, 0, 0]])).action
    assert action.tolist() == [[6] * 12, [1] * 12]


def test_each_trial_has_its_own_recurrent_state(build, tmp_path):
    nodes = [("Add", ["memory", "one"], "later"), ("Add", ["obs", "memory"], "actions")]
    policy = save_graph(tmp_path / "count.onnx", {"obs": [12], "memory": [1]}, ["later", "actions"], nodes, {"one": 1})
    subject = build(policy, recurrent={"memory": "later"}, initial_state={"memory": [5]})
    controller, state, command = subject.controller([Terrain()] * 2), at_rest(subject, 2), np.zeros((2, 3))
    controller.step(state, command)
    controller.reset(np.array([1]))
    assert controller.step(state, command).action[:, 0].tolist() == [6, 5]


def test_a_nan_action_is_marked_and_never_becomes_a_target(build, tmp_path):
    subject = build(save_graph(tmp_path / "nan.onnx", {"obs": [1, 12]}, ["actions"], [("Sqrt", ["obs"], "actions")]))
    state = at_rest(subject, 2)
    state.joint_pos[1] -= 0.1
    decision = subject.controller([Terrain()] * 2).step(state, np.zeros((2, 3)))
    assert decision.valid.tolist() == [True, False]
    assert np.isfinite(decision.target).all()


def test_a_graph_that_mixes_its_rows_is_run_for_each_trial(tmp_path):
    nodes = [("ReduceMean", ["obs"], "mean"), ("Sub", ["obs", "mean"], "actions")]
    network = load_network(save_graph(tmp_path / "mix.onnx", {"obs": [1, 2]}, ["actions"], nodes))
    assert not network.batches(2)
    assert network({"obs": np.array([[0, 2], [10, 14]])})["actions"].tolist() == [[-1, 1], [-2, 2]]
    assert load_network(save_linear(tmp_path / "linear.onnx", 12)).batches(2)


def test_external_data_travels_with_the_network(tmp_path):
    whole = load_network(save_linear(tmp_path / "whole.onnx", 100))
    split = load_network(save_linear(tmp_path / "split.onnx", 100, save_as_external_data=True, location="split.data"))
    (tmp_path / "split.data").unlink()
    feeds = whole.random_feeds(2)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(split))(feeds)["actions"], whole(feeds)["actions"])
    with pytest.raises(SetupError, match=r"split\.data"):
        load_network(tmp_path / "split.onnx")


@pytest.mark.parametrize(("order", "raised"), [("x_first", [2, 5]), ("y_first", [4, 5])])
def test_the_height_scan_turns_with_the_robot(build, order, raised):
    subject = build(6, {"term": "height_scan", "size": [2, 1], "resolution": 1, "order": order, "offset": 0.1})
    state = standing(subject.robot, np.tile(subject.wiring.default_pose, (2, 1)), np.pi / 2)
    ahead = Terrain([Box((0, 1, 0), (4, 0.5, 0.4))])
    scan = subject.controller([ahead, Terrain()]).observe(state, np.zeros((2, 3)))
    expected = np.full((2, 6), subject.standing_height - 0.1)
    expected[0, raised] -= 0.2
    np.testing.assert_allclose(scan, expected, atol=1e-6)


def test_a_spinning_base_moves_its_centre_of_mass(build):
    subject = build(6, "linear_velocity", {"term": "linear_velocity", "at_com": True})
    state = standing(subject.robot, subject.wiring.default_pose[None], 1.0)
    state.base_ang_vel_b[:] = 0, 0, 2
    x, y, _ = subject.robot.links[0].com
    (observation,) = subject.controller([Terrain()]).observe(state, np.zeros((1, 3)))
    assert x > 0.01
    assert observation == pytest.approx([0, 0, 0, -2 * y, 2 * x, 0], abs=1e-6)


OWN_TERM = """
def height(inputs, less: float = 0.0):
    return inputs.state.base_pos_w[:, 2:] - less

def flat(inputs):
    return inputs.time
"""


def test_a_users_own_term_works_in_a_worker(build, tmp_path):
    (tmp_path / "mine.py").write_text(OWN_TERM)
    subject = build(1, {"term": "mine.py:height", "less": 0.1})
    assert subject.controller([Terrain()]).observe(at_rest(subject), np.zeros((1, 3))) == pytest.approx(
        subject.standing_height - 0.1
    )
    trials = Scenario(Stand(), seconds=0.1).trials(1)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        (trace,) = pool.submit(simulate, subject, "mujoco", trials).result()
    np.testing.assert_array_equal(trace.action, simulate(subject, "mujoco", trials)[0].action)
    digest = subject.contract.digest
    (tmp_path / "mine.py").write_text(OWN_TERM.replace("- less", "+ less"))
    assert subject.contract.digest != digest


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("mine.py:hieght", "Did you mean 'height'"),
        ("mine.py:flat", r"shaped \(trials, width\)"),
        ("absent.py:height", "does not exist"),
        ("gravty", "unknown observation term 'gravty'. Did you mean 'gravity'"),
        ("clock", "`period` is missing"),
        ({"term": "gravity", "bdy": "imu"}, "Did you mean 'body'"),
        ({"term": "gravity", "scale": [1, 2]}, "2 scales for 3 values"),
        ({"term": "command", "size": 4}, r"commands: \{extra: \[VALUE\]\}"),
        ({"term": "gravity", "input": "other"}, "unknown input 'other'"),
        ("anchor_orientation", "needs a clip"),
        ("gravity", "takes 1 values.* has 3: gravity 3"),
    ],
)
def test_a_bad_term_is_refused_by_name(build, tmp_path, term, message):
    (tmp_path / "mine.py").write_text(OWN_TERM)
    with pytest.raises(SetupError, match=message):
        build(1, term)


def test_the_number_of_actions_must_match_the_joints(build, tmp_path):
    with pytest.raises(SetupError, match=r"gives 10 actions.* 12 joints"):
        build(save_linear(tmp_path / "short.onnx", 12, 10))


def test_a_graph_that_samples_is_refused(tmp_path):
    nodes = [("RandomNormalLike", ["obs"], "actions")]
    with pytest.raises(SetupError, match=r"sample at random \(RandomNormalLike\)"):
        load_network(save_graph(tmp_path / "random.onnx", {"obs": [1, 2]}, ["actions"], nodes))


@pytest.mark.parametrize(
    ("cut", "message"),
    [
        (lambda content: content[: len(content) // 2], "not a whole ONNX model"),
        (lambda content: b"", "not a whole ONNX model"),
        (lambda content: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
)
def test_a_broken_policy_is_refused(tmp_path, cut, message):
    path = save_linear(tmp_path / "policy.onnx", 12)
    path.write_bytes(cut(path.read_bytes()))
    with pytest.raises(SetupError, match=message):
        load_network(path)
