# ruff: noqa: E402
from dataclasses import replace

import numpy as np
import pytest
from optional import imported

torch = imported("torch")
imported("embreex")

from harness.contract import load_contract
from harness.controller import load_network
from harness.resources import DEMO_POLICY
from harness.rollout import load_subject
from harness.scenario import Box, Cylinder, Terrain, Tile, terrains
from harness.sensors.lidar import voxelise
from policies.training import __main__ as command_line
from policies.training import run
from policies.training.navigator import (
    drill,
    ground,
    legs,
    obstacles,
    planner,
    recipe,
    rehearsal,
    scans,
    sketch,
    stages,
)
from policies.training.navigator.eyes import PARTS, Eyes, study, unpacked
from policies.training.navigator.likeness import Likeness, imitate
from policies.training.navigator.optimiser import Optimiser
from policies.training.navigator.steering import Steering
from policies.training.networks import ActorCritic

WALKER = load_contract(DEMO_POLICY)
NAVIGATOR = DEMO_POLICY.with_name("navigator.onnx")
WALL = Terrain((Box((2, 0, 1), (2, 0.1, 2), yaw=np.pi / 2),))
"""Across the way to (4, 0)."""


@pytest.fixture(autouse=True)
def _seeded_on_one_thread():
    torch.set_num_threads(1)
    torch.manual_seed(0)


def test_the_legs_start_as_the_walker():
    model = ActorCritic(WALKER.observation, np.eye(1), legs.Legs.cue_mirror)
    model.adopt(DEMO_POLICY)
    observation = torch.randn(8, 47 + len(legs.Legs.cue_mirror))
    walker = load_network(DEMO_POLICY)({"observation": observation[:, :47].numpy()})["action"]
    np.testing.assert_allclose(model.frozen()(observation).detach(), walker, atol=1e-4)


def test_the_ground_turns_with_the_robot():
    step = ground.Ground([terrains.step(0.1, start=0.4)], robots=2)
    facing_it, facing_away = step.heights(np.array([[0, 1], [0, -1]], complex), ground.RELIEF)
    np.testing.assert_allclose(facing_it, 0.1 * (ground.RELIEF.real > 0.4), atol=1e-6)
    assert not facing_away.any()


def test_distances_from_obstacles():
    shapes = [*WALL.shapes, Cylinder((-2, 0, 1), 0.3, 2)]
    found = obstacles.distance(shapes, np.array([1, 2, 2.35 + 1.4j, -1.5, 9j]))
    np.testing.assert_allclose(found, [0.95, -0.05, 0.5, 0.2, obstacles.FAR], atol=1e-9)


@pytest.mark.parametrize("name", ["ceiling", "forest", "door", "platform", "pile", "upstairs", "downstairs"])
def test_shapes_are_sorted_by_what_they_call_for(name):
    terrain = Tile(name, 0.7).draw(np.random.default_rng(0))
    assert len(obstacles.in_the_way(terrain)) == len(terrain.shapes) * (name in ("forest", "door"))
    assert len(obstacles.overhead(terrain)) == len(terrain.shapes) * (name == "ceiling")


def test_the_planner_goes_round_a_wall(monkeypatch):
    monkeypatch.setattr(planner, "URGENCY", 0)
    maps = planner.Maps([Terrain(), WALL], np.full((2, 1), 4 + 0j))
    routes, places = torch.arange(2), torch.full((2,), 0.01 + 0.2j)
    straight, around = maps.cost(routes, places)
    assert straight == pytest.approx(4, abs=0.06)
    grazing, wide = (abs(2 + side - 0.2j) + abs(2 - side) for side in (1.25j, 1.7j))
    assert grazing < around < wide
    assert maps.way(routes, places)[1].imag > 0.3


@pytest.fixture(scope="module")
def drills():
    """Of the walker, which the legs start as."""
    practice = drill.Drill(WALKER, replace(recipe.DRILL, physics_dt=0.01), 24, seed=0)
    walker = ActorCritic(WALKER.observation, practice.truth_mirror, practice.cue_mirror)
    walker.adopt(DEMO_POLICY)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(drill, "DRILL_SECONDS", 2.0)
        patch.setattr(drill, "SWERVES", ((-0.3, -0.2, -0.7), (0.8, 0.2, 0.7)))
        return practice.run(walker)


@pytest.fixture(scope="module")
def likeness(drills):
    torch.manual_seed(0)
    list(imitate(model := Likeness(), drills, updates=100))
    return model


def test_a_drill_records_the_motion_in_the_robots_own_frame(drills):
    asked, achieved = drills.command[3:17].mean(axis=0), drills.velocity[6:20].mean(axis=0)
    assert all(np.corrcoef(asked[:, axis], achieved[:, axis])[0, 1] > 0.7 for axis in range(3))
    left_hand, right_hand = drills.outline[..., 0], drills.outline[..., len(drill.DISCS) // 2]
    np.testing.assert_allclose([left_hand.mean(), right_hand.mean()], [0.14 + 0.22j, 0.14 - 0.22j], atol=0.01)


def test_the_sketch_moves_as_the_legs_did(drills, likeness, monkeypatch):
    world = sketch.Sketch(planner.Maps([WALL], np.array([[4 + 0j]])), likeness)
    robots, velocities = world.start(drills.command.shape[1]), []
    for command, clock in zip(drills.command, drills.clock, strict=True):

        def steer(_weights, _nearness, _goal, own_clock, _command, memory, command=command, clock=clock):
            np.testing.assert_allclose(own_clock, clock, atol=1e-4)
            return torch.from_numpy(command), memory

        monkeypatch.setattr(sketch, "steer", steer)
        velocities.append((robots := world.advance(robots, [])).velocity)
    np.testing.assert_allclose(np.mean(velocities, axis=0), drills.velocity.mean(axis=0), atol=0.15)
    at_the_wall = robots._replace(place=torch.full_like(robots.place, 1.5), heading=0 * robots.heading)
    assert world.room(at_the_wall)[0].median() == pytest.approx(0.45 - 0.2, abs=0.05)  # hands and knees lead


def test_rehearsal_teaches_the_way_to_the_goal(likeness, monkeypatch):
    monkeypatch.setattr(rehearsal, "ROBOTS", 24)
    world, steering = sketch.Sketch(planner.Maps([Terrain()], np.array([[4, -4j]])), likeness), Steering()

    def distance_left():
        robots, weights = world.start(64), steering.tied()
        for _ in range(50):
            robots = world.advance(robots, weights)
        return (world.maps.goals[robots.route] - robots.place).abs().mean()

    untaught = distance_left()
    list(rehearsal.rehearse(steering, world, updates=30))
    assert distance_left() < 0.8 * untaught


@pytest.fixture(scope="module")
def lessons():
    subject = load_subject(NAVIGATOR)
    postures = legs.Legs(WALKER, replace(recipe.LEGS[0], variations={}), 2, 0).state
    return scans.scan_tiles(subject.contract, subject.robot, subject.surfaces, [Tile("door")], postures, seed=0)


def test_a_lesson_marks_the_walls_that_its_grid_shows(lessons):
    points = np.stack(np.broadcast_arrays(obstacles.PROBES.real, obstacles.PROBES.imag, -0.2))  # under the hands
    grid, nearness = load_contract(NAVIGATOR).sensors.grid, lessons.truth[:, : PARTS[0]]
    voxels = [voxelise(point[:, None], grid).argmax() for point in points.T]
    occupied = unpacked(lessons.grids).flatten(1).numpy()[:, voxels] > 0
    assert occupied.sum() > 20
    assert nearness[occupied].mean() > 0.85 > 0.3 > nearness[~occupied].mean()


def test_the_optimiser_steps_as_torchs_muon_does():
    ours = torch.nn.Sequential(torch.nn.Linear(6, 12, bias=False), torch.nn.Linear(12, 1))
    own, theirs, inputs = Optimiser(ours, 0.1, updates=51), ours[0].weight.detach().clone(), torch.randn(32, 6)
    start, muon = (
        theirs.clone(),
        torch.optim.Muon([theirs], weight_decay=0.02, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
    )
    ours[0].weight.register_hook(lambda gradient: setattr(theirs, "grad", gradient.clone()))
    for muon.param_groups[0]["lr"] in 0.01, 0.1, 0.1:
        own.descend(1e-3 * ours[1](ours[0](inputs).sin()).square().mean())
        muon.step()
    assert (ours[0].weight - theirs).norm() < 0.05 * (theirs - start).norm()


def test_the_eyes_learn(lessons):
    first, *_, last = study(Eyes(), lessons, updates=30)
    assert last < 0.5 * first


def test_the_whole_recipe_gives_a_navigator_that_fits_its_contract(tmp_path, monkeypatch):
    (policies := tmp_path / "policies").mkdir()
    for name in ("walker.onnx", "walker.yaml", "navigator.yaml"):
        (policies / name).write_bytes(DEMO_POLICY.with_name(name).read_bytes())
    monkeypatch.setattr(ground, "CELL", 0.2)
    monkeypatch.setattr(stages, "POSTURE_STEPS", 2)
    monkeypatch.setattr(drill, "DRILL_SECONDS", 0.2)
    brief = {
        "LEGS": [replace(stage, samples=1, terrains=stage.terrains[-1:]) for stage in recipe.LEGS],
        "SCANNED": recipe.SCANNED[-1:],
        "REHEARSED": recipe.REHEARSED[-1:],
        "DRILL": replace(recipe.DRILL, samples=700, physics_dt=0.01),
        **dict.fromkeys(("STUDY_UPDATES", "IMITATION_UPDATES", "REHEARSAL_UPDATES"), 1),
    }
    for name, value in brief.items():
        monkeypatch.setattr(recipe, name, value)
    monkeypatch.setattr(command_line, "ROOT", tmp_path)
    monkeypatch.setattr(run, "ROBOTS", 4)
    command_line.train("navigator")
    whole = load_subject(policies / "navigator.onnx").network
    assert (whole.inputs, whole.outputs) == (load_network(NAVIGATOR).inputs, load_network(NAVIGATOR).outputs)
    command_line.train("navigator", first_stage=stages.LAST)
    assert (policies / "navigator.onnx").read_bytes() == whole.path.read_bytes()
