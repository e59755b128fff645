"""The audit, and the other analyses as a project's suite and its report use them."""

import json
import shutil
import subprocess
import sys

import pytest
from toys import write_policy, write_toppler

from harness.cli import main
from harness.resources import ROOT, SUITE

AUDITED = """
from harness.metrics import servo_error, upright
from harness.suite import Stand, scenario

standing = scenario(Stand(), seconds=1, trials=4)

@standing
def test_always_fails(trials):
    assert trials.rate(upright) > 1

@standing
def test_stands(trials):
    trials.report(servo_error)
    assert trials.rate(upright) >= 1
"""


@pytest.fixture
def project(tmp_path):
    (tmp_path / "scenarios").mkdir()
    (tmp_path / "pytest.ini").write_text("[pytest]\n")
    write_policy(tmp_path / "toy.onnx", bias=0.5)

    def run(module, *arguments):
        command = [sys.executable, "-m", module, *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)

    return run


def test_each_fault_is_put_down_to_what_caught_it(project, tmp_path):
    (tmp_path / "scenarios/test_toy.py").write_text(AUDITED)
    kinds = [f"--kind={kind}" for kind in ("gains", "command scale", "action scale", "default pose")]
    done = project("harness.cli", "audit", "--policy=toy.onnx", "--report=run", "--jobs=2", "--json", *kinds)
    assert done.returncode == 1, done.stderr
    found = json.loads(done.stdout)
    fates = {fault["description"]: (fault["outcome"], fault["by"], fault["test"]) for fault in found["faults"]}
    assert fates["kp is 1 and kd is 0"] == ("caught", "set-up", None)
    assert fates["kp is 0.5 times as high"] == ("caught", "baseline", "test_stands[mujoco]")
    assert fates["it is 2 times as large"] == ("caught", "test", "test_stands[mujoco]")
    assert fates["command is scaled by [2.0, 2.0, 0.25], not 1.0"] == ("missed", None, None)  # it only stands
    assert found["left_out"] == ["test_always_fails[mujoco]"]
    assert found["summary"] in (tmp_path / "run/report.html").read_text()


def test_the_suites_steady_walk_catches_faults_of_a_public_policy(project, corpus):
    go1, contract = corpus / "playground_go1", ROOT / "policies/public/playground_go1.yaml"
    named = f"--policy={go1}/policy.onnx", f"--robot={go1}/model/scene.xml", f"--contract={contract}"
    kinds = [f"--kind={kind}" for kind in ("term order", "observation scale", "joint order", "gains", "delay")]
    done = project("harness.cli", "audit", str(SUITE / "test_gait.py"), *named, "--jobs=1", "--json", *kinds)
    assert done.returncode == 0, done.stdout + done.stderr
    assert {fault["by"] for fault in json.loads(done.stdout)["faults"]} == {"set-up", "test", "baseline"}


def test_a_release_asserts_on_a_margin_and_keeps_a_found_fall(project, tmp_path, monkeypatch, capsys):
    for name in ("test_falsify.py", "test_margins.py"):
        shutil.copy(SUITE / name, tmp_path / "scenarios")
    write_toppler(tmp_path / "toy.onnx")
    gate = ("pytest", "scenarios", "--policy=toy.onnx", "--engine=mujoco", "--harness-jobs=1", "--harness-report=run")
    release = project(*gate, "--harness-tier=release")
    assert release.returncode == 1
    assert "with no disturbance at all; nothing else is needed" in release.stdout
    assert "action delay margin" in release.stdout
    page = (tmp_path / "run/report.html").read_text()
    assert 'id="margins"' in page
    assert 'id="falsification"' in page

    later = project(*gate)
    assert "FAILED scenarios/test_falsify.py::test_stays_up_where_a_search_found_a_fall" in later.stdout
    assert "`harness diagnose`" in later.stdout
    monkeypatch.chdir(tmp_path)
    assert main(["diagnose", "--policy=toy.onnx", "--run=run", "--jobs=1"]) == 1
    page = (tmp_path / "run/report.html").read_text()
    assert 'id="diagnosis"' in page
    assert 'id="margins"' not in page  # it belonged to the run that was replaced

    write_policy(tmp_path / "other.onnx")
    assert main(["margins", "--policy=other.onnx", "--run=run"]) == 4
    assert "a run of another policy" in capsys.readouterr().err
