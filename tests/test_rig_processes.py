"""Rigs as users run them: real processes, signals and pytest. No test here depends on how fast the machine is."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
import yaml
from rigs import LEGS
from toys import write_policy

from harness import load_run, load_subject
from harness.cli import main
from harness.errors import SimulationError
from harness.execution.rig import open_rig, program, read_rig
from harness.hardware.shared_memory.messages import COMMAND
from harness.hardware.shared_memory.segment import Segment
from harness.resources import SUITE
from harness.scenario import Scenario, Stand
from harness.trace import Ending, read_trace

PATIENT = {"state_timeout": 10, "command_timeout": 10, "sensor_timeout": 10}
SCENARIOS = """
import pytest
from harness.metrics import drift_speed, upright
from harness.suite import Push, Stand, scenario

standing = scenario(Stand(), seconds=0.5, trials=2)

@pytest.mark.listens
@standing
def test_stands(trials):
    assert all([trials.rate(upright) >= 1, trials.median(drift_speed) <= 1])

@standing
def test_has_feet(trials):
    assert trials.median(lambda trace: trace.foot_contact.mean()) > 0

@standing
def test_matches(pair):
    assert pair.rate_gap(upright) <= 0.1

@scenario(Stand(), seconds=0.5, events=[Push(0.1, (0.1, 0))], trials=1)
def test_is_pushed(trials):
    assert trials.rate(upright) >= 1
"""
DRIVE = """
from pathlib import Path
from harness import load_subject
from harness.execution.rig import open_rig, read_rig
from harness.scenario import Scenario, Stand

with open_rig(load_subject("toy.onnx"), read_rig(Path("rig.yaml")), armed=True) as driver:
    print(driver._leash._watchdog.pid, flush=True)
    driver.run(Scenario(Stand(), seconds=100).trial(0), Path("trial.npz"))
    print(driver.fault.cause)
"""
PROGRAM = """
import sys, time
import numpy as np
from harness.hardware.shared_memory.messages import COMMAND
from harness.hardware.shared_memory.segment import Segment
from pathlib import Path

commands, command = Segment(Path("robot")).channel("command", COMMAND), np.zeros((), COMMAND)
command["values"][0], command["values"][3], command["values"][4] = 0.125, 30, 0.5
for _ in range(10_000):
    commands.write(command)
    time.sleep(0.01)
"""


class Lab:
    def __init__(self, path):
        self.path = path
        write_policy(path / "toy.onnx")
        (path / "test_toy.py").write_text(SCENARIOS)
        (path / "pytest.ini").write_text("[pytest]\n")
        self.rig()

    def rig(self, **keys):
        rig = {"kind": "simulated", "shared_memory": {"file": str(self.path / "robot")}, "imu": "base", "trials": 1}
        rig |= {"rate": 200, "listen_seconds": 0.3, "ramp_seconds": 0.1, "damping_seconds": 0.3, "limits": PATIENT}
        (self.path / "rig.yaml").write_text(yaml.safe_dump(rig | keys))

    def pytest(self, *arguments):
        options = ["--policy=toy.onnx", "--rig=rig.yaml", "--engine=mujoco", "--harness-jobs=1", "--harness-report=run"]
        command = [sys.executable, "-m", "pytest", *options, *map(str, arguments)]
        return subprocess.run(command, cwd=self.path, capture_output=True, text=True, timeout=300)

    def outcomes(self):
        return {test.label: (test.outcome, test.message) for test in load_run(self.path / "run").tests}

    @contextmanager
    def python(self, *arguments):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([sys.executable, *arguments], cwd=self.path, text=True, **pipes) as process:
            try:
                yield process
            finally:
                process.kill()


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


def until(is_true):
    deadline = time.monotonic() + 60
    while not is_true():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_an_armed_rig_runs_beside_the_engines(lab):
    lab.rig(simulator={})
    done = lab.pytest("--harness-arm")
    assert done.returncode == 0, done.stdout + done.stderr
    assert {label: outcome for label, outcome in lab.outcomes().items() if "_rig" in label} == {
        "test_stands[simulated_rig]": ("pass", ""),
        "test_has_feet[simulated_rig]": ("not run", "simulated_rig does not measure foot_contact"),
        "test_matches[mujoco-simulated_rig]": ("pass", ""),
        "test_is_pushed[simulated_rig]": ("not run", "a rig cannot push the robot or lay terrain"),
    }
    run = load_run(lab.path / "run")
    assert (run.engines, run.complete) == (("mujoco", "simulated_rig"), True)
    assert "simulated_rig" in (lab.path / "run/report.html").read_text()
    assert not (lab.path / "robot").exists()


def test_unarmed_only_the_timing_is_judged_and_a_slow_link_is_named(lab):
    lab.rig(simulator={"delay": 0.2})
    suite = (SUITE / "test_rig.py").read_text().replace("envelope.usual()", "Scenario(envelope.walk, seconds=0.5)")
    (lab.path / "test_toy.py").write_text(suite)
    assert lab.pytest().returncode == 1
    outcomes = lab.outcomes()
    outcome, message = outcomes["test_keeps_each_stage_within_its_budget[state_age][simulated_rig]"]
    assert (outcome, message.startswith("p99 state_age")) == ("fail", True)
    assert outcomes["test_stays_up[simulated_rig]"][0] == "not run"
    assert "the rig was not armed" in load_run(lab.path / "run").partial_because


def test_a_fault_is_never_a_pass(lab):
    lab.rig(simulator={}, limits=PATIENT | {"temperature": 20})
    assert lab.pytest("--harness-arm", "-k", "_rig").returncode == 1
    assert "the rig is not armed: heat" in lab.outcomes()["test_stands[simulated_rig]"][1]
    write_policy(lab.path / "toy.onnx", bias=1.5)
    lab.rig(simulator={}, limits=PATIENT | {"joint_speed": 3})
    (lab.path / "test_toy.py").write_text(SCENARIOS.replace(">= 1, trials.median(drift_speed) <= 1", ">= 0"))
    assert lab.pytest("--harness-arm", "-k", "stands and _rig").returncode == 1
    assert any(reason.startswith("the rig was stopped. speed") for reason in load_run(lab.path / "run").reasons)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-n2"], "cannot be used with xdist"),
        (["--rig=", "--harness-arm"], "needs --rig"),
        ([], "Start the robot's driver"),
    ],
)
def test_bad_set_up_exits_4(lab, arguments, message):
    done = lab.pytest(*arguments)
    assert (done.returncode, message in done.stderr) == (4, True), done.stderr


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("served"))
    with lab.python(
        "-m", "harness.cli", "rig", "serve", "--rig=rig.yaml", "--policy=toy.onnx", "--seconds=600"
    ) as server:
        assert "simulating in mujoco at 200 Hz" in server.stdout.readline()
        yield lab


def test_check_and_serve_from_the_command_line(served, capsys):
    options = [f"--rig={served.path / 'rig.yaml'}", f"--policy={served.path / 'toy.onnx'}"]
    main(["rig", "check", "--json", *options])
    assert json.loads(capsys.readouterr().out)["facts"]["robot"] == "the harness's simulator"
    assert main(["rig", "serve", "--seconds=1", *options]) == 4
    assert "another robot is publishing" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("victim", "blow"),
    [("controller", "SIGKILL"), ("controller", "SIGSTOP"), ("controller", "SIGINT"), ("watchdog", "SIGKILL")],
)
def test_a_signal_ends_in_damping(served, victim, blow):
    """The journal or the trace survives, too."""
    served.rig(limits=PATIENT | {"command_timeout": 3})
    for left in served.path.glob("trial.*"):
        left.unlink()
    commands, seen = Segment(served.path / "robot").channel("command", COMMAND), []

    def latest(is_wanted, count):
        seen.extend(message["values"][:, : len(LEGS)] for _, message in commands.read())
        return len(seen) >= count and all(map(is_wanted, seen[-count:]))

    def has_flown():
        journal = served.path / "trial.journal"
        return journal.exists() and main(["rig", "recover", str(journal)]) == 0

    with ExitStack() as stack:
        controller = stack.enter_context(served.python("-c", DRIVE))
        watchdog = int(controller.stdout.readline())
        stack.callback(until, lambda: not is_alive(watchdog))
        stack.callback(controller.kill)
        until(has_flown)
        (served.path / "trial.npz").unlink()
        until(lambda: latest(lambda values: values[3].all(), 1))
        os.kill(controller.pid if victim == "controller" else watchdog, getattr(signal, blow))
        until(lambda: latest(lambda values: values[4].all() and not values[:4].any(), 3))
        if blow == "SIGSTOP":
            controller.send_signal(signal.SIGCONT)
        cause = controller.communicate(timeout=60)[0].strip()
    assert cause == ("watchdog failed" if victim == "watchdog" else "controller hung" if blow == "SIGSTOP" else "")
    assert latest(lambda values: not values[3].any(), 3)
    assert (served.path / "trial.npz").exists() or has_flown()
    assert read_trace(served.path / "trial.npz").info.ending is Ending.STOPPED


def is_alive(pid):
    status = Path(f"/proc/{pid}/status")
    return status.exists() and "zombie" not in status.read_text()


def test_a_deploy_program_is_started_for_each_trial(lab, monkeypatch):
    def run(code):
        lab.rig(simulator={"let_go": "at_once"}, program={"run": [sys.executable, "-c", code], "start_seconds": 60})
        with open_rig(load_subject(lab.path / "toy.onnx"), read_rig(lab.path / "rig.yaml")) as bench:
            return bench.run(Scenario(Stand(), seconds=0.2).trial(0), lab.path / "trial.npz")

    monkeypatch.setattr(program, "MOST_LAG", float("inf"))
    assert (run(PROGRAM).target == 0.125).all()
    with pytest.raises(SimulationError, match=r"exited with code 1; see .*trial\.log"):
        run("raise ValueError('no such policy')")
    assert "no such policy" in (lab.path / "trial.log").read_text()
