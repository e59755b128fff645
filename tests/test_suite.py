"""The release suite on public policies: real weaknesses fail the right test, and sound behaviour passes."""

import subprocess
import sys
from dataclasses import replace

import pytest

from harness import load_run
from harness.metrics import arrived
from harness.results import Envelope
from harness.rollout import simulate
from harness.scenario import Follow, Scenario, Terrain, terrains


@pytest.fixture
def gate(corpus, tmp_path, pytestconfig):
    def run(name, tests, contract=None):
        own = pytestconfig.rootpath / "policies" / "public" / f"{name}.yaml"
        options = [f"--policy={corpus / name / 'policy.onnx'}", f"--robot={corpus / name / 'model/scene.xml'}"]
        options += [f"--contract={contract or own}"] * own.exists()
        options += ["--engine=mujoco", "--harness-trials=2", "--harness-jobs=1", f"--harness-report={tmp_path / 'run'}"]
        command = [sys.executable, "-m", "pytest", "scenarios", "-k", tests, *options]
        done = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
        assert done.returncode in (0, 1), done.stdout + done.stderr
        results = load_run(tmp_path / "run").tests
        return done.returncode, {test.name.partition("::test_")[2]: test for test in results}

    return run


def measured(test, metric, case=None):
    return next(m for m in test.measurements if (m.metric, m.case) == (metric, case))


@pytest.mark.parametrize(
    ("name", "weaknesses"),
    [
        ("humanoid_gym_xbot", [("stands_still", "drift_speed", None, 0.11)]),
        (
            "playground_g1",
            [("stands_still", "drift_speed", None, 0.14), ("turns_while_walking", "turning_error", "left", 0.64)],
        ),
        ("rl_sar_go2_himloco", [("lifts_every_foot", "foot_clearance", None, 0.002)]),
    ],
)
def test_a_known_weakness_fails_with_its_number(gate, name, weaknesses):
    code, tests = gate(name, " or ".join(weakness[0] for weakness in weaknesses))
    assert code == 1
    for test, metric, case, reference in weaknesses:
        found = measured(tests[test], metric, case)
        assert (found.check.outcome, found.value) == ("fail", pytest.approx(reference, rel=0.2))
        assert found.summary in tests[test].message


def test_a_dead_zone_warns_with_its_size(gate):
    code, tests = gate("unitree_rl_lab_g1", "slow_commands")
    found = measured(tests["responds_to_slow_commands"], "dead_zone")
    assert (code, found.check.outcome, found.value) == (0, "warn", 0.2)


def test_a_sound_policy_passes_everything_that_applies(gate):
    code, tests = gate("playground_go1", "test_")
    assert code == 0
    assert tests["stands_still"].outcome == "pass"
    assert tests["climbs_stairs"].outcome == "measured"
    assert tests["completes_the_clip"].message == "the policy has no motion clip"


def test_what_the_deploy_program_never_commands_is_not_tested(gate, tmp_path, pytestconfig):
    own = pytestconfig.rootpath / "policies/public/playground_go1.yaml"
    (tmp_path / "ahead.yaml").write_text(f"extends: {own}\ncommands: {{vx: [0, 1], yaw_rate: 0, clamp: true}}")
    code, tests = gate("playground_go1", "reverses or turns_while or commanded_speed", tmp_path / "ahead.yaml")
    assert (code, tests["reverses"].outcome, tests["turns_while_walking"].outcome) == (0, "not run", "not run")


def test_a_motion_clip_is_judged_as_one(gate):
    code, tests = gate("mjlab_g1_spinkick", "clip or five_metres")
    assert (code, tests["completes_the_clip"].outcome, tests["walks_five_metres"].outcome) == (0, "pass", "not run")


def test_swapped_legs_fail(gate, tmp_path, pytestconfig):
    text = (pytestconfig.rootpath / "policies/public/unitree_rl_gym_g1.yaml").read_text()
    (tmp_path / "swapped.yaml").write_text(text.replace("left_", "@").replace("right_", "left_").replace("@", "right_"))
    code, tests = gate("unitree_rl_gym_g1", "five_metres", tmp_path / "swapped.yaml")
    assert (code, tests["walks_five_metres"].outcome) == (1, "fail")


def test_the_a1_climbs_stairs_only_with_its_scan(bundle, monkeypatch):
    a1 = bundle("legged_gym_a1_heightscan")
    trials = Scenario(Follow([(4, 0)], 0.5), terrain=terrains.stairs(0.08), seconds=16).trials(2)
    assert all(map(arrived, simulate(a1, "mujoco", trials)))
    sighted = type(a1).controller
    monkeypatch.setattr(type(a1), "controller", lambda self, terrains: sighted(self, [Terrain()] * len(terrains)))
    assert all(trace.ended_early for trace in simulate(a1, "mujoco", trials))


def test_claims_raise_the_floor_and_never_lower_it(bundle):
    go1 = bundle("playground_go1")

    def claiming(**claims):
        contract = go1.contract.model_copy(update={"claims": go1.contract.claims.model_copy(update=claims)})
        return Envelope(replace(go1, contract=contract))

    silent, modest, bold = claiming(), claiming(push=0.01, friction=(0.9, 1)), claiming(push=1.0, friction=(0.2, 1))
    assert (modest.push, modest.friction) == (silent.push, silent.friction) == (0.18, (0.5, 1))
    assert (bold.push, bold.friction) == (1.0, (0.2, 1))
    assert ("push", "0.18 m/s", "assumed") in silent.table()
    assert ("push", "1 m/s", "claimed") in bold.table()
