"""Whole trials in the engines that take torques, and the parts that they share."""

import os
import time
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from optional import installed

from harness.engines import JointCommand, Physics, World, scratch
from harness.engines.conformance import oracles, specimen
from harness.engines.conformance.bench import command, start
from harness.engines.hulls import TOLERANCE, hull
from harness.engines.masks import collision_masks
from harness.robot import State
from harness.robot.kinematics import at_rest
from harness.rollout import load_subject, simulate
from harness.scenario import Push, Scenario, Walk, terrains

NEW = ["physx", "gazebo"]


@pytest.fixture(scope="module")
def walker():
    return load_subject(Path(__file__).parents[1] / "policies" / "walker.onnx")


@pytest.mark.parametrize("engine", ["pybullet", *NEW])
@pytest.mark.parametrize("name", ["walker", "unitree_rl_gym_g1", "playground_g1", "playground_go1"])
def test_walks_within_15_percent_of_mujocos_speed(engine, name, request):
    installed(engine)
    subject = request.getfixturevalue(name) if name == "walker" else request.getfixturevalue("bundle")(name)
    trials = Scenario(Walk(0.5), seconds=3).trials(1)
    (reference,), (trace,) = simulate(subject, "mujoco", trials), simulate(subject, engine, trials)
    assert not trace.ended_early
    speeds = [run.window(1.2).base_lin_vel_b[:, 0].mean() for run in (trace, reference)]
    assert speeds[0] == pytest.approx(speeds[1], rel=0.15)


@pytest.mark.parametrize("engine", ["pybullet", *NEW])
def test_the_spin_kick_is_tracked_up_to_its_landing(engine, bundle):
    """Its poses are far from the first, and its gains are implicit. docs/engines.md has what comes after."""
    installed(engine)
    subject = bundle("mjlab_g1_spinkick")
    (trace,) = simulate(subject, engine, Scenario(Walk(0), seconds=1.5).trials(1))
    assert not trace.ended_early
    assert np.abs(trace.joint_pos - trace.reference_joint_pos).mean() < 0.15


@pytest.mark.parametrize("engine", ["pybullet", *NEW])
def test_a1_climbs_stairs(engine, bundle):
    installed(engine)
    trials = Scenario(Walk(0.6), seconds=3.5, terrain=terrains.stairs(0.08, count=2, start=0.5)).trials(1)
    (trace,) = simulate(bundle("legged_gym_a1_heightscan"), engine, trials)
    assert trace.base_pos_w[-1, 2] == pytest.approx(0.16 + 0.33, abs=0.03)


@pytest.mark.parametrize("engine", ["pybullet", *NEW])
def test_each_variation_changes_the_trace_and_the_batch_does_not(engine, walker):
    installed(engine)
    changes = [
        {},
        {"friction": 0.01},
        {"restitution": 0.9},
        {"mass_scale": 1.1},
        {"payload": 2},
        {"com_x": 0.02},
        {"armature_scale": 2},
        {"kd_scale": 0.8},
        {"events": [Push(at=0.05, velocity=(0, 0.2))]},
    ]
    drop = [Scenario(Walk(0.5), seconds=0.15, joint_noise=0.15, **change).trial(1) for change in changes]
    nominal, *varied = simulate(walker, engine, [replace(drop[0], **_physics_of(trial)) for trial in drop])
    for change, trace in zip(changes[1:], varied, strict=True):
        assert not np.array_equal(trace.joint_pos, nominal.joint_pos), change
    (alone,) = simulate(walker, engine, drop[:1])
    for channel, values in alone.channels.items():
        np.testing.assert_array_equal(values, nominal.channels[channel], channel)


def _physics_of(trial):
    """What differs between the trials, without the seed that their scenarios would give them."""
    return {"variations": trial.variations, "events": trial.events}


@pytest.mark.parametrize("engine", ["pybullet", *NEW])
def test_implicit_gains_can_change_during_a_trial(engine):
    robot, speeds = specimen("crawler"), []
    state = oracles.aloft(robot)
    for name in "mujoco", engine:
        with start(installed(name), robot, state, pd="implicit") as simulator:
            simulator.step(command(robot, 20, 0.5, state.joint_pos + 0.1), 30)
            simulator.step(command(robot, 60, 4.0, state.joint_pos - 0.1), 30)
            speeds.append(simulator.state.joint_vel[0])
    np.testing.assert_allclose(*speeds, atol=0.1)


@pytest.mark.parametrize("engine", ["pybullet", *NEW])
def test_a_trial_that_blows_up_is_marked_and_spares_its_batch(engine):
    robot = specimen("crawler")
    state, joints = oracles.aloft(robot), len(robot.joints)
    order = JointCommand(np.zeros(joints), np.array([[1e12], [5.0]]) * np.ones(joints), np.zeros((2, joints)))
    with installed(engine)(robot, Physics(0.001, np.full(joints, np.inf)), [World()] * 2) as simulator:
        simulator.reset(State(np.tile(state.qpos, (2, 1)), np.tile(state.qvel, (2, 1))))
        steps = simulator.step(order, 20)
    with start(installed(engine), robot, state) as alone:
        np.testing.assert_array_equal(alone.step(command(robot, 5), 20).state.qpos[0], steps.state.qpos[1])
    assert steps.diverged.tolist() == [True, False]
    assert np.isfinite(steps.state.qpos).all()


@pytest.mark.parametrize("bits", [1, 2, 3, 5, 16])
@pytest.mark.parametrize("name", ["playground_g1", "mjlab_g1_spinkick", "mjlab_anymal_c"])
def test_masks_add_no_collision_and_list_those_that_they_lose(name, bits, bundle):
    robot = bundle(name).robot
    masks = collision_masks(robot, bits)
    shapes = [(index, shape) for index, link in enumerate(robot.links) for shape in link.shapes]
    for _, shape in shapes:
        assert bool(masks.shapes.get(shape, 0) & masks.ground) == (shape.friction is not None)
    colliding = {
        (a, b)
        for (a, first), (b, second) in combinations(shapes, 2)
        if masks.self_collides and masks.shapes.get(first, 0) & masks.shapes.get(second, 0)
        if a not in (b, robot.links[b].parent)
    }
    assert colliding <= robot.colliding_links
    assert len(masks.lost) == len(robot.colliding_links - colliding)
    assert bool(masks.gaps()) == bool(masks.lost)
    assert max(masks.shapes.values()) < 2**bits
    assert bits < 16 or not masks.lost


def test_a_hull_with_its_margin_is_within_a_millimetre_of_the_mesh(bundle):
    directions = np.random.default_rng(0).normal(size=(3, 200))
    directions /= np.linalg.norm(directions, axis=0)
    meshes = [
        shape for link in bundle("unitree_rl_gym_g1").robot.links for shape in link.shapes if shape.kind == "mesh"
    ]
    for shape in meshes:
        reach = (shape.vertices @ directions).max(axis=0)
        assert np.abs((hull(shape)[0] @ directions).max(axis=0) - reach).max() < 1.2 * TOLERANCE
        assert np.abs((hull(shape, 0.001)[0] @ directions).max(axis=0) + 0.001 - reach).max() < 0.0011
    assert sum(len(hull(shape)[0]) for shape in meshes) < sum(len(shape.vertices) for shape in meshes) / 4


def test_abandoned_model_folders_are_removed_and_those_in_use_are_not(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    for name in f"{scratch.PREFIX}abandoned", "unrelated":
        (tmp_path / name).mkdir()
        os.utime(tmp_path / name, (0, time.time() - 2 * scratch.ABANDONED_SECONDS))
    with scratch.scratch_folder() as first, scratch.scratch_folder() as second:
        assert set(tmp_path.iterdir()) == {first, second, tmp_path / "unrelated"}
    assert list(tmp_path.iterdir()) == [tmp_path / "unrelated"]


def test_physx_refuses_a_robot_with_too_many_links():
    robot = specimen("crawler")
    assert installed("physx").cannot_hold(robot) is None
    assert "more than 64 links" in installed("physx").cannot_hold(replace(robot, links=robot.links * 10))


def test_physx_drives_joints_with_its_own_implicit_drive():
    """Four substeps of backward Euler, where the engines that emulate it take one."""
    robot, inertia, state = specimen("pendulum"), 0.61, at_rest(np.zeros(1))
    state.base_pos_w[2], state.joint_vel[0] = 2.0, 1.0
    with start(installed("physx"), robot, state, fixed_base=True, pd="implicit") as simulator:
        speed = simulator.step(command(robot, kd=3 * inertia / 0.001)).state.joint_vel.item()
    assert speed == pytest.approx((1 + 3 / 4) ** -4, abs=0.002)
