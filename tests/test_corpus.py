"""Ten public policies against what their own deploy programs do."""

import json

import numpy as np
import pytest

from harness.contract import dump
from harness.controller import TERMS
from harness.robot import State
from harness.rollout import load_subject, simulate
from harness.scenario import Box, Scenario, Stand, Terrain, Walk

WALKERS = [
    "humanoid_gym_xbot",
    "legged_gym_a1_heightscan",
    "limx_tron1_pf",
    "mjlab_anymal_c",
    "playground_g1",
    "playground_go1",
    "rl_sar_go2_himloco",
    "unitree_rl_gym_g1",
    "unitree_rl_lab_g1",
]
BUNDLES = [*WALKERS, "mjlab_g1_spinkick"]
READ_LATE = {"humanoid_gym_xbot", "limx_tron1_pf"}  # upstream reads their IMU one physics step late


@pytest.mark.parametrize("name", BUNDLES)
def test_golden_states_give_golden_observations_actions_and_targets(name, bundle, corpus):
    subject, golden = bundle(name), dict(np.load(corpus / name / "golden.npz"))
    assert list(golden["joint_names"]) == subject.robot.joint_names
    controller = subject.controller([Terrain()])
    tolerance = np.full(golden["obs"].shape[1], 1e-4)
    for index, term in enumerate(subject.contract.observation.terms):
        if name in READ_LATE and term.term in ("angular_velocity", "gravity", "euler_angles"):
            tolerance[controller.observer.columns(index)] = 0.3 if term.term == "angular_velocity" else 0.02
        if term.term == "encoder_output":  # it inherits the lag; the test of verify checks it on golden inputs
            tolerance[controller.observer.columns(index)] = 0.1
    if subject.contract.action.clip_to_joint_range:  # upstream's actuators clamp what was recorded
        golden["target"] = golden["target"].clip(*subject.wiring.target_range)
    for row in np.arange(100)[:, None]:
        observation = controller.observe(State(golden["qpos"][row], golden["qvel"][row]), golden["command"][row])
        np.testing.assert_array_less(np.abs(observation - golden["obs"][row])[0], tolerance, f"row {row}")
        np.testing.assert_allclose(controller.infer(golden["obs"][row]), golden["action"][row], atol=1e-4)
        np.testing.assert_allclose(controller.decode(golden["action"][row]), golden["target"][row], atol=1e-4)


@pytest.mark.parametrize("name", WALKERS)
def test_speeds_in_mujoco_match_the_reference(name, bundle, corpus):
    runs = json.loads((corpus / name / "reference.json").read_text())["runs"]
    trials = [Scenario(Walk(*run["command"]), seconds=10).trial(0) for run in runs]
    for run, trace in zip(runs, simulate(bundle(name), "mujoco", trials), strict=True):
        assert not trace.ended_early
        steady = trace.window(4)
        assert steady.base_lin_vel_b[:, 0].mean() == pytest.approx(run["mean_vx"], abs=0.03)
        if any(run["command"]):  # told to stand, A1 freezes after upstream's drop but shuffles when set down
            assert steady.base_lin_vel_b[:, 1].mean() == pytest.approx(run["mean_vy"], abs=0.03)
            assert steady.base_ang_vel_b[:, 2].mean() == pytest.approx(run["mean_yaw_rate"], abs=0.05)


def test_the_spin_kick_matches_the_reference_from_any_heading(bundle, corpus):
    subject = bundle("mjlab_g1_spinkick")
    (run,) = json.loads((corpus / "mjlab_g1_spinkick/reference.json").read_text())["runs"]
    assert subject.clip_seconds == pytest.approx(run["clip_frames"] * 0.02)
    assert not subject.takes_commands
    trials = [Scenario(Stand(), seconds=subject.clip_seconds, heading=heading).trial(0) for heading in (0, 2.5)]
    for trace in simulate(subject, "mujoco", trials):
        assert not trace.ended_early
        error = np.sqrt(np.mean((trace.joint_pos - trace.reference_joint_pos) ** 2))
        assert error == pytest.approx(run["clip_joint_rmse_rad"], abs=0.01)
        assert trace.anchor_error.mean() == pytest.approx(run["clip_anchor_pos_err_mean_m"], abs=0.04)
        assert trace.body_error[0].max() < 0.002 < trace.body_error.mean() < 0.1


def test_the_anchors_position_is_as_far_from_the_clip_as_upstream_measured(bundle, corpus):
    controller, golden = (
        bundle("mjlab_g1_spinkick").controller([Terrain()]),
        dict(np.load(corpus / "mjlab_g1_spinkick/golden.npz")),
    )
    for row in np.arange(100)[:, None]:
        controller.step(State(golden["qpos"][row], golden["qvel"][row]), golden["command"][row])
        distance = np.linalg.norm(TERMS["anchor_position"](controller.inputs))
        assert distance == pytest.approx(golden["anchor_pos_err"][row], abs=1e-4)


def test_the_height_scan_takes_a1_up_the_stairs(bundle):
    stairs = Terrain([Box((5.2 + 0.31 * step, 0, 0.04 + 0.08 * step), (8, 4, 0.08)) for step in range(6)])
    subject = bundle("legged_gym_a1_heightscan")
    (trace,) = simulate(subject, "mujoco", [Scenario(Walk(0.5), terrain=stairs).trial(0)])
    assert subject.takes_commands
    assert subject.clip_seconds is None
    assert not trace.ended_early
    assert trace.base_pos_w[-1, 2] == pytest.approx(0.48 + 0.33, abs=0.03)


@pytest.mark.parametrize("name", ["limx_tron1_pf", "mjlab_g1_spinkick", "legged_gym_a1_heightscan"])
def test_a_trace_does_not_depend_on_its_batch(name, bundle):
    trials = Scenario(Walk(0.4), seconds=0.5, terrain=Terrain([Box((1, 0, 0), (1, 1, 0.1))])).trials(3)
    (alone,), together = simulate(bundle(name), "mujoco", trials[1:2]), simulate(bundle(name), "mujoco", trials)
    for channel, values in alone.channels.items():
        np.testing.assert_array_equal(values, together[1].channels[channel], channel)


@pytest.mark.parametrize("name", BUNDLES)
def test_a_dumped_contract_stands_alone(name, bundle, tmp_path):
    subject = bundle(name)
    (tmp_path / "saved.yaml").write_text(dump(subject.contract))
    again = load_subject(subject.network.path, tmp_path / "saved.yaml")
    assert again.contract.digest == subject.contract.digest
    assert again.robot.digest == subject.robot.digest
