"""Gallant's terrains have the dimensions of the authors' generator, and are the same in every engine."""

import numpy as np
import pytest
from optional import installed
from scipy.spatial.distance import pdist
from toys import write_policy

from harness.errors import SetupError
from harness.rollout import load_subject, simulate
from harness.scenario import TILE_NAMES, Reach, Scenario, Sight, Stand, Stature, Terrain, Tile, Uniform, Walk


def drawn(name, difficulty=0.5, index=0, **stature):
    return Scenario(Reach(), terrain=Tile(name, difficulty, Stature(**stature))).trial(index).terrain


def profile(terrain, step=0.005):
    """The topmost surface from the start along x."""
    x = np.arange(0, 4, step) + step / 2
    return x, terrain.height(np.column_stack([x, 0 * x, 0 * x + 9]))


@pytest.mark.parametrize("difficulty", [0, 0.3, 1])
@pytest.mark.parametrize("name", TILE_NAMES)
def test_the_start_is_level_and_the_goal_is_free(name, difficulty):
    trial = Scenario(Reach(aside=2), terrain=Tile(name, difficulty)).trial(3)
    around = 0.25 * np.array([(x, y, 0) for x in (-1, 0, 1) for y in (-1, 0, 1)])
    assert np.ptp(trial.terrain.height(np.add(around, (0, 0, 9)))) == 0
    assert trial.terrain.height(np.array([0, 0, 9.0])) == trial.terrain.height(np.array([0, 0, 0.5]))
    assert max(map(abs, trial.goal)) == 4
    assert np.ptp(trial.terrain.height(around / 3 + (*trial.goal, 0.5))) < 0.07  # a slope at most, and no edge


def test_a_tile_depends_on_the_seed_and_the_trial_alone():
    forest = Scenario(Reach(), terrain=Tile("forest"), heading=Uniform(-3, 3))
    assert forest.trial(1) == forest.trial(1)
    assert len({forest.trial(0).terrain, forest.trial(1).terrain, forest.trial(0, seed=1).terrain}) == 3
    assert {trial.goal for trial in forest.trials(40)} == {(4, 0), (0, 4), (-4, 0), (0, -4)}


def test_a_scenarios_description_tells_what_size_of_robot_its_tile_is_for():
    """A baseline that is refused for another scenario says what differs."""
    described = Scenario(Reach(), terrain=Tile("door", stature=Stature(leg=0.7))).describe()
    assert described["stature"] == "1.32 m high, 0.7 m to the base and 0.5 m wide"


def test_an_ablation_repeats_the_trials():
    seeing, blind = (
        Scenario(Reach(), terrain=Tile("door"), heading=Uniform(-3, 3), sight=Sight(blind=b)) for b in (False, True)
    )
    assert seeing.digest != blind.digest
    assert seeing.trial(2) != blind.trial(2)
    assert vars(seeing.trial(2)) == vars(blind.trial(2)) | {"sight": Sight()}


@pytest.mark.parametrize(("difficulty", "risers", "innermost", "rise"), [(0.01, 6, 1.0, 0.002), (1, 8, 1.8, 0.2)])
@pytest.mark.parametrize(("name", "sign"), [("upstairs", 1), ("downstairs", -1)])
def test_stairs(name, sign, difficulty, risers, innermost, rise):
    x, z = profile(drawn(name, difficulty))
    edges = np.flatnonzero(np.diff(z))
    assert np.diff(z)[edges] == pytest.approx([sign * rise] * risers)
    assert 2 * x[edges[[0, -1]]] == pytest.approx([innermost, 6], abs=0.03)


@pytest.mark.parametrize(("difficulty", "height", "gap"), [(0, 0.05, 0.2), (1, 0.35, 0.5)])
def test_platforms(difficulty, height, gap):
    x, z = profile(drawn("platform", difficulty))
    assert z.max() == pytest.approx(height)
    assert np.diff(x[np.flatnonzero(np.diff(z))], prepend=0) == pytest.approx([1, 0.6, gap, 0.6, gap, 0.6], abs=0.01)


@pytest.mark.parametrize(("difficulty", "rings"), [(0, {1.1: 1, 2.3: 4}), (1, {1.6: 4, 2.75: 7})])
def test_doors(difficulty, rings):
    terrain, angle = drawn("door", difficulty), np.linspace(0, 2 * np.pi, 4000, endpoint=False)
    for radius, doors in rings.items():
        is_open = terrain.height(np.column_stack([radius * np.cos(angle), radius * np.sin(angle), 0 * angle + 9])) == 0
        assert (is_open & ~np.roll(is_open, 1)).sum() == doors
        assert is_open.mean() * 2 * np.pi * radius / doors > 0.74


def test_the_forest_keeps_its_spacing_and_the_pile_its_pitch():
    trees = np.array([shape.center[:2] for shape in drawn("forest", 0.5).shapes])
    assert 20 <= len(trees) <= 24
    assert pdist(trees).min() >= 0.95
    pillars = [shape.center[:2] for shape in drawn("pile", 1).shapes if shape.kind == "cylinder"]
    assert pdist(pillars).min() == pytest.approx(0.45)


def test_each_dimension_follows_its_own_measure_of_the_robot():
    undersides = [shape.center[2] - shape.size[2] / 2 for shape in drawn("ceiling", 0.5, height=0.66).shapes]
    assert len(undersides) == 25
    assert 1.05 / 2 <= min(undersides) <= max(undersides) <= 1.25 / 2
    assert profile(drawn("platform", 1, leg=0.395))[1].max() == pytest.approx(0.175)
    assert max(shape.radius for shape in drawn("forest", width=0.25).shapes) <= 0.15


@pytest.mark.parametrize("engine", ["mujoco", "pybullet", "physx", "gazebo"])
def test_a_robot_rests_on_the_same_ground_in_every_engine(engine, tmp_path):
    """The terrain is slid under the table, so that it stands on each tile's own shapes."""
    installed(engine)
    subject, scenarios = load_subject(write_policy(tmp_path / "p.onnx", gain=0)), []
    for name, x in (("platform", 1.3), ("upstairs", 3.5), ("downstairs", 0), ("pile", 0), ("slope", 2.25)):
        moved = [type(s)(**vars(s) | {"center": (s.center[0] - x, *s.center[1:])}) for s in drawn(name).shapes]
        scenarios.append(Scenario(Stand(), seconds=0.3, terrain=Terrain(moved)))
    for trace in simulate(subject, engine, [scenario.trial(0) for scenario in scenarios]):
        assert trace.foot_pos_w[-1, :, 2].min() > 0.15
        assert trace.foot_height[-1] == pytest.approx(0, abs=0.004)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Tile("forrest"), "Did you mean 'forest'"),
        (lambda: Tile("door", 5), "difficulty must be a finite number from 0 to 1"),
        (lambda: Scenario(Reach(), terrain="forest"), "Tile\\('forest', 0.5\\)"),
        (lambda: Reach((4, 0, 0)), "a goal is \\(x, y\\)"),
        (lambda: Reach(body_links="torso"), "is a list"),
        (lambda: Sight(lidars="front"), "is a list"),
        (lambda: Tile("door", Uniform(0, 1)), "difficulty must be a finite number from 0 to 1, not Uniform"),
        (lambda: Sight(noise=Uniform(0, 1)), "noise must be a finite number"),
        (lambda: Reach((Uniform(3, 4), 0)), "a goal's coordinate must be a finite number"),
        (lambda: Walk(vx=Uniform(0, 1)), "vx must be a finite number"),
        (lambda: Scenario(Reach(), sight="blind"), "a sight is"),
        (lambda: Sight(latency=200), "latency must be a finite number from 0 to 5"),
    ],
)
def test_bad_values_are_named(make, message):
    with pytest.raises(SetupError, match=message):
        make()
