from pathlib import Path

import pytest
from optional import installed

from harness.engines.conformance import CHECKS, MODEL_CHECKS, specimen
from harness.robot import load_robot, read_robot_spec


@pytest.fixture(params=["mujoco", "pybullet", "physx", "gazebo"])
def engine(request):
    return installed(request.param)


@pytest.mark.parametrize("name", CHECKS)
def test_engine_agrees_with_the_oracle_unless_it_says_otherwise(engine, name):
    assert bool(CHECKS[name](engine)) != (name in engine.known_failures)


@pytest.mark.parametrize("name", MODEL_CHECKS)
@pytest.mark.parametrize("robot_name", ["crawler", "biped", "humanoid_gym_xbot", "unitree_rl_lab_g1"])
def test_engine_holds_the_robot(engine, name, robot_name, request):
    if robot_name == "crawler":
        robot = specimen(robot_name)
    elif robot_name == "biped":
        robot = load_robot(read_robot_spec(Path(robot_name)))
    else:
        robot = request.getfixturevalue("bundle")(robot_name).robot
    if not (agreement := MODEL_CHECKS[name](engine, robot)) and name in engine.known_failures:
        pytest.xfail(engine.known_failures[name])
    assert agreement
