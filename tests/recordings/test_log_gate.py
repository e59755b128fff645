"""The suite's tests of recordings, in a project that lists some."""

import shutil
import subprocess
import sys

import numpy as np
import yaml

from harness import load_run
from harness.resources import DEMO_POLICY, SUITE
from harness.rollout import load_subject, simulate
from harness.scenario import Scenario, Walk

UNITS = {"joint_pos": "rad", "target": "rad", "base_quat_w": "wxyz", "base_ang_vel_b": "rad/s", "command": "SI"}


def test_a_project_gates_on_its_recordings(tmp_path):
    subject = load_subject(DEMO_POLICY)
    [trace] = simulate(subject, "mujoco", [Scenario(Walk(0.4), seconds=2).trial(0)])
    np.savez(tmp_path / "log.npz", **{name: trace.channels[name] for name in UNITS})
    sound = {
        "file": "log.npz",
        "base": "free",
        "joints": subject.robot.joint_names,
        "time": {"rate": 1 / trace.info.dt},
    }
    sound |= {name: {"columns": f"{name}[{{i}}]", "unit": unit} for name, unit in UNITS.items()}
    mappings = {
        "sound": sound,
        "bent": sound | {"target": sound["target"] | {"offset": 0.4}, "command": None},
        "reckless": sound | {"target": None, "command": sound["command"] | {"offset": [20, 20, 0]}},
    }
    for name, mapping in mappings.items():
        (tmp_path / f"{name}.yaml").write_text(yaml.safe_dump(mapping))
    (tmp_path / "harness.yaml").write_text(f"recordings: [{', '.join(f'{name}.yaml' for name in mappings)}]")
    (tmp_path / "pytest.ini").write_text("[pytest]\n")
    shutil.copy(SUITE / "test_recordings.py", tmp_path)
    options = ["--engine=mujoco", "--harness-trials=2", "--harness-jobs=1", "--harness-report=run"]
    command = [sys.executable, "-m", "pytest", f"--policy={DEMO_POLICY}", *options]

    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=240)
    assert done.returncode == 1, done.stdout + done.stderr
    measurements = [m for test in load_run(tmp_path / "run").tests for m in test.measurements if m.check]
    assert {(m.case, m.metric): m.check.outcome for m in measurements if m.metric != "warnings"} == {
        ("sound", "worst_position_error"): "pass",
        ("bent", "worst_position_error"): "fail",
        ("reckless", "position_error"): "measured",
        ("sound", "upright"): "pass",
        ("reckless", "upright"): "fail",
    }
    page = (tmp_path / "run" / "report.html").read_text()
    assert all(part in page for part in ('id="recordings"', "<h3>bent</h3>", "Spectrum"))

    (tmp_path / "log.npz").unlink()
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=240)
    assert (done.returncode, "log.npz: the log does not exist" in done.stdout + done.stderr) == (4, True)
