"""Two real runs in a project made by `harness init`, with markup in every name that a user chooses."""

import os
import shutil
import subprocess
import sys
from html import escape

import pytest

from harness.cli import main
from harness.resources import DEMO_POLICY, built_in_robots

JOINT = "<i>$^$_knee"
CONTRACT = DEMO_POLICY.with_suffix(".yaml").read_text().replace("companion:", "# companion:")
SUITE = """
from harness.metrics import arrived, peak_tilt, upright
from harness.suite import Box, Follow, Limit, Push, Scenario, Stand, Terrain, Uniform, Walk, scenario

STEADY = Limit("steady", warn=1e-4, fail=1e-3, why="Nothing is this steady.")
CASES = {"=1+1": 0.6, "</script><img src=x onerror=alert(1)> `|` @someone": 0.9}

@scenario(lambda _: {case: Scenario(Walk(0.4), seconds=1.5, friction=mu) for case, mu in CASES.items()}, trials=8)
def test_walks(trials):
    assert trials.rate(upright) >= 0.8

@scenario(Stand(), seconds=2, events=[Push(0.3, (0, 4.0))], friction=Uniform(0.8, 1), trials=2)
def test_takes_a_blow(trials):
    assert trials.rate(upright) >= 0.8

@scenario(Stand(), seconds=0.5, trials=2)
def test_is_steady(trials):
    assert trials.median(peak_tilt) <= STEADY

@scenario(Follow([(3, 0)], 0.4), seconds=0.5, terrain=Terrain([Box((1, 0, 0), (1, 1, 0.1))]), trials=2)
def test_climbs(trials):
    assert trials.rate(arrived).not_gated("no terrain is claimed")

def test_is_quick(latency):
    assert latency.inference.percentile(50) <= 1000
"""


@pytest.fixture(scope="session")
def program():
    """Find a program on PATH. CI must have them all."""

    def find(name):
        if not (path := shutil.which(name)):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not on PATH")
        return path

    return find


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    assert main(["init", str(folder)]) == 0
    (folder / "test_own.py").write_text(SUITE)
    (folder / "harness.yaml").write_text("waivers: {steady: It sways <b>on purpose</b>.}")
    (folder / "robot.xml").write_text(built_in_robots()["biped"].read_text().replace("left_knee", escape(JOINT)))
    return folder


def gate(project, name, contract, *options):
    policy = project / f"{name}.onnx"
    shutil.copy(DEMO_POLICY, policy)
    policy.with_suffix(".yaml").write_text(contract.replace("left_knee", JOINT))
    folder = project / "reports" / ("limp" if name == "limp" else "sound")
    command = [sys.executable, "-m", "pytest", "test_own.py", f"--policy={policy}", "--robot=robot.xml"]
    command += ["--harness-jobs=1", f"--harness-report={folder}", f"--junitxml={folder}.xml", *options]
    done = subprocess.run(command, cwd=project, capture_output=True, text=True)
    assert done.returncode == 1, done.stdout + done.stderr
    return folder


@pytest.fixture(scope="session")
def run(project):
    """The walker in two engines. It fails `test_takes_a_blow` alone."""
    return gate(project, "<script>alert(1)", CONTRACT)


@pytest.fixture(scope="session")
def limp_run(project, run):
    """The same with no stiffness in the joints, against that baseline."""
    (project / "base.yaml").write_text(CONTRACT.replace("left_knee", JOINT))
    return gate(project, "limp", "extends: base.yaml\nkp: 1\n", "--engine=mujoco", f"--harness-baseline={run}")


@pytest.fixture
def copy(run, tmp_path):
    """A copy of the run, to alter."""
    return shutil.copytree(run, tmp_path / "copy")
