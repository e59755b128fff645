"""Recordings against simulation: the gap, the recomputed actions, the fit and its overlay."""

import json
from collections import deque
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml

from harness.analysis.identification import fit_robot
from harness.analysis.transfer import Experiment, action_parity, policy_gap, replay_gap
from harness.analysis.transfer.commands import command_scenarios
from harness.cli import main
from harness.errors import NotApplicable, SetupError
from harness.recording import load_recording
from harness.resources import DEMO_POLICY, ROOT
from harness.robot import RobotSpec, load_robot
from harness.robot.loading import restate
from harness.rollout import load_subject, simulate
from harness.scenario import Command, Scenario, Terrain, Walk

PENDULUM = ROOT / "fixtures" / "recordings" / "pendulum.yaml"
TRUTH = {"delay": 0.013, "armature": 0.16, "joint_friction": 0.6, "joint_damping": 0.7, "motor_strength": 0.85}
UNITS = {"joint_pos": "rad", "joint_vel": "rad/s", "torque": "Nm", "target": "rad", "command": "SI"}
UNITS |= {"base_quat_w": "wxyz", "base_ang_vel_b": "rad/s", "base_pos_w": "m"}


def write_log(path, channels, **keys):
    np.savez(path.with_suffix(".npz"), **channels)
    sources = {name: {"columns": f"{name}[{{i}}]", "unit": UNITS.get(name)} for name in channels}
    for name in channels.keys() & {"action", "observation"}:
        sources[name]["count"] = channels[name].shape[1]
    sources.get("foot_contact", {})["above"] = 0.5
    path.write_text(yaml.safe_dump({"file": f"{path.stem}.npz"} | sources | keys))
    return path


def swing(path, wave, seconds=16):
    """The pendulum with the true values, integrated here without any engine, and logged with noise at 200 Hz."""
    step, kp, kd, q, speed, torque, rows = 5e-4, 60.0, 1.0, 0.0, 0.0, 0.0, []
    sent = deque([0.0] * round(TRUTH["delay"] / step))
    for index in range(round(seconds / step)):
        sent.append(wave(index // 40 * 0.02))
        rows += [(q, speed, torque, sent[-1])] * (index % 10 == 0)
        torque = kp * (sent.popleft() - q) - kd * speed
        drag = TRUTH["joint_damping"] * speed + TRUTH["joint_friction"] * np.tanh(speed / 0.01)
        speed += step * (TRUTH["motor_strength"] * torque - drag - 9.81 * np.sin(q)) / (0.51 + TRUTH["armature"])
        q += step * speed
    noisy = np.array(rows) + np.random.default_rng(0).normal(size=(len(rows), 4)) * (0.001, 0.02, 0.1, 0)
    channels = dict(zip(UNITS, noisy.T[..., None], strict=False))
    return write_log(path, channels, base="fixed", joints=["hinge"], time={"rate": 200}, kp=kp, kd=kd)


@pytest.fixture(scope="module")
def stand(tmp_path_factory):
    def wave(time):
        return 0.3 * np.sin(1.1 * time) + 0.06 * np.sin(7 * time) + 0.15 * np.sin(17 * time) + 0.1 * np.sin(31 * time)

    return swing(tmp_path_factory.mktemp("stand") / "stand.yaml", wave)


def figures(gap):
    return {name: figure.value for name, figure in gap.figures.items()}


def test_the_fit_recovers_the_truth_and_its_overlay_closes_the_gap_in_every_engine(stand, tmp_path, capsys):
    overlay = tmp_path / "measured.yaml"
    assert main(["log", "fit", str(stand), f"--robot={PENDULUM}", f"--out={overlay}", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert {each["key"]: each["value"] for each in result["estimates"]} == pytest.approx(TRUTH, rel=0.1)
    assert {each["key"] for each in result["estimates"] if each["is_determined"]} >= {"delay", "motor_strength"}
    assert result["error_after"] < 0.002 < 0.02 < result["error_before"]

    page = tmp_path / "gap.html"
    assert main(["log", "compare", str(stand), f"--robot={overlay}", "--seconds=2", f"--report={page}", "--json"]) == 0
    gaps = json.loads(capsys.readouterr().out)["gaps"]
    assert [gap["engine"] for gap in gaps] == ["mujoco", "pybullet"]
    for gap in gaps:
        assert gap["figures"]["position_error"]["value"] < 0.004
        assert gap["figures"]["torque_gap"]["value"] < 0.1
        assert gap["figures"]["estimated_delay"]["value"] == pytest.approx(13, abs=1.5)
        assert gap["first_divergence"] is None
    assert all(title in page.read_text() for title in ("Phase portrait", "Spectrum", "Torque"))


def test_a_wrong_model_diverges_but_the_torques_still_give_the_delay(stand):
    robot = restate(load_robot(PENDULUM), RobotSpec(motor_strength=0.3))
    gap = replay_gap(Experiment("stand", load_recording(stand), robot), "mujoco", seconds=4)
    assert "hinge is 0.1 rad off" in gap.first_divergence
    assert figures(gap)["delay_by_torque"] == pytest.approx(13, abs=2.5)


def test_the_fit_says_what_one_slow_sine_cannot_tell_apart(tmp_path):
    trace = load_recording(swing(tmp_path / "slow.yaml", lambda time: 0.3 - 0.3 * np.cos(1.5 * time), seconds=8))
    fit = fit_robot(Experiment("slow", trace, load_robot(PENDULUM)))
    assert not any(each.is_determined for each in fit.estimates if each.key in ("delay", "joint_damping"))
    assert "delay and joint_friction" in fit.confounded


def test_gaps_and_changes_of_gain_are_never_replayed(stand):
    trace, robot = load_recording(stand), restate(load_robot(PENDULUM), RobotSpec(**TRUTH))
    gap, kp = (np.arange(len(trace)) // 100 == 7), np.where(trace.time[:, None] < 9, 60.0, 0.0)
    spoilt = {"gap": gap, "kp": kp, "joint_pos": trace.joint_pos + (gap | (trace.time >= 9))[:, None]}
    found = replay_gap(Experiment("stand", replace(trace, channels=trace.channels | spoilt), robot), "mujoco")
    assert (found.seconds, figures(found)["position_error"] < 0.003) == (pytest.approx(6), True)


@pytest.fixture(scope="module")
def walker():
    return load_subject(DEMO_POLICY)


@pytest.fixture(scope="module")
def walk(walker):
    """The walker's own trial, as a deploy program would log it."""
    scenario = Scenario(Walk(0.5), seconds=3, events=[Command(1.5, 0.3, 0.1, 0.5)])
    [trace] = simulate(walker, "mujoco", [scenario.trial(0)])
    channels = {name: trace.channels[name] for name in (*UNITS, "action")} | {"foot_contact": trace.foot_contact[:, 0]}
    return channels | {"torque": np.roll(trace.torque, 1, axis=0)}


@pytest.fixture
def logged(walker, tmp_path):
    def experiment(channels, rate=1 / walker.contract.control_dt):
        robot = walker.robot
        keys = {"base": "free", "joints": robot.joint_names, "feet": robot.foot_names, "time": {"rate": rate}}
        return Experiment("walk", load_recording(write_log(tmp_path / "walk.yaml", channels, **keys)), robot, walker)

    return experiment


def without(channels, *names):
    return {name: values for name, values in channels.items() if name not in names}


@pytest.mark.parametrize("lacking", [(), ("base_pos_w", "joint_vel")], ids=["tracked", "from the feet"])
def test_a_walk_is_replayed_in_short_runs(logged, walk, lacking):
    experiment = logged(without(walk, *lacking))
    same = figures(replay_gap(experiment, "mujoco"))
    weak = replace(experiment, robot=restate(experiment.robot, RobotSpec(motor_strength=0.4)))
    assert same["position_error"] < 0.012 < 0.025 < figures(replay_gap(weak, "mujoco"))["position_error"]
    assert (same["contact_gap"] < 0.1, "path_deviation" in same) == (True, not lacking)


def test_the_policy_retraces_its_own_walk_and_not_another(logged, walk, walker):
    same = policy_gap(logged(walk), walker, "mujoco")
    assert max(figures(same)[name] for name in ("path_deviation", "position_error", "contact_gap")) < 1e-3
    other = policy_gap(logged(walk | {"command": -walk["command"]}), walker, "mujoco")
    assert "the paths are 0.25 m apart" in other.first_divergence


def test_a_long_recordings_commands_are_all_kept(logged, walk):
    trace = logged(walk, rate=len(walk["command"]) / 75).trace
    cases = command_scenarios("walk", trace)
    assert list(cases) == ["walk 0-25 s", "walk 25-50 s", "walk 50-75 s"]
    assert [(case.task, case.events) for case in cases.values()] == [
        (Walk(0.5), ()),
        (Walk(0.5), (Command(12.5, 0.3, 0.1, 0.5),)),
        (Walk(0.3, 0.1, 0.5), ()),
    ]


def deployed(experiment, walker, mistake):
    """What a deploy program that misreads the state would have logged."""
    rows, controller = np.arange(len(experiment.trace)), walker.controller([Terrain()])
    state = experiment.state(rows)
    mistake(state)
    decisions = [controller.step(state[[row]], experiment.trace.command[[row]]) for row in rows]
    return {name: np.vstack([getattr(d, name) for d in decisions]) for name in ("observation", "action", "target")}


def test_recomputed_actions_agree_even_from_targets_logged_faster_than_the_policy(logged, walk, walker):
    held = {name: np.repeat(values, 5, axis=0) for name, values in without(walk, "action").items()}
    [parity] = action_parity(logged(held, rate=5 / walker.contract.control_dt), walker)
    assert (parity.passed, "by 0.0%" in parity.detail) == (True, True)


def test_a_deploy_program_that_builds_another_observation_is_exposed(logged, walk, walker):
    wrong = deployed(logged(walk), walker, lambda state: np.negative(state.base_ang_vel_b, state.base_ang_vel_b))
    [parity] = action_parity(logged(walk | without(wrong, "observation")), walker)
    assert (parity.passed, "With angular_velocity times -1" in parity.detail) == (False, True)
    observation, action = action_parity(logged(walk | wrong), walker)
    assert (observation.passed, action.passed) == (False, True)
    assert observation.detail.startswith("angular_velocity differs in sign")


def test_what_a_recording_cannot_serve_is_refused(logged, walk, walker, stand):
    with pytest.raises(NotApplicable, match="needs base_ang_vel_b"):
        replay_gap(logged(without(walk, "base_ang_vel_b")), "mujoco")
    with pytest.raises(NotApplicable, match="needs command"):
        action_parity(logged(without(walk, "command")), walker)
    with pytest.raises(SetupError, match="has no kp"):
        replay_gap(replace(logged(walk), subject=None), "mujoco")
    with pytest.raises(SetupError, match="has a free base"):
        fit_robot(logged(walk))
    with pytest.raises(SetupError, match="unknown joint 'hinge'"):
        Experiment("stand", load_recording(stand), walker.robot)


@pytest.mark.parametrize("engine", ["mujoco", "pybullet"])
def test_a_robots_delay_and_strength_act_in_a_trial(walker, engine):
    measured = replace(walker, robot=restate(walker.robot, RobotSpec(delay=0.01, motor_strength=0.8)))
    varied = Scenario(Walk(0.3), seconds=0.2, action_delay=0.01, kp_scale=0.8, kd_scale=0.8)
    [ours], [theirs] = (
        simulate(subject, engine, [scenario.trial(0)])
        for subject, scenario in ((measured, Scenario(Walk(0.3), seconds=0.2)), (walker, varied))
    )
    np.testing.assert_allclose(ours.joint_pos, theirs.joint_pos, atol=1e-6)


def test_the_real_recording_whose_clock_is_off_is_flagged(corpus):
    folder = Path(ROOT, "benchmarks", "recordings")
    [warning] = load_recording(folder / "go2_steps.yaml").info.log.warnings
    assert warning.startswith("The timestamps disagree with the velocities: rows are 5 ms apart")
    assert not load_recording(folder / "go2_chirp.yaml").info.log.warnings
