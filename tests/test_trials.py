"""Trials through the control loop: repeatable, and changed by everything that should change them."""

import os
import time
from dataclasses import replace

import numpy as np
import pytest
from optional import imported
from toys import write_policy, write_toppler

from harness import Pool, load_subject, run_trials
from harness.errors import SimulationError
from harness.execution.batching import plan_batches
from harness.execution.executor import Result
from harness.metrics import foot_slip, mean_vx
from harness.rollout import simulate
from harness.rollout.actuation import TargetLink
from harness.scenario import Box, Command, Push, Scenario, Stand, Terrain, Uniform, Variations, Walk
from harness.trace import Ending, read_trace, write_trace

ENGINES = ("mujoco", "pybullet")
BUNDLES = ("unitree_rl_gym_g1", "humanoid_gym_xbot", "unitree_rl_lab_g1", "playground_go1", "playground_g1")
CHANGES = {
    "friction": 0.1,
    "restitution": 0.8,
    "mass_scale": 1.1,
    "base_mass_scale": 1.1,
    "payload": 1.0,
    "com_x": 0.02,
    "com_y": 0.02,
    "com_z": 0.02,
    "armature_scale": 2.0,
    "kp_scale": 1.2,
    "kd_scale": 1.2,
    "action_delay": 0.005,
    "observation_delay": 0.005,
    "jitter": 0.02,
    "dropped_frames": 0.5,
    "sensor_noise": 1.0,
    "sensor_bias": 1.0,
    "heading": 1.0,
    "joint_noise": 0.1,
}


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return load_subject(write_policy(tmp_path_factory.mktemp("toy") / "toy.onnx"))


def same_bits(a, b):
    return a.info == b.info and all(np.array_equal(a.channels[name], b.channels[name]) for name in a.channels)


@pytest.mark.parametrize("engine", ENGINES)
def test_every_variation_changes_the_trace(table, engine):
    assert CHANGES.keys() == vars(Variations()).keys()
    plain = Scenario(Walk(0.5), seconds=0.6, events=[Push(0.1, (1.5, 1.0))]).trial(1)
    changed = {name: replace(plain, variations=Variations(**{name: value})) for name, value in CHANGES.items()}
    changed["terrain"] = replace(plain, terrain=Terrain([Box((0.3, 0, 0), (0.1, 1, 0.1))]))
    changed["command"] = replace(plain, events=(*plain.events, Command(0.3, vx=-1)))
    changed["no push"] = replace(plain, events=())
    changed["half step"] = replace(plain, step_divisor=2)
    nominal, *others = simulate(table, engine, [plain, *changed.values()])
    unchanged = {
        name
        for name, trace in zip(changed, others, strict=True)
        if np.array_equal(trace.poses.qpos, nominal.poses.qpos)
    }
    assert unchanged == ({"restitution"} if engine == "mujoco" else set())  # which MuJoCo declares


@pytest.mark.parametrize("engine", ENGINES)
def test_a_trace_is_the_same_alone_in_a_batch_and_on_workers(bundle, engine):
    subject = bundle("unitree_rl_gym_g1")
    varied = Scenario(Walk(0.5), seconds=0.5, friction=Uniform(0.5, 1), sensor_noise=1, action_delay=Uniform(0, 0.02))
    pushed = Scenario(Stand(), seconds=0.3, events=[Push(0.1, (0, 0.3))], observation_delay=0.03)
    trials = [Scenario(Walk(0.3), seconds=0.4).trial(0), *varied.trials(3), pushed.trial(1)]
    alone = [simulate(subject, engine, [trial])[0] for trial in trials]
    assert all(map(same_bits, alone, simulate(subject, engine, trials[::-1])[::-1], strict=True))
    for workers in 1, 2:
        with Pool(workers) as pool:
            assert all(map(same_bits, alone, run_trials(subject, trials, engine, pool), strict=True))


def test_a_worker_is_kept_after_a_large_batch():
    imported("psutil")  # with which loky watches its workers' memory

    class Large:
        def run(self):
            os.kept = np.ones(50_000_000)
            time.sleep(1.05)  # between two of its looks
            return os.getpid()

    with Pool(1) as pool:
        for result in (results := [Result(), Result()]):
            pool.submit(Large(), result)
        assert results[0].result(60) == results[1].result(60)


def test_a_trace_survives_its_file(table, tmp_path):
    (trace,) = simulate(table, "mujoco", [Scenario(Stand(), seconds=0.2, friction=Uniform(0.5, 1)).trial(1)])
    write_trace(trace, tmp_path / "trace.npz")
    assert same_bits(read_trace(tmp_path / "trace.npz"), trace)


@pytest.mark.parametrize("engine", ENGINES)
def test_peaks_inside_a_control_step_reach_the_trace(table, engine):
    (trace,) = simulate(table, engine, [Scenario(Walk(3), seconds=0.2).trial(0)])
    assert (trace.torque_peak[0] > 1.1 * np.abs(trace.torque[0])).any()
    assert (trace.contact_force_peak[:, 1:] > 1.5 * np.linalg.norm(trace.foot_force_w, axis=-1)).any()


def test_a_push_is_in_the_robots_own_frame(table):
    scenario = Scenario(Stand(), seconds=0.2, heading=np.pi / 2, events=[Push(0.1, (0.5, 0))], friction=0.01)
    (trace,) = simulate(table, "mujoco", [scenario.trial(0)])
    assert trace.base_lin_vel_b[5, :2] == pytest.approx([0.5, 0], abs=0.02)
    assert trace.base_pos_w[-1, 1] > 0.03


def test_targets_arrive_after_their_delay():
    link = TargetLink([Scenario(Stand(), action_delay=0.025).trial(0)], np.array([-1.0]), rows=3, substeps=4, dt=0.005)
    in_force = [link.send(row, np.array([[row]])).ravel().tolist() for row in range(3)]
    assert in_force == [[-1, -1, -1, -1], [-1, 0, 0, 0], [0, 1, 1, 1]]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_fall_and_a_nan_end_their_trials_with_the_reason(tmp_path, engine):
    trial = Scenario(Stand(), seconds=3).trial(0)
    (fallen,) = run_trials(load_subject(write_toppler(tmp_path / "a.onnx")), [trial], engine)
    (invalid,) = run_trials(load_subject(write_policy(tmp_path / "b.onnx", bias=np.nan)), [trial], engine)
    assert (fallen.info.ending, fallen.end_time < 1) == (Ending.FELL, True)
    assert (invalid.info.ending, len(invalid)) == (Ending.INVALID_ACTION, 1)


@pytest.mark.parametrize("engine", ENGINES)
def test_divergence_is_an_error_and_leaves_no_log_file(tmp_path, monkeypatch, engine):
    monkeypatch.chdir(tmp_path)
    policy = write_policy(tmp_path / "toy.onnx")
    with policy.with_suffix(".yaml").open("a") as contract:
        contract.write("torque_limit: 1.0e+30\n")
    with pytest.raises(SimulationError, match=f"trial 0 in {engine}: the simulation diverged"):
        run_trials(load_subject(policy), [Scenario(Stand(), seconds=1, kd_scale=1e9).trial(1)], engine)
    assert not list(tmp_path.glob("*.TXT"))


def test_batches_cover_every_trial_once_and_bound_memory(table):
    short, long = Scenario(Stand(), seconds=5).trials(100), Scenario(Stand(), seconds=600).trials(4)
    wanted = [(engine, trial) for trial in short + long for engine in ENGINES]
    batches = plan_batches(table, wanted, workers=2)
    assert sorted(index for batch in batches for index in batch) == list(range(len(wanted)))
    assert all(len({wanted[index][0] for index in batch}) == 1 for batch in batches)
    assert all(len(batch) == 1 for batch in batches if any(wanted[index][1] in long for index in batch))


@pytest.mark.parametrize("name", BUNDLES)
def test_pybullet_walks_as_mujoco_does_and_ice_is_worse_in_both(bundle, name):
    trials = [Scenario(Walk(0.5), seconds=4).trial(0), Scenario(Walk(0.5), seconds=2, friction=0.05).trial(0)]
    speeds = []
    for engine in ENGINES:
        dry, icy = simulate(bundle(name), engine, trials)
        assert not dry.ended_early
        early = dry.window(0, 2)
        skates = foot_slip(icy) > 3 * foot_slip(early) and icy.base_pos_w[-1, 0] < 0.95 * early.base_pos_w[-1, 0]
        assert icy.ended_early or skates
        speeds.append(mean_vx(dry))
    assert speeds[1] == pytest.approx(speeds[0], rel=0.15)
