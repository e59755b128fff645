import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from harness.cli import main
from harness.engines.gazebo import environment
from harness.engines.physx import PhysX
from harness.errors import SetupError

ROOT = Path(__file__).parents[1]
HEAVY = """
from harness.engines.pybullet import PyBullet
from harness.engines.pybullet.client import Client


class Sticky(Client):
    def set_armature(self, armature):
        super().set_armature(2 * armature)


class Heavy(PyBullet):
    def _simulation(self, world):
        return Sticky(self.robot, self.physics, world)
"""


def harness(*arguments, **variables):
    command = [sys.executable, "-m", "harness.cli", *arguments]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, cwd=ROOT)


def test_a_missing_engine_is_listed_with_its_install_command(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("HARNESS_GAZEBO", str(tmp_path))
    assert main(["engines"]) == 0
    printed = capsys.readouterr().out
    assert "not installed" in printed
    assert "Install gazebo with: harness engines --install gazebo" in printed


@pytest.mark.parametrize("command", ["rollout", "run"])
def test_a_missing_engine_exits_4_with_its_install_command(command, tmp_path):
    report = ["--harness-report", str(tmp_path / "run")] * (command == "run")
    done = harness(
        command, "--policy", "policies/walker.onnx", "--engine", "gazebo", *report, HARNESS_GAZEBO=str(tmp_path)
    )
    assert done.returncode == 4
    assert "harness engines --install gazebo" in done.stdout + done.stderr


def test_a_missing_package_names_its_extra(monkeypatch):
    monkeypatch.setattr(PhysX, "package", "a-package-that-is-not-installed")
    with pytest.raises(SetupError, match=r"pip install 'legged-harness\[physx\]'"):
        PhysX.version()


def test_the_users_robot_is_measured_in_each_engine(capsys):
    assert main(["engines", "--robot", "biped", "--engine", "mujoco", "--engine", "pybullet"]) == 0
    printed = capsys.readouterr().out
    for words in "total mass", "link inertia", "joint accelerations", "foot friction", "pybullet does not honour":
        assert words in printed


def test_an_engine_from_another_package_is_found_and_its_fault_shows(tmp_path):
    (tmp_path / "heavy.py").write_text(HEAVY)
    (record := tmp_path / "heavy-1.0.dist-info").mkdir()
    (record / "METADATA").write_text("Name: heavy\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text("[harness.engines]\nheavy = heavy:Heavy\n")
    done = harness(
        "engines", "--engine", "heavy", "--conformance", "--json", PYTHONPATH=f"{tmp_path}{os.pathsep}{ROOT}"
    )
    (found,) = json.loads(done.stdout)["engines"]
    assert done.returncode == 1
    assert found["checks"]["pendulum_period"]["outcome"] == found["checks"]["joint_accelerations"]["outcome"] == "fail"
    assert found["checks"]["free_fall"]["outcome"] == "pass"


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["--engine", "physics"], "Did you mean 'physx'"),
        (["--install", "physx"], "pip install"),
        (["--install", "gazebo"], "holds other files"),
    ],
)
def test_bad_input_exits_4(arguments, advice, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("HARNESS_GAZEBO", str(tmp_path))
    (tmp_path / "thesis.tex").touch()
    assert main(["engines", *arguments]) == 4
    assert advice in capsys.readouterr().err


def test_a_conda_client_that_fails_is_reported(tmp_path, monkeypatch):
    (client := tmp_path / "micromamba").write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/asked\nexit 1\n')
    client.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("HARNESS_GAZEBO", str(tmp_path / "gazebo"))
    with pytest.raises(SetupError, match="could not install Gazebo"):
        environment.create()
    assert f"--prefix {tmp_path / 'gazebo'}" in (tmp_path / "asked").read_text()
