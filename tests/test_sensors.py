"""Ray sensors against MuJoCo's own ray caster and plain geometry, and their way to the network."""

from dataclasses import replace
from pathlib import Path

import mujoco
import numpy as np
import pytest
import rays
from gallant import write_random_actor
from graphs import save_graph
from optional import imported, installed
from seeing import GRID, LIDAR, SENSORS, write_seer

from harness.analysis.latency import measure_latency
from harness.analysis.lint import lint
from harness.analysis.replay import replay
from harness.contract import dump, load_contract
from harness.contract.sensors import Sensors
from harness.errors import SetupError
from harness.results import Ledger, RunFolder
from harness.results.provenance import begin_run
from harness.results.settings import Settings
from harness.robot.kinematics import standing
from harness.rollout import load_subject, simulate
from harness.scenario import TILE_NAMES, Box, Reach, Scenario, Sight, Stand, Terrain, Tile
from harness.sensors.poses import link_poses
from harness.sensors.senses import Senses
from harness.trace import read_trace, write_trace

imported("embreex")
ROOT = Path(__file__).parents[1]
G1 = Path("unitree_rl_lab_g1/model/scene.xml")
WALL = Terrain([Box((0.75, 0, 0.5), (0.1, 4, 1))])
CLEAN = Sight(noise=0, latency=0)


@pytest.fixture(scope="module")
def actor(tmp_path_factory):
    return write_random_actor(tmp_path_factory.mktemp("gallant") / "random-weights.onnx")


@pytest.fixture(scope="module")
def g1(actor, corpus):
    return load_subject(actor, "gallant", corpus / G1)


@pytest.fixture(scope="module")
def biped(g1):
    """Primitive shapes, with Gallant's sensors."""
    walker = load_subject(ROOT / "policies/walker.onnx")
    stated = g1.contract.sensors.model_dump_json().replace("torso_link", "torso")
    sensors = Sensors.model_validate_json(stated)
    vars(walker).update(contract=walker.contract.model_copy(update={"sensors": sensors}))
    vars(walker).pop("surfaces", None)
    return walker


@pytest.fixture
def seer(tmp_path):
    return lambda **keys: load_subject(write_seer(tmp_path / "seer.onnx", **keys))


def senses_of(subject, terrain=WALL, sight=CLEAN, index=0, dt=0.1, **changes):
    sensors = Sensors.model_validate(subject.contract.sensors.model_dump() | changes)
    trial = Scenario(Reach((3, 1)), terrain=terrain, sight=sight).trial(index)
    return Senses(sensors, subject.robot, subject.surfaces, trial, dt)


def at(subject, x=0.0, heading=0.0):
    state = standing(subject.robot, subject.wiring.default_pose, heading)
    state.qpos[0] = x
    return state.qpos


@pytest.mark.parametrize(("robot", "tile"), [*(("g1", name) for name in TILE_NAMES), ("biped", "door")])
def test_ranges_and_grids_agree_with_mujoco(request, robot, tile):
    subject = request.getfixturevalue(robot)
    sensors, terrain = subject.contract.sensors, Scenario(Reach(), terrain=Tile(tile)).trial(0).terrain
    senses, (model, data) = (
        senses_of(subject, terrain),
        rays.ray_model(subject.contract.robot.file, terrain, sensors.lidars),
    )
    random = np.random.default_rng(0)
    for row in range(2):
        data.qpos = rays.random_pose(subject, terrain, random)
        mujoco.mj_kinematics(model, data)
        points, agrees = [], []
        for (site, lidar), mount in zip(sensors.lidars.items(), senses.mounts.values(), strict=True):
            expected, hits = rays.cast(model, data, site, rays.directions(lidar))
            found = mount.ranges(link_poses(subject.robot, data.qpos), np.full_like(mount.unblocked, 100))
            agrees.append(np.abs(mount.fan.unbundled(found) - np.minimum(expected, 100)) < 0.01)
            points.append(hits)
        ours, theirs = senses.update(row, data.qpos)["grid"], rays.voxels(np.vstack(points), data, sensors.grid)
        assert np.mean(agrees) >= 0.999
        assert (ours & theirs).sum() / (ours | theirs).sum() >= 0.98


def test_a_lidar_on_another_link_than_the_grid(g1):
    lidar = g1.contract.sensors.lidars["front"].model_copy(update={"body": "pelvis", "rays": (45, 21)})
    senses, (model, data) = (
        senses_of(g1, lidars={"hip": lidar}),
        rays.ray_model(g1.contract.robot.file, WALL, {"hip": lidar}),
    )
    for row, waist in enumerate((0.0, 0.6)):
        data.qpos = at(g1)
        data.joint("waist_yaw_joint").qpos = waist
        mujoco.mj_kinematics(model, data)
        expected = rays.voxels(rays.cast(model, data, "hip", rays.directions(lidar))[1], data, g1.contract.sensors.grid)
        assert (senses.update(row, data.qpos)["grid"] != expected).sum() <= 0.01 * expected.sum()


@pytest.mark.parametrize("axes", ["xyz", "zxy", "yzx"])
def test_the_grid_shows_a_wall_where_it_stands(seer, axes):
    subject = seer()
    grid = Sensors.model_validate(SENSORS | {"grid": GRID | {"axes": axes}}).grid
    centres = grid.centres(np.flatnonzero(senses_of(subject, grid=grid).update(0, at(subject))["grid"]))
    assert centres[centres[:, 2] > 0.1, 0] == pytest.approx(0.7, abs=0.11)
    turned = grid.centres(np.flatnonzero(senses_of(subject, grid=grid).update(0, at(subject, 0, np.pi / 2))["grid"]))
    assert turned[turned[:, 2] > 0.1, 1] == pytest.approx(-0.7)


def test_each_ablation_takes_away_what_it_names(g1):
    def seen(**sight):
        grid = senses_of(g1, Terrain(), replace(CLEAN, **sight)).update(0, at(g1))["grid"]
        return g1.contract.sensors.grid.centres(np.flatnonzero(grid))

    assert (seen()[:, 2] > -0.7).sum() > 10
    assert (seen(self_scan=False)[:, 2] > -0.7).sum() == 0
    assert seen()[:, 0].min() < -0.7 < -0.3 < seen(lidars=["front"])[:, 0].min()
    assert len(seen(blind=True)) == 0


def test_each_error_has_its_size(seer):
    subject = seer()
    fine = GRID | {"cell": [0.01, 0.2, 0.2], "cells": [200, 8, 6]}

    def wall(index=0, **errors):
        lidars = {"top": LIDAR | {"rays": [720, 80]} | errors}
        senses = senses_of(subject, sight=Sight(), index=index, lidars=lidars, grid=fine)
        scanner = next(iter(senses._lidars))
        points = scanner.scan(link_poses(subject.robot, at(subject))).points
        return points[0, (points[2] > 0.2) & (np.abs(points[1]) < 0.3)], senses.update(0, at(subject))["grid"].sum()

    assert wall()[0] == pytest.approx(0.7, abs=1e-5)
    assert wall(noise=0.02)[0].std() == pytest.approx(0.02, rel=0.1)
    assert wall(missing=0.25)[1] / wall()[1] == pytest.approx(0.75, abs=0.04)
    assert np.std([wall(index, position_error=0.02)[0].mean() for index in range(25)]) == pytest.approx(0.02, rel=0.35)
    assert max(wall(index, angle_error=3)[0].std() for index in range(4)) > 0.005
    assert wall(angle_error=3, position_error=0.02, mount_error="shifts_origin")[0] == pytest.approx(0.7, abs=1e-5)


@pytest.mark.parametrize(
    ("timing", "arrivals"),
    [({}, [0, 5, 10, 15]), ({"latency": 0.14}, [0, 12, 17]), ({"latency": 0.14, "whole_scans": True}, [0, 15])],
)
def test_a_scan_arrives_late_and_shows_the_past(seer, timing, arrivals):
    subject = seer()
    senses = senses_of(subject, sight=Sight(), dt=0.02, lidars={"top": LIDAR | timing})
    grids = {row: new["grid"] for row in range(20) if "grid" in (new := senses.update(row, at(subject, row / 25)))}
    assert list(grids) == arrivals
    assert np.array_equal(grids[arrivals[1]], senses_of(subject).update(0, at(subject, 5 / 25))["grid"])


@pytest.mark.parametrize(("frame", "expected"), [("heading", (1, -2)), ("world", (2, 1))])
def test_the_goal_comes_at_its_own_rate(seer, frame, expected):
    subject = seer()
    senses = senses_of(subject, dt=0.02, goal={"frame": frame, "hz": 25})
    goals = [senses.update(row, at(subject, 1, np.pi / 2)).get("goal") for row in range(5)]
    assert [goal is not None for goal in goals] == [True, False, True, False, True]
    assert goals[4] == pytest.approx(expected)


def test_the_height_map_sees_the_topmost_surface(g1):
    terrain = Terrain([Box((0, 1.0, 0.1), (4, 0.99, 0.2)), Box((-1, 0, 1.5), (0.99, 4, 0.1))])
    qpos = at(g1, heading=np.pi / 2)
    heights = senses_of(g1, terrain, height_map={"axes": "xy", "hz": 50}).update(0, qpos)["height_map"].reshape(33, 33)
    assert qpos[2] - heights[[16, 26, 27, 16], [16, 16, 16, 27]] == pytest.approx([0, 0, 0.2, 1.55], abs=1e-5)


@pytest.mark.parametrize("cells", [(33, 33), (16, 16)])
def test_a_blind_height_map_shows_neither_the_ceiling_nor_what_is_beside(seer, cells):
    subject, terrain = seer(), Terrain([Box((0, 0, 0.5), (0.3, 0.3, 0.1)), Box((0, -0.7, 0.05), (4, 0.8, 0.1))])
    senses = senses_of(subject, terrain, Sight(blind=True), height_map={"axes": "xy", "hz": 50, "cells": cells})
    assert senses.update(0, at(subject))["height_map"] == pytest.approx(subject.standing_height)


def test_lint_shows_the_normaliser_what_the_sensors_see_at_the_start(tmp_path):
    def warnings(mean):
        nodes = [("Sub", ["obs", "mean"], "centred"), ("Div", ["centred", "spread"], "actions")]
        keys = {"observation": {"terms": ["height_map"]}}
        policy = write_seer(
            tmp_path / "p.onnx", sensors={"height_map": {"axes": "xy", "hz": 50, "cells": [2, 2]}}, **keys
        )
        save_graph(policy, {"obs": [1, 4]}, ["actions"], nodes, {"mean": [mean] * 4, "spread": [0.01] * 4})
        return [text for text in lint(load_subject(policy)) if "far from what the normaliser" in text]

    assert [len(warnings(mean)) for mean in (0.2, 0.0001)] == [0, 1]


def test_a_saved_trial_of_a_built_in_robot_that_sees_itself_is_replayed(seer, tmp_path, monkeypatch):
    subject, folder = seer(), RunFolder(tmp_path / "run")
    monkeypatch.setattr("harness.resources.ROOT", tmp_path)
    (built_in := tmp_path / "fixtures/robots/table.xml").parent.mkdir(parents=True)
    subject = load_subject(subject.network.path, robot=(tmp_path / "table.xml").rename(built_in))
    folder.prepare(begin_run(subject, ["mujoco"], Settings(), "quick", 0))
    folder.robot.write_text(subject.robot.mjcf)
    folder.contract.write_text(dump(subject.contract))
    [trace] = simulate(subject, "mujoco", [Scenario(Reach(), seconds=0.2, terrain=WALL).trial(1)])
    write_trace(trace, folder.trace_path("wall"))
    assert replay(folder.traces / "wall").parts_at is None


def test_the_depth_camera_agrees_with_mujoco(g1):
    camera = {"body": "torso_link", "position": [0.1, 0, 0.3], "angles": [5, 55, 10], "pixels": [30, 20], "fov": 90}
    camera |= {"range": [0, 1.2], "hz": 30, "scale": 2, "offset": -1}
    depth = Sensors(depth=camera).depth
    model, data = rays.ray_model(g1.contract.robot.file, WALL, {"eye": depth})
    data.qpos = at(g1)
    mujoco.mj_kinematics(model, data)
    local = np.array([(15, 14.5 - column, 9.5 - row) for row in range(20) for column in range(30)])
    local /= np.linalg.norm(local, axis=1, keepdims=True)
    expected = np.minimum(rays.cast(model, data, "eye", local)[0] * local[:, 0], 1.2)
    assert senses_of(g1, depth=depth).update(0, data.qpos)["depth"] == pytest.approx(2 * expected - 1, abs=0.005)


def test_a_sensor_looks_through_what_is_nearer_than_its_range(seer):
    inside = LIDAR | {"position": [0, 0, 0]}
    with pytest.raises(SetupError, match="top blocks 100% of the rays of the LiDAR 'top'"):
        seer(sensors=SENSORS | {"lidars": {"top": inside}})
    subject = seer(sensors=SENSORS | {"lidars": {"top": inside | {"range": [0.3, 10]}}})
    centres = subject.contract.sensors.grid.centres(np.flatnonzero(senses_of(subject).update(0, at(subject))["grid"]))
    assert centres[centres[:, 2] > 0.1, 0] == pytest.approx(0.7, abs=0.11)


def test_octomap_remembers_what_has_left_the_view(seer):
    imported("octomap")
    subject = seer()
    narrow = {"top": LIDAR | {"azimuth": [-40, 40]}}
    behind = []
    for uses_map in (False, True):
        senses = senses_of(subject, lidars=narrow, grid=GRID | {"octomap": uses_map})
        *_, last = (senses.update(row, at(subject, 0, turn))["grid"] for row, turn in enumerate((0, 0, np.pi)))
        centres = subject.contract.sensors.grid.centres(np.flatnonzero(last))
        behind.append(centres[centres[:, 2] > 0.2, 0])
    assert len(behind[0]) == 0 < len(behind[1])
    assert behind[1] == pytest.approx(-0.7, abs=0.11)


@pytest.mark.parametrize("engine", ["mujoco", "pybullet", "physx", "gazebo"])
def test_every_engine_gives_the_policy_the_same_view(seer, engine):
    installed(engine)
    subject, trial = seer(), Scenario(Reach(), seconds=0.3, terrain=WALL).trial(0)
    [reference], [trace] = (simulate(subject, name, [trial]) for name in ("mujoco", engine))
    ours, theirs = trace.seen("grid"), reference.seen("grid")
    assert (ours & theirs).sum() / (ours | theirs).sum() > 0.98
    assert trace.action == pytest.approx(reference.action, abs=0.005)


def test_readings_reach_the_network_whatever_the_batch_and_are_saved(seer, tmp_path):
    noisy = LIDAR | {"noise": 0.02, "missing": 0.1, "latency": [0.02, 0.1], "angle_error": 1}
    subject = seer(sensors=SENSORS | {"lidars": {"top": noisy}})
    trials = [Scenario(Reach(), seconds=seconds, terrain=WALL).trial(1) for seconds in (0.1, 0.5, 0.3)]
    trace, [alone] = simulate(subject, "mujoco", trials)[1], simulate(subject, "mujoco", trials[1:2])
    assert np.array_equal(trace.action, alone.action)
    write_trace(trace, tmp_path / "t.npz")
    saved = read_trace(tmp_path / "t.npz").window(0.2)
    assert np.array_equal(
        subject.network({name: saved.seen(name) for name in ("goal", "grid")})["action"], saved.action
    )
    assert len(np.unique(saved.seen("grid"), axis=0)) > 1


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"shape": (1, 10, 8, 6)}, r"takes \[1, 10, 8, 6\], but the contract gives \[6, 10, 8\].*`axes` of xyz"),
        ({"shape": (1, 6, 8, 10)}, "`axes` of zyx"),
        ({"shape": (1, 7, 10, 8)}, "Check `cells`"),
        ({"shape": (1, 481)}, "Check `cells`"),
        ({"kind": "float"}, "takes float32, but the contract's `type` is bool"),
        ({"sensors": SENSORS | {"grid": GRID | {"input": "grids"}}}, "unknown input 'grids'. Did you mean 'grid'"),
        ({"sensors": {"goal": SENSORS["goal"]}}, "A voxel grid or an image is described under `sensors`"),
        ({"sensors": SENSORS | {"goal": None}}, "it needs `goal` under the contract's `sensors`"),
        ({"sensors": SENSORS | {"lidars": {}}}, "give both or neither"),
        ({"sensors": SENSORS | {"grid": GRID | {"body": "tp"}}}, "unknown body or site 'tp'"),
        ({"sensors": SENSORS | {"grid": GRID | {"cells": [999] * 3}}}, "the limit is 2,000,000"),
        ({"sensors": SENSORS | {"lidars": {"top": LIDAR | {"rays": [9999] * 2}}}}, "the limit is 1,000,000"),
        ({"sensors": SENSORS | {"lidars": {"top": LIDAR | {"latency": 200}}}}, "`latency` is in seconds"),
        ({"sensors": SENSORS | {"lidars": {"top": LIDAR | {"nois": 1}}}}, "Did you mean 'noise'"),
    ],
)
def test_a_grid_that_does_not_fit_is_refused_before_any_trial(seer, keys, message):
    with pytest.raises(SetupError, match=message):
        seer(**keys)


@pytest.mark.parametrize(("shape", "kind"), [((1, 480), "float"), ((1, 1, 6, 10, 8), "uint8")])
def test_a_grid_may_be_flat_or_have_a_channel(seer, shape, kind):
    trial = Scenario(Reach(), seconds=0.1, terrain=WALL).trial(0)
    [expected] = simulate(seer(), "mujoco", [trial])
    grid = GRID | {"type": kind.replace("float", "float32")}
    [found] = simulate(seer(shape=shape, kind=kind, sensors=SENSORS | {"grid": grid}), "mujoco", [trial])
    assert np.array_equal(found.action, expected.action)


def test_gallants_interface_with_random_weights(g1):
    """The trained weights are not public, so this shows the interface and the cost of a step, and no behaviour."""
    [trace] = simulate(g1, "mujoco", [Scenario(Reach((4, 0)), seconds=0.5).trial(0)])
    controller = g1.controller([Terrain()])
    for row in range(3):
        readings = {name: trace.seen(name, row)[None] for name in trace.readings}
        [observation] = controller.step(trace.states[row : row + 1], np.zeros((1, 3)), readings).observation
    joints = g1.wiring.driven
    assert observation.shape == (504,)
    assert observation[:4] == pytest.approx([4, 0, 0.04, 9.96], abs=0.01)
    assert observation[4:10] == pytest.approx(trace.base_ang_vel_b[[2, 1]].ravel(), abs=1e-5)
    assert observation[22:25] == pytest.approx([0, 0, -1], abs=0.01)
    assert observation[40:98] == pytest.approx(trace.joint_pos[[2, 1]][:, joints].ravel(), abs=1e-6)
    assert observation[214:243] == pytest.approx(trace.joint_vel[2, joints], abs=1e-5)
    assert observation[388:446] == pytest.approx(trace.action[[1, 0]].ravel(), abs=1e-5)
    assert trace.readings["grid"].rows[1] in (15, 20)
    assert len(measure_latency(g1, trace, Ledger()).step.sample.values) == 200


def test_the_papers_preset_differs_where_the_paper_does(actor, g1, corpus, tmp_path):
    paper = load_subject(actor, "gallant_paper", corpus / G1).contract
    assert (paper.sensors.grid.corner[2], g1.contract.sensors.grid.corner[2]) == (-1.0, -1.2)
    assert (paper.sensors.latency, g1.contract.sensors.latency) == pytest.approx((0.2, 0.38))
    assert paper.sensors.lidars["rear"].position == g1.contract.sensors.lidars["rear"].position
    (tmp_path / "saved.yaml").write_text(dump(paper))
    assert load_contract(actor, tmp_path / "saved.yaml").digest == paper.digest


def test_missing_visual_meshes_name_the_way_out(tmp_path):
    policy = write_seer(tmp_path / "seer.onnx")
    robot = (
        (tmp_path / "table.xml")
        .read_text()
        .replace("<worldbody>", '<asset><mesh file="shell.stl"/></asset><worldbody>')
    )
    shell = '<geom type="mesh" mesh="shell" contype="0" conaffinity="0" mass="0"/><geom type="box"'
    (tmp_path / "table.xml").write_text(robot.replace('<geom type="box"', shell))
    with pytest.raises(SetupError, match=r"(?s)shell\.stl.*self_scan: collision"):
        load_subject(policy)
    policy.with_suffix(".yaml").write_text(policy.with_suffix(".yaml").read_text() + "  self_scan: collision\n")
    assert simulate(load_subject(policy), "mujoco", [Scenario(Stand(), seconds=0.1).trial(0)])[0].seen("grid").any()


def test_x_and_y_swapped_have_the_right_shape_and_are_refused_by_the_networks_symmetry(tmp_path):
    policy = ROOT / "policies/navigator.onnx"
    assert not lint(load_subject(policy))
    (tmp_path / "c.yaml").write_text(f"extends: {policy.with_suffix('.yaml')}\nsensors: {{grid: {{axes: zyx}}}}")
    with pytest.raises(SetupError, match="`axes` is zyx, but the network takes zxy"):
        lint(load_subject(policy, tmp_path / "c.yaml"))
