import json

import pytest
from toys import write_policy, write_toppler

from harness.cli import main
from harness.resources import DEMO_POLICY


def test_rollout_matches_the_reference(corpus, capsys):
    folder = corpus / "unitree_rl_gym_g1"
    inputs = [f"--policy={folder / 'policy.onnx'}", f"--robot={folder / 'model/scene.xml'}"]
    assert main(["rollout", *inputs, "--command", "0.3,0,0.5", "--trials", "2", "--json"]) == 0
    nominal, noisy = json.loads(capsys.readouterr().out)["trials"]
    reference = json.loads((folder / "reference.json").read_text())["runs"][2]
    for key in "fell", "mean_vx", "mean_vy", "mean_yaw_rate", "mean_base_height", "step_frequency_hz":
        assert nominal[key] == pytest.approx(reference[key], abs=0.01)
    assert noisy["mean_vx"] != nominal["mean_vx"]


def test_a_fall_is_a_result(tmp_path, capsys):
    assert main(["rollout", f"--policy={write_toppler(tmp_path / 'toy.onnx')}", "--command=-0.3,0,0"]) == 0
    assert "fell" in capsys.readouterr().out


def test_a_walker_is_steered_to_the_goal_on_a_terrain(capsys):
    for terrain, ending in (("plane", "arrived"), ("ceiling:1", "collided")):
        assert main(["rollout", f"--policy={DEMO_POLICY}", f"--terrain={terrain}", "--json"]) == 0
        assert json.loads(capsys.readouterr().out)["trials"][0]["ending"] == ending


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--terrain=dor", "'door'"),
        ("--terrain=door:x", "forest:0.5"),
        ("--command=1,2", "three numbers"),
        ("--engine=bullet", "'pybullet'"),
        ("--seconds=0", "seconds"),
        ("--x", "--x"),
    ],
)
def test_bad_set_up_exits_4(tmp_path, capsys, option, message):
    assert main(["rollout", f"--policy={write_policy(tmp_path / 'toy.onnx')}", option]) == 4
    assert message in capsys.readouterr().err


def test_run_without_a_policy_points_to_the_demo(capsys):
    assert main(["run"]) == 4
    assert "harness run --demo" in capsys.readouterr().err
