"""`harness compare`, `replay` and `init`."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from harness import load_run
from harness.cli import main
from harness.resources import DEMO_POLICY, SUITE
from harness.results import open_run
from harness.results.settings import Settings, find_settings
from harness.trace import write_trace

TRIAL = "traces/takes_a_blow-mujoco-1"


@pytest.fixture
def harness(capsys):
    def call(*arguments):
        capsys.readouterr()
        return main(list(map(str, arguments))), "".join(capsys.readouterr())

    return call


def alter(folder, **changes):
    open_run(folder).write(load_run(folder).model_copy(update=changes))


def test_compare_passes_a_failed_run_that_is_no_worse(harness, run, copy):
    code, output = harness("compare", run, copy)
    assert (code, "no regression" in output) == (0, True)


def test_compare_ranks_runs_and_leaves_them_alone(harness, run, limp_run, copy, tmp_path):
    def contents():
        return {path: path.read_bytes() for path in run.parent.rglob("*") if path.is_file()}

    before = contents()
    code, output = harness("compare", run, limp_run, copy, "--json", "--html", tmp_path / "new" / "page.html")
    result = json.loads(output)
    assert (code, result["verdict"]) == (1, "fail")
    assert [each["run"] for each in result["ranking"]] == [str(run), str(copy), str(limp_run)]
    assert harness("compare", run, limp_run, "--html", run / "report.html")[0] == 4
    assert contents() == before


def test_compare_honours_margins(harness, run, limp_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("harness.yaml").write_text("margins: {upright: 1, peak_tilt: 10}")
    assert harness("compare", run, limp_run)[0] == 0
    Path("harness.yaml").write_text("margins: {uprigth: 1}")
    code, output = harness("compare", run, limp_run)
    assert (code, "Did you mean 'upright'" in output) == (4, True)


def test_compare_needs_evidence_in_the_release_tier(harness, run, copy):
    alter(copy, tier="release")
    code, output = harness("compare", run, copy)
    assert (code, "INCONCLUSIVE" in output) == (1, True)


@pytest.mark.parametrize("trial", [TRIAL, "traces/takes_a_blow-pybullet-1.npz"])
def test_replay_reproduces_a_trial_from_a_moved_run(harness, copy, trial):
    contract = copy / "contract.yaml"
    contract.write_text(contract.read_text().replace("robot.xml", "gone.xml"))
    code, output = harness("replay", copy / trial)
    assert (code, output.startswith("reproduced exactly: trial 1")) == (0, True)


def test_replay_finds_the_smallest_difference(harness, copy):
    trace = open_run(copy).trace(Path(TRIAL).name)
    trace.torque[20, 3] *= 1 + 1e-6
    write_trace(trace, copy / f"{TRIAL}.npz")
    code, output = harness("replay", copy / TRIAL, "--json")
    assert (code, json.loads(output)["parts_at"]) == (1, pytest.approx(20 * trace.info.dt))


def test_replay_names_a_policy_that_moved_or_changed(harness, copy, tmp_path):
    made, path = load_run(copy).provenance, tmp_path / "policy.onnx"
    alter(copy, provenance=made.model_copy(update={"policy": str(path), "hashes": made.hashes | {"policy": "0" * 64}}))
    code, output = harness("replay", copy / TRIAL)
    assert (code, "no longer at" in output) == (4, True)
    shutil.copy(DEMO_POLICY, path)
    code, output = harness("replay", copy / TRIAL)
    assert (code, "has changed since the run" in output) == (4, True)
    assert "the policy was 00000000" in harness("replay", copy / TRIAL, "--policy", path)[1]


def test_replay_runs_no_python_from_a_run_unasked(harness, copy, tmp_path):
    (tmp_path / "terms.py").write_text("raise SystemExit(7)")
    contract = yaml.safe_load((copy / "contract.yaml").read_text())
    contract["observation"]["terms"].append({"term": f"{tmp_path}/terms.py:own"})
    (copy / "contract.yaml").write_text(yaml.safe_dump(contract))
    code, output = harness("replay", copy / TRIAL)
    assert (code, "--trust" in output) == (4, True)


def test_replay_suggests_a_trial(harness, run):
    code, output = harness("replay", run / "traces" / "takes_a_blow-mujoco1")
    assert (code, "Did you mean 'takes_a_blow-mujoco-1'" in output) == (4, True)
    assert harness("replay", run)[0] == 4


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere there is always a display")
def test_the_viewer_says_what_it_lacks(harness, run, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR"):
        monkeypatch.delenv(name, raising=False)
    code, output = harness("replay", run / TRIAL, "--view")
    assert (code, "the viewer needs" in output) == (4, True)


def test_init_overwrites_nothing(harness, tmp_path):
    (tmp_path / "scenarios").mkdir()
    own = {"harness.yaml": "# mine", "scenarios/test_gait.py": "# mine", "pyproject.toml": "[tool.pytest.ini_options]"}
    for name, text in own.items():
        (tmp_path / name).write_text(text)
    assert harness("init", tmp_path)[0] == 0
    assert {name: (tmp_path / name).read_text() for name in own} == own
    assert not (tmp_path / "pytest.ini").exists()
    assert {path.name for path in (tmp_path / "scenarios").iterdir()} == {path.name for path in SUITE.glob("*.py")}
    assert harness("init", tmp_path / "harness.yaml")[0] == 4


def test_the_starter_settings_are_empty_and_their_examples_are_real(harness, tmp_path):
    harness("init", tmp_path)
    assert find_settings(None, tmp_path) == Settings()
    settings = tmp_path / "harness.yaml"
    settings.write_text(re.sub("(?m)^#  ", "  ", settings.read_text()))
    suite = "".join(path.read_text() for path in SUITE.glob("*.py"))
    examples = find_settings(None, tmp_path)
    assert all([examples.limits, examples.waivers, examples.margins])
    examples.check_names(*(re.findall(name, suite) for name in (r'Limit\(\s*"(\w+)', r"def (\w+)", r"\w+")))


def test_the_workflow_passes_actionlint(project, program):
    done = subprocess.run([program("actionlint"), project / ".github/workflows/gate.yml"], capture_output=True)
    assert done.returncode == 0, done.stdout


def test_the_workflow_gates_a_policy_and_shows_the_summary(harness, tmp_path):
    harness("init", tmp_path)
    steps = yaml.safe_load((tmp_path / ".github/workflows/gate.yml").read_text())["jobs"]["gate"]["steps"]
    scripts = [step["run"] for step in steps if step.get("name") in ("Run the scenarios", "Show the summary")]
    given = {"POLICY": str(DEMO_POLICY), "TIER": "quick", "GITHUB_STEP_SUMMARY": "shown.md"}
    given["PYTEST_ADDOPTS"] = "-k stands_still --engine=mujoco --harness-trials=1 --harness-jobs=1"
    given["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    subprocess.run(["bash", "-ec", "\n".join(scripts)], cwd=tmp_path, env=os.environ | given, check=True)
    assert "PASS (partial)" in (tmp_path / "shown.md").read_text()
    assert (tmp_path / "reports" / "junit.xml").exists()
