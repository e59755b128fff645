"""The plugin as users run it: pytest in a project of their own."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from toys import write_policy, write_toppler

from harness import load_run

SUITE = '''
import pytest
from harness.metrics import drift_speed, servo_error, upright
from harness.suite import Limit, Push, Stand, Uniform, scenario

STILL = Limit("still", fail=0.05, why="tables do not walk")
standing = scenario(Stand(), seconds=1, friction=Uniform(0.5, 1), events=[Push(0.2, (0.1, 0))], trials=3)

@standing
def test_stands(trials):
    """It stands."""
    trials.report(servo_error)
    assert trials.rate(upright) >= 0.8

@pytest.mark.extended
@standing
def test_is_still(trials):
    assert trials.median(drift_speed) <= STILL

@standing
def test_matches(pair):
    assert pair.rate_gap(upright) <= 0.1
'''
SLOW = """
def test_says_so():
    open("reached", "w").close()

@scenario(Stand(), seconds=3000, trials=2)
def test_takes_long(trials):
    assert trials.rate(upright) >= 1
"""
MUJOCO = "--engine=mujoco"


class Project:
    def __init__(self, path):
        self.path = path
        (path / "scenarios").mkdir(parents=True)
        (path / "pytest.ini").write_text("[pytest]\n")
        self.suite(SUITE)
        write_policy(path / "toy.onnx")
        write_toppler(path / "toppler.onnx")

    def suite(self, text, name="test_toy.py"):
        (self.path / "scenarios" / name).write_text(text)

    def start(self, *arguments, policy="toy.onnx", report="run", tests="scenarios"):
        options = [f"--policy={policy}"] * bool(policy) + [f"--harness-report={report}"] * bool(report)
        command = [sys.executable, "-m", "pytest", tests, "--harness-jobs=1", *options, *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(command, cwd=self.path, text=True, start_new_session=True, **pipes)

    def run(self, *arguments, **named):
        process = self.start(*arguments, **named)
        output = process.communicate(timeout=120)[0]
        return process.returncode, output

    def saved(self, name="run"):
        return load_run(self.path / name)

    def outcomes(self, name="run"):
        return {test.label: test.outcome for test in self.saved(name).tests}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "my projét")


def test_a_run_is_the_same_with_two_workers_and_under_xdist(project):
    code, output = project.run("--harness-jobs=2", "--junitxml=junit.xml", report=None)
    assert (code, "PASS: fit to ship" in output) == (0, True)
    first = project.path / "reports" / "latest"
    raw = json.loads((first / "results.json").read_text())
    assert (raw["format"], raw["verdict"], raw["complete"]) == (1, "pass", True)
    assert (first / "report.html").is_file()
    tests = {test.label: test for test in load_run(first).tests}
    assert tests["test_is_still[mujoco]"].left_to_release == ("pybullet",)
    assert "rate upright" in {p.get("name") for p in ElementTree.parse(project.path / "junit.xml").iter("property")}

    assert project.run("-n", "2")[0] == 0
    assert project.outcomes() == dict.fromkeys(tests, "pass")
    assert project.saved().complete
    traces = sorted((first / "traces").iterdir())
    assert len(traces) == 6  # three trials in two engines, shared by all four tests
    for trace in traces:
        with np.load(trace) as one, np.load(project.path / "run" / "traces" / trace.name) as other:
            assert all(np.array_equal(one[name], other[name]) for name in one)


def test_a_failure_gives_its_evidence_and_x_stops_the_rest(project):
    project.suite(SUITE + SLOW)
    code, output = project.run(MUJOCO, "-x", policy="toppler.onnx")
    assert code == 1
    assert "upright in 0 of 3 trials (95% interval 0-71%), needed at least 80%" in output
    assert "first fall: trial 0 at 0." in output
    assert "harness replay run/traces/stands-mujoco-0" in output
    assert (project.saved().verdict, project.saved().complete) == ("fail", False)


@pytest.mark.parametrize(
    ("arguments", "tests"),
    [(["-k", "stands", "-n", "1"], "scenarios"), (["--harness-trials=2"], "scenarios"), ([], "scenarios/test_toy.py")],
)
def test_a_partial_run_is_never_fit_to_ship(project, arguments, tests):
    project.suite("def test_other(): assert 1 + 1 == 2", "test_other.py")
    code, output = project.run(MUJOCO, *arguments, tests=tests)
    assert (code, project.saved().verdict, project.saved().complete) == (0, "pass", False)
    assert "PASS (partial)" in output
    assert "fit to ship" not in output


def test_a_run_in_which_everything_skips_is_an_error(project):
    assert project.run(MUJOCO, "-k", "matches")[0] == 1
    assert project.saved().verdict == "error"
    assert project.saved().tests[0].message == "it needs two engines"


@pytest.mark.parametrize(
    ("arguments", "policy", "message"),
    [
        ([], None, "need a policy"),
        (["-n", "1"], None, "need a policy"),
        ([], "gone.onnx", "gone.onnx: the policy does not exist"),
        (["--engine=mujocco"], "toy.onnx", "Did you mean 'mujoco'"),
        (["--harness-trials=0"], "toy.onnx", "--harness-trials must be"),
        (["--harness-settings=bad.yaml"], "toy.onnx", "unknown limit 'stil'. Did you mean 'still'"),
        (["--harness-baseline=nowhere"], "toy.onnx", "the baseline does not exist"),
    ],
)
def test_bad_set_up_exits_4_before_any_trial(project, arguments, policy, message):
    (project.path / "bad.yaml").write_text("limits: {stil: 1}")
    code, output = project.run(*arguments, policy=policy)
    assert (code, message in output, "Traceback" in output) == (4, True, False), output
    assert not list(project.path.rglob("*.npz"))


def test_a_policy_path_that_changes_the_config_file_is_caught(project):
    other = project.path.parent / "training"
    other.mkdir()
    (other / "pytest.ini").write_text("[pytest]\n")
    command = [sys.executable, "-m", "pytest", "--policy", str(write_policy(other / "toy.onnx")), "scenarios"]
    done = subprocess.run(command, cwd=project.path, capture_output=True, text=True)
    assert (done.returncode, "--policy=PATH" in done.stderr) == (4, True)


def test_someone_elses_files_are_never_replaced(project):
    (project.path / "run").mkdir()
    (project.path / "run" / "results.json").write_text("[1, 2]")
    assert project.run()[0] == 4
    assert (project.path / "run" / "results.json").read_text() == "[1, 2]"


def test_ini_keys_a_waiver_and_the_run_fixture(project):
    (project.path / "pytest.ini").write_text("[pytest]\nharness_policy = toppler.onnx\nharness_engines = mujoco\n")
    (project.path / "harness.yaml").write_text("waivers: {test_stands: it is a toppler, still: so is this}")
    search = "def test_search(run):\n    assert run(Scenario(Stand(), seconds=2), trials=2).rate(upright) <= 1\n"
    project.suite(f"{SUITE}\nfrom harness.suite import Scenario\n{search}")
    code, output = project.run(policy=None)
    assert (code, "waived: test_stands[mujoco]: upright in 0 of 3" in output) == (0, True)
    assert list(project.outcomes().values()) == ["waived", "waived", "not run", "pass"]


def test_a_regression_from_an_earlier_policy_fails_a_run_whose_tests_pass(project):
    write_policy(project.path / "sagging.onnx", bias=0.5)
    code, output = project.run(MUJOCO, "--harness-baseline=toy.onnx", "--junitxml=junit.xml", policy="sagging.onnx")
    assert (code, "worse than the baseline: test_stands[mujoco] servo_error" in output) == (1, True)
    assert "fail" not in project.outcomes().values()
    assert ElementTree.parse(project.path / "junit.xml").find("testsuite").get("failures") == "1"
    assert project.run(MUJOCO, "--harness-baseline=run", policy="sagging.onnx")[0] == 0


def members(process):
    """Live processes in the session that `process` leads, with their command lines."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if os.getsid(int(folder.name)) == process.pid and (command := (folder / "cmdline").read_text()):
                found[int(folder.name)] = command
    return found


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def stuck(project):
    """A run that has finished some tests and is simulating a very long one."""
    project.suite(SUITE + SLOW)
    process = project.start(MUJOCO)
    wait_until((project.path / "reached").exists)
    yield process
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.communicate()


linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


@linux_only
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_keeps_what_finished_and_leaves_no_process(project, stuck, how):
    (os.killpg if how == signal.SIGINT else os.kill)(stuck.pid, how)
    assert stuck.wait(60) != 0
    wait_until(lambda: not members(stuck))
    assert project.saved().verdict == "error"
    assert len(list(project.path.rglob("*.npz"))) == 3
    if how != signal.SIGKILL:
        assert project.outcomes()["test_stands[mujoco]"] == "pass"


@linux_only
def test_a_killed_worker_is_an_error_that_names_the_trial(project, stuck):
    def kill_workers():
        for pid, command in members(stuck).items():
            if "popen_loky" in command:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        return stuck.poll() is not None

    wait_until(kill_workers)
    assert (stuck.returncode, project.saved().verdict) == (1, "error")
    assert "trial takes_long-mujoco-0 gave no result: its worker died" in project.saved().reasons[0]


def test_loading_the_plugin_imports_nothing_heavy():
    heavy = "{'numpy', 'mujoco', 'pybullet', 'onnxruntime', 'pydantic', 'scipy', 'pandas', 'matplotlib'}"
    code = f"import sys, harness.plugin, harness.cli; harness.cli.build_app(); print({heavy} & sys.modules.keys())"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
