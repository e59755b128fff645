"""What makes a verdict come soon: few imports, a robot that a worker keeps, and cheap tests first."""

import pickle
import subprocess
import sys
from itertools import product

import mujoco
import numpy as np
import onnx
import pytest
from test_plugin import MUJOCO, SLOW, SUITE, Project
from toys import TABLE, write_policy

from harness import load_subject
from harness.controller import load_network
from harness.engines.mujoco.callbacks import without_callbacks
from harness.engines.mujoco.model import build_model
from harness.resources import DEMO_POLICY
from harness.resources import SUITE as RELEASE_SUITE
from harness.scenario import Terrain, terrains


def modules_after(code):
    listing = f"import sys\n{code}\nprint(*sys.modules)"
    return set(
        subprocess.run([sys.executable, "-c", listing], capture_output=True, text=True, check=True).stdout.split()
    )


@pytest.mark.parametrize("code", ["import harness.plugin", "from harness.cli import main; main(['--help'])"])
def test_help_and_the_plugin_load_no_numerical_library(code):
    assert not modules_after(code) & {"numpy", "mujoco", "onnxruntime", "pandas", "pydantic"}


def test_a_gate_opens_without_the_libraries_that_only_some_runs_need(tmp_path):
    subject = f"harness.load_subject({str(write_policy(tmp_path / 'toy.onnx'))!r})"
    loaded = modules_after(f"import harness.plugin.gate, harness.analysis.lint as l; l.lint({subject})")
    assert "mujoco" in loaded
    assert not loaded & {"onnx", "hypothesis", "scipy.special", "matplotlib", "pandas"}


def test_a_quick_run_and_its_report_need_neither_hypothesis_nor_pyplot(tmp_path):
    chosen = ["-k", "alternates or search", "--engine=mujoco", "--harness-trials=1", f"--harness-report={tmp_path}"]
    loaded = modules_after(f"import pytest; pytest.main({[str(RELEASE_SUITE), f'--policy={DEMO_POLICY}', *chosen]})")
    assert "Phase portrait" in (tmp_path / "report.html").read_text()
    assert not loaded & {"hypothesis", "matplotlib.pyplot"}


def test_garbage_is_collected_in_tests_and_after_the_run(tmp_path):
    (file := tmp_path / "test_it.py").write_text(
        "import gc\ndef test_it(subject):\n    print('during', gc.isenabled())"
    )
    arguments = [str(file), "-s", f"--policy={DEMO_POLICY}", "--engine=mujoco", f"--harness-report={tmp_path / 'run'}"]
    code = f"import gc, pytest; pytest.main({arguments}); print('after', gc.isenabled(), gc.get_freeze_count())"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "during True" in printed
    assert "after True 0" in printed


def test_onnx_still_imports_after_its_messages_were_used_alone(tmp_path):
    subject = f"harness.load_subject({str(write_policy(tmp_path / 'toy.onnx'))!r})"
    check = "onnx.checker.check_model(onnx.load_from_string(subject.network.graph))"
    assert "onnx" in modules_after(f"import harness; subject = {subject}; import onnx; {check}")


def test_weights_beside_the_policy_are_read(tmp_path):
    whole, split = write_policy(tmp_path / "whole.onnx"), tmp_path / "split.onnx"
    onnx.save(onnx.load(whole), split, save_as_external_data=True, location="weights", size_threshold=0)
    networks = load_network(whole), load_network(split)
    (tmp_path / "weights").unlink()
    feeds = networks[0].random_feeds(3)
    np.testing.assert_array_equal(*(network(feeds)["actions"] for network in networks))


def test_a_robot_that_is_sent_twice_arrives_as_one_object(tmp_path):
    subject = load_subject(write_policy(tmp_path / "toy.onnx"))
    first, second = (pickle.loads(pickle.dumps(subject)).robot for _ in range(2))
    assert first is second
    assert (first.digest, first.feet) == (subject.robot.digest, subject.robot.feet)


def test_x_runs_the_cheap_tests_first(tmp_path):
    project = Project(tmp_path)
    header, tests = SUITE.split("@standing", 1)
    project.suite(f"{header}{SLOW}@standing{tests}")
    assert project.run("-x", MUJOCO, policy="toppler.onnx")[0] == 1
    assert project.outcomes()["test_stands[mujoco]"] == "fail"
    assert "test_takes_long[mujoco]" not in project.outcomes()


def test_mujocos_profiler_is_off_only_while_a_batch_steps():
    model = mujoco.MjModel.from_xml_string(TABLE)
    data = mujoco.MjData(model)
    with without_callbacks():
        mujoco.mj_step(model, data)
    assert data.timer[mujoco.mjtTimer.mjTIMER_STEP].duration == 0
    mujoco.mj_step(model, data)
    assert data.timer[mujoco.mjtTimer.mjTIMER_STEP].duration > 0


def test_hulls_that_are_kept_between_terrains_are_the_hulls_of_the_flat_model(bundle):
    robot, grounds = bundle("unitree_rl_gym_g1").robot, (Terrain(), terrains.step(0.1), terrains.step(0.2))
    flat, *stepped = (build_model(robot, ground, 0.002, "explicit", False) for ground in grounds)
    assert flat.nmesh
    for model, name in product(stepped, ("mesh_vert", "mesh_graph", "mesh_pos", "mesh_quat")):
        np.testing.assert_array_equal(getattr(model, name), getattr(flat, name))
