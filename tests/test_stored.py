"""What release 0.1.0 stored opens whole, and means what it meant."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from harness import load_run, load_subject
from harness.analysis.audit import Audit
from harness.analysis.diagnosis import Diagnosis
from harness.analysis.falsification import Falsification
from harness.analysis.margins import Margins
from harness.analysis.replay import replay
from harness.cli import main
from harness.results import open_run
from harness.trace import read_trace

STORED = Path(__file__).parent / "stored"
RUN = STORED / "run"
TRACES = sorted(RUN.glob("traces/*.npz"))


@pytest.fixture
def copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))


def assert_kept(stored, opened, where=""):
    """Every stored value is still there. Later releases may add keys."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_kept(value, opened[key], f"{where}.{key}")
    elif isinstance(stored, list):
        for index, pair in enumerate(zip(stored, opened, strict=True)):
            assert_kept(*pair, f"{where}.{index}")
    else:
        assert opened == stored, where


def test_the_results_lose_nothing():
    assert_kept(json.loads((RUN / "results.json").read_text()), json.loads(load_run(RUN).model_dump_json()))


@pytest.mark.parametrize("kind", [Audit, Diagnosis, Falsification, Margins])
def test_an_analysis_loses_nothing(kind):
    [path], [opened] = RUN.glob(f"analysis/{kind.name}.*"), kind.attached(open_run(RUN))
    assert_kept(json.loads(path.read_text()), json.loads(opened.model_dump_json()))


@pytest.mark.parametrize("path", TRACES, ids=lambda path: path.stem)
def test_a_trace_loses_nothing(path):
    trace = read_trace(path)
    with np.load(path) as archive:
        stored = dict(archive)
    assert_kept(json.loads(stored.pop("info").item()), json.loads(trace.info.model_dump_json()))
    assert trace.channels.keys() == stored.keys()
    assert all(np.array_equal(trace.channels[name], values) for name, values in stored.items())


@pytest.mark.parametrize("contract", ["written.yaml", "walker.yaml", "run/contract.yaml"])
def test_a_contract_keeps_its_digests(copy, contract):
    subject = load_subject("walker.onnx", shutil.copy(contract, "given.yaml"))
    digests = {"policy": subject.network.digest, "contract": subject.contract.digest, "robot": subject.robot.digest}
    assert digests.items() <= load_run(RUN).provenance.hashes.items()


def test_it_is_reported(copy):
    assert main(["report", "run"]) == 0
    page = Path("run/report.html").read_text()
    assert all(text in page for text in ("test_takes_a_blow", "push from behind", "action scale"))
    trials = pd.read_csv("run/trials.csv").drop_duplicates("trial")
    assert (sorted(trials.trial), trials.success.sum()) == ([path.stem for path in TRACES], 4)


@pytest.mark.parametrize("name", ["walks-mujoco-1", "walks-pybullet-1", "takes_a_blow-mujoco-0", "climbs-mujoco-0"])
def test_a_trial_is_replayed(copy, name):
    """Bits are promised only on the machine that made it."""
    result = replay(Path("run/traces", name))
    assert result.is_same_policy
    assert result.again.info.ending == result.saved.info.ending
    np.testing.assert_allclose(result.again.joint_pos[:20], result.saved.joint_pos[:20], atol=1e-3)


def test_it_is_a_baseline_for_a_new_run(copy):
    command = [sys.executable, "-m", "pytest", "suite.py", "--policy=walker.onnx", "--harness-jobs=1"]
    done = subprocess.run([*command, "--harness-baseline=run", "--harness-report=new"], capture_output=True, text=True)
    assert done.returncode == 1, done.stdout + done.stderr
    old, new = load_run("run"), load_run("new")
    assert [(test.outcome, test.scenarios) for test in new.tests] == [(t.outcome, t.scenarios) for t in old.tests]
    assert new.provenance.hashes == old.provenance.hashes
    assert new.comparison.changes
    assert not new.comparison.reasons
    assert main(["compare", "run", "new", "--html", "both.html"]) == 0
    assert main(["compare", "new", "run"]) == 0
