import pytest
from optional import installed

from harness.engines.conformance import CHECKS, MODEL_CHECKS, specimen


@pytest.fixture(params=["mujoco", "pybullet", "physx"])
def engine(request):
    return installed(request.param)


@pytest.mark.parametrize("name", CHECKS)
def test_engine_agrees_with_the_oracle_unless_it_says_otherwise(engine, name):
    assert bool(CHECKS[name](engine)) != (name in engine.known_failures)


@pytest.mark.parametrize("name", MODEL_CHECKS)
def test_engine_holds_an_awkward_robot(engine, name):
    assert MODEL_CHECKS[name](engine, specimen("crawler"))


@pytest.mark.parametrize("name", MODEL_CHECKS)
@pytest.mark.parametrize("bundle_name", ["playground_go1", "humanoid_gym_xbot", "unitree_rl_lab_g1"])
def test_engine_holds_a_public_robot(engine, name, bundle, bundle_name):
    assert MODEL_CHECKS[name](engine, bundle(bundle_name).robot)
