"""A full disk, a read-only folder, a second run and a signal lose nothing that was finished."""

import ctypes
import os
import resource
import signal
import subprocess
import sys

import pytest
from loopback import until
from toys import write_policy, write_toppler

from harness import load_run
from harness.results import open_run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it uses Linux's mounts and capabilities")

SUITE = """
import os, time
from harness.metrics import upright
from harness.suite import Scenario, Stand, scenario

@scenario(Stand(), seconds=0.5, trials=2)
def test_first(trials):
    assert trials.rate(upright) >= 1

def test_waits():
    while os.path.exists(hold := os.environ.get("HOLD", "")):
        open(hold + "-reached", "w").close()
        time.sleep(0.05)

def test_last(run):
    size = int(os.environ.get("SIZE", 1))
    assert run(Scenario(Stand(), seconds=size / 2), trials=size).rate(upright) >= 1
"""
GATE = [sys.executable, "-m", "pytest", "test_toy.py", "--engine=mujoco", "--harness-jobs=1", "-pno:cacheprovider"]
PR_CAPBSET_DROP, CAP_DAC_OVERRIDE = 24, 1


@pytest.fixture
def start(tmp_path):
    write_policy(tmp_path / "toy.onnx"), write_toppler(tmp_path / "toppler.onnx")
    (tmp_path / "test_toy.py").write_text(SUITE)
    started = []

    def begin(*options, command=(*GATE, "--policy=toy.onnx"), before=None, **environment):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        given = {"cwd": tmp_path, "env": os.environ | environment, "preexec_fn": before, "start_new_session": True}
        started.append(subprocess.Popen([*command, *options], **given, **pipes))
        return started[-1]

    yield begin
    for process in started:
        process.kill()


@pytest.fixture
def held(start, tmp_path):
    """Starts a run, which waits after its first test until the file `hold` is removed."""

    def begin(*options):
        (tmp_path / "hold").touch()
        process = start(*options, HOLD="hold")
        until((tmp_path / "hold-reached").exists)
        return process

    return begin


def ended(process):
    output = process.communicate(timeout=120)[0]
    assert "Traceback" not in output and "INTERNALERROR" not in output, output  # noqa: PT018
    return process.returncode, output


def outcomes(folder):
    run = open_run(folder)
    assert all(len(run.trace(path.stem)) for path in run.traces.iterdir())
    return [test.outcome for test in run.read().tests]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_traces_that_fill_the_disk_leave_room_for_the_results(start, tmp_path):
    (tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs -o size=1m none disk || exit 99; "$@"; code=$?; cp -r disk/run kept; exit $code'
    private = ["unshare", "--mount", "--map-root-user", "sh", "-c", script, "sh"]
    if subprocess.run([*private, "true"], cwd=tmp_path, capture_output=True).returncode:
        pytest.skip("this system lets no process mount a disk of its own")
    code, output = ended(start("--harness-report=disk/run", command=[*private, *GATE, "--policy=toy.onnx"], SIZE="16"))
    assert (code, "No space left on device" in output) == (1, True), output
    assert outcomes(tmp_path / "kept") == ["pass", "pass", "error"]
    assert "No space left on device" in load_run(tmp_path / "kept").reasons[0]


def test_a_report_that_does_not_fit_is_said_and_can_be_made_later(start, tmp_path):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    code, output = ended(start("--harness-report=run", before=small_files))
    assert (code, "report.html: cannot write there" in output) == (1, True), output
    assert outcomes(tmp_path / "run") == ["pass"] * 3
    assert not list((tmp_path / "run").glob(".*"))
    assert ended(start("report", "run", command=[sys.executable, "-m", "harness.cli"]))[0] == 0


def test_two_runs_at_once_and_then_a_read_only_folder(start, held, tmp_path):
    first = held()
    [folder] = (tmp_path / "reports").iterdir()
    toppler = [*GATE, "--policy=toppler.onnx"]
    code, output = ended(start(f"--harness-report={folder}", command=toppler))
    assert (code, "another run is writing" in output) == (4, True)
    assert ended(start(command=toppler))[0] == 1
    assert load_run(tmp_path / "reports/latest").verdict == "fail"
    (tmp_path / "hold").unlink()
    assert ended(first)[0] == 0
    assert outcomes(tmp_path / "reports/latest") == ["pass"] * 3

    def not_even_as_root():
        ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0)

    before = contents(folder)
    folder.chmod(0o555)
    for command in ([*toppler, f"--harness-report={folder}"], [sys.executable, "-m", "harness.cli", "report", folder]):
        code, output = ended(start(command=command, before=not_even_as_root))
        assert (code, "Permission denied" in output) == (4, True), output
    assert contents(folder) == before


@pytest.mark.parametrize(("how", "code"), [(signal.SIGTERM, 2), (signal.SIGKILL, -9)])
def test_a_signal_to_the_run_and_its_workers(held, tmp_path, how, code):
    os.killpg((process := held("--harness-report=run")).pid, how)
    assert ended(process)[0] == code
    assert (outcomes(tmp_path / "run"), load_run(tmp_path / "run").verdict) == (["pass"], "error")
    assert (tmp_path / "run/report.html").exists() == (how == signal.SIGTERM)


def test_sigterm_ends_a_command_as_ctrl_c_does(start, tmp_path):
    (tmp_path / "terms.py").write_text("import time\nopen('reached', 'w').close()\ntime.sleep(600)")
    (tmp_path / "own.yaml").write_text("{extends: toy.yaml, observation: {terms: ['terms.py:never']}}")
    command = [sys.executable, "-m", "harness.cli", "margins", "--policy=toy.onnx", "--contract=own.yaml"]
    process = start(command=command)
    until((tmp_path / "reached").exists)
    process.terminate()
    assert ended(process)[0] == 2
