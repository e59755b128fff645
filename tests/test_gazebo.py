"""Gazebo's process, and its emulated armature."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from optional import installed

from harness.engines.conformance import oracles, specimen
from harness.engines.conformance.bench import command, start
from harness.engines.gazebo import process, sdf
from harness.engines.gazebo.armature import MOST_EXCESS, Armature
from harness.engines.gazebo.server.correction import Correction
from harness.errors import SimulationError
from harness.robot.inertia import mass_matrix
from harness.robot.kinematics import at_rest


@pytest.fixture
def running():
    """A trial that has taken a step, and a function that takes another."""
    robot = specimen("crawler")
    with start(installed("gazebo"), robot, oracles.aloft(robot)) as simulator:
        simulator.step(command(robot))
        yield lambda: simulator.step(command(robot))


def test_a_process_that_dies_is_an_error_and_the_next_trial_gets_a_new_one(running):
    first = process.Process.shared()
    first.child.kill()
    with pytest.raises(SimulationError, match="Gazebo's process died"):
        running()
    assert process.Process.shared().child.pid != first.child.pid


def test_a_process_that_hangs_is_an_error_and_is_killed(running, monkeypatch):
    monkeypatch.setattr(process, "STEP_SECONDS", 0.2)
    child = process.Process.shared().child
    child.send_signal(signal.SIGSTOP)
    with pytest.raises(SimulationError, match=r"no answer in 0\.2 s"):
        running()
    assert child.poll() == -signal.SIGKILL


def test_a_process_retires_once_its_last_world_is_closed(monkeypatch):
    monkeypatch.setattr(process, "MOST_LOADS", 1)
    robot = specimen("pendulum")
    with start(installed("gazebo"), robot, oracles.aloft(robot)) as outer:
        with start(installed("gazebo"), robot, oracles.aloft(robot)) as inner:
            outer.step(command(robot))
            inner.step(command(robot))
        used = process.Process.shared()
        outer.step(command(robot))
    assert not used.is_alive


def test_a_model_that_gazebo_loads_only_in_part_is_an_error(monkeypatch):
    monkeypatch.setattr(sdf, "hull_as_obj", lambda shape: "not a mesh")
    robot = specimen("crawler")
    with start(installed("gazebo"), robot, oracles.aloft(robot)) as simulator, pytest.raises(SimulationError):
        simulator.step(command(robot))


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_the_process_ends_with_a_killed_worker():
    installed("gazebo")
    code = "from harness.engines.gazebo.process import Process; print(Process.shared().child.pid, flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as worker:
        command_line = Path(f"/proc/{int(worker.stdout.readline())}/cmdline")
        assert _read(command_line)
        worker.kill()
    deadline = time.monotonic() + 30
    while _read(command_line):  # a zombie's is empty
        assert time.monotonic() < deadline
        time.sleep(0.05)


def _read(path):
    try:
        return path.read_bytes()
    except OSError:
        return b""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_the_process_has_loopback_alone_and_none_of_the_users_settings(running):
    server = Path(f"/proc/{process.Process.shared().child.pid}")
    if subprocess.run("unshare --user --net --map-root-user true", shell=True, capture_output=True).returncode:
        pytest.skip("this machine allows no network namespace")
    assert (server / "ns/net").readlink() != Path("/proc/self/ns/net").readlink()
    variables = (server / "environ").read_text().split("\0")
    assert "GZ_IP=127.0.0.1" in variables
    assert f"PATH={os.environ['PATH']}" not in variables


def test_the_armature_error_that_a_run_reports_is_gazebos_own():
    """Dry friction is a torque that the correction cannot foresee. It is turned on one joint at a time."""
    gazebo, robot, dt = installed("gazebo"), specimen("crawler", joint_friction=1.0), 1e-4
    joints, responses = len(robot.joints), []
    state = at_rest(np.zeros(joints))
    state.base_pos_w[2] = 20
    for signs in 1 - 2 * np.eye(joints + 1, joints):
        state.joint_vel[:] = 0.1 * signs
        with start(gazebo, robot, state, dt=dt) as simulator:
            responses.append((simulator.step(command(robot)).state.joint_vel[0, 0] - state.joint_vel) / dt)
    measured = (np.array(responses[:-1]) - responses[-1]) / 2
    true = np.linalg.inv(mass_matrix(robot, robot.links, robot.joint_values("armature"), state))[6:, 6:]
    (stated,) = re.findall(r"off by (\d+)%", " ".join(gazebo.not_honoured(robot)))
    assert int(stated) == pytest.approx(100 * np.linalg.norm(measured - true) / np.linalg.norm(true), abs=1)


def test_the_correction_settles_on_the_asked_torque_when_the_joints_are_held(bundle):
    robot = bundle("unitree_rl_lab_g1").robot
    state, own = oracles.aloft(robot), robot.joint_values("armature")
    armature, torque = Armature(robot, robot.links, own, state), np.linspace(-5, 5, len(own))
    correction, responses = Correction(len(own)), armature.responses(state.joint_pos)
    correction.follow(*responses)
    for _ in range(100):
        corrected = correction.correct(torque)
        correction.observe(0 * torque)
    np.testing.assert_allclose(corrected, torque, atol=1e-3)
    true = np.linalg.inv(mass_matrix(robot, robot.links, own, state))[6:, 6:]
    assert np.linalg.eigvals(np.linalg.solve(responses[0], true)).real.max() <= MOST_EXCESS + 1e-4
