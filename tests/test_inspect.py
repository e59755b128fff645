"""`harness inspect` and `harness verify`, as a user runs them."""

import json
import shutil

import pytest
import yaml
from graphs import save_linear, save_yaml

from harness.analysis.lint import lint
from harness.cli import main
from harness.rollout import load_subject


@pytest.fixture
def go2(corpus, tmp_path):
    folder = shutil.copytree(corpus / "rl_sar_go2_himloco", tmp_path / "go 2 [é]", copy_function=shutil.copyfile)
    folder.chmod(0o755)
    return folder


def run(command, folder, *arguments):
    return main([command, f"--policy={folder / 'policy.onnx'}", f"--robot={folder / 'model/scene.xml'}", *arguments])


def test_inspect_shows_each_value_with_its_source(go2, capsys):
    assert run("inspect", go2, "--json") == 0
    rows = {row["key"]: row for row in json.loads(capsys.readouterr().out)["contract"]}
    assert rows["kp"] == {"key": "kp", "value": "40", "source": str(go2 / "config.yaml")}
    assert rows["torque_limit"]["source"].startswith("assumed: ")
    assert run("inspect", go2) == 0
    assert "newest_first" in capsys.readouterr().out


def test_a_saved_contract_needs_nothing_else_and_survives_a_move_and_retraining(go2, tmp_path, capsys):
    assert run("inspect", go2, "--save") == 0
    assert run("inspect", go2, "--save") == 4
    assert "--overwrite" in capsys.readouterr().err
    moved = go2.rename(tmp_path / "moved")
    (moved / "config.yaml").unlink()
    assert lint(load_subject(moved / "policy.onnx")) == []
    (warning,) = lint(load_subject(save_linear(moved / "policy.onnx", 270)))
    assert "written for other weights" in warning


def test_a_bare_policy_gets_a_draft_that_runs_once_it_is_filled_in(go2, capsys):
    (go2 / "config.yaml").unlink()
    assert run("inspect", go2) == 4
    assert "HIMLoco: command, angular_velocity" in capsys.readouterr().out
    assert run("inspect", go2, "--save") == 0
    assert run("inspect", go2) == 4
    assert "kp: it is still ???" in capsys.readouterr().err
    draft = yaml.safe_load((go2 / "policy.yaml").read_text())
    assert {key for key, value in draft.items() if value == "???"} == {
        "control_hz",
        "joints",
        "default_pose",
        "kp",
        "kd",
    }
    observation = {"terms": [{"term": "constant", "value": [0] * 270}]}
    pose = {"*": 0, "*thigh*": 0.8, "*calf*": -1.5}
    filled = {"control_hz": 50, "joints": "robot_order", "default_pose": pose, "kp": 40, "kd": 1}
    save_yaml(go2 / "policy.yaml", draft | filled | {"observation": observation, "action": {"scale": 0.25}})
    assert main(["inspect", f"--policy={go2 / 'policy.onnx'}"]) == 0


def test_a_finding_that_stops_the_run_is_bad_set_up_and_is_not_saved(go2, capsys):
    contract = save_yaml(go2 / "soft.yaml", {"kp": 1, "kd": 0})
    assert run("inspect", go2, f"--contract={contract}", "--save") == 4
    assert "kp is 1 and kd is 0" in capsys.readouterr().err
    assert not (go2 / "policy.yaml").exists()


def test_verify_exits_with_its_verdict(go2, capsys):
    assert run("verify", go2) == 4
    assert run("verify", go2, f"--trace={go2 / 'golden.npz'}", "--json") == 0
    assert json.loads(capsys.readouterr().out)["not_checked"] == ["export"]
    save_yaml(go2 / "policy.yaml", {"observation": {"history": {"fill": "first"}}, "verify": {"trace": "golden.npz"}})
    assert run("verify", go2) == 1
    assert "the trace fits `fill: zeros`" in capsys.readouterr().out
