import math

import numpy as np
import pytest
from pydantic import TypeAdapter

from harness.errors import SetupError
from harness.scenario import Box, Command, Cylinder, Follow, Push, Scenario, Stand, Terrain, Track, Trial, Uniform, Walk
from harness.scenario import terrains as ready

SHOVED = Scenario(Walk(0.5), events=[Push(Uniform(2, 3), (0, Uniform(-1, 1)))], friction=Uniform(0.5, 1), payload=2)


def test_a_trial_depends_only_on_seed_scenario_and_index():
    assert SHOVED.trials(5, seed=3)[4] == SHOVED.trial(4, seed=3)
    drawn = {SHOVED.trial(index, seed).variations.friction for index in range(5) for seed in range(2)}
    assert len(drawn) == 10
    assert all(0.5 <= friction <= 1 for friction in drawn)


def test_draws_are_the_same_in_every_release():
    """Baselines pair trials across releases."""
    assert (SHOVED.digest, round(SHOVED.trial(1).variations.friction, 6)) == ("f1da7a6805f1", 0.950524)


def test_equal_scenarios_have_one_digest_however_they_are_written():
    assert Scenario(Walk(1), seconds=8, friction=0.1 + 0.2).digest == Scenario(Walk(1.0, -0.0), friction=0.3).digest
    assert Scenario(Stand(), payload=0).digest == Scenario(Stand()).digest != Scenario(Track()).digest


@pytest.mark.parametrize("task", [Walk(0.5), Track(), Follow([(1, 2)], 0.4)])
def test_a_trial_survives_json(task):
    terrain = Terrain([Box((1, 2, 3), (1, 1, 1), yaw=0.2), Cylinder((0, 1, 0), 0.1, 2)])
    trial = Scenario(task, terrain=terrain, events=SHOVED.events, friction=Uniform(0.5, 1)).trial(2)
    adapter = TypeAdapter(Trial)
    assert adapter.validate_json(adapter.dump_json(trial)) == trial


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Scenario(Stand(), frictoin=1), "Did you mean 'friction'"),
        (lambda: Scenario(Stand(), friction=-1), "friction must be a finite number from 0"),
        (lambda: Scenario(Stand(), friction=(0.5, 1)), r"not \(0.5, 1\)"),
        (lambda: Scenario(Stand(), seconds=1e9), "seconds must be"),
        (lambda: Scenario(Stand(), seconds=2, events=[Push(3, (0, 1))]), "the time of Push"),
        (lambda: Scenario(Stand), "a task is"),
        (lambda: Scenario(Follow([(1, 0)], 1), events=[Command(1)]), "no Command"),
        (lambda: Follow([(1, 0), (1, 0)], 1), "must differ"),
        (lambda: Walk(math.nan), "vx must be"),
        (lambda: Uniform(1, 0), "low to high"),
    ],
)
def test_a_bad_scenario_is_refused_when_it_is_made(make, message):
    with pytest.raises(SetupError, match=message):
        make()


@pytest.mark.parametrize(
    ("terrain", "x", "expected"),
    [
        (ready.hill(10), [0, 1.8, 2.5, 3.3, 5], np.tan(np.radians(10)) * np.array([0, 1, 1.5, 1, 0])),
        (ready.stairs(0.1, count=3, tread=0.3), [0.7, 0.9, 1.2, 3], [0, 0.1, 0.2, 0.3]),
        (ready.step(0.05), [0.7, 1, 2.4], [0, 0.05, 0]),
        (ready.pillars([(1, 0.1)], radius=0.2), [0.8, 0.9], [0, 2]),
        (Terrain([Box((1, 0, 0), (0.2, 2, 1), yaw=np.pi / 2)]), [0.1, 2.1], [0.5, 0]),
        (Terrain([Box((1, 0, 5), (1, 1, 1))]), [1], [0]),  # a ceiling
    ],
)
def test_terrain_height(terrain, x, expected):
    np.testing.assert_allclose(terrain.height(np.array([(value, 0, 3) for value in x])), expected, atol=1e-9)
