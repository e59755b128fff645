"""The catalogue, and the diagnosis that runs it in reverse."""

import json
from dataclasses import replace

import numpy as np
import pytest
import yaml
from seeing import GRID, SENSORS, write_seer
from toys import write_policy

from harness import load_subject
from harness.analysis.diagnosis import diagnose, reading
from harness.analysis.diagnosis.checkup import checkup
from harness.analysis.diagnosis.plausibility import oddities
from harness.analysis.faults import Change, alike, catalogue, conduct, faults
from harness.analysis.verify import trace_parity
from harness.cli import main
from harness.contract import dump
from harness.engines import ENGINES
from harness.results import Envelope
from harness.rollout import simulate, simulate_each
from harness.scenario import Reach, Scenario, Terrain, Walk, terrains

GO1, GO2, LSTM, TRON = "playground_go1", "rl_sar_go2_himloco", "unitree_rl_gym_g1", "limx_tron1_pf"
A1 = "legged_gym_a1_heightscan"
SQUARE = SENSORS | {"grid": GRID | {"cells": [8, 8, 6]}}


def fault(subject, words):
    return next(change for change in catalogue(subject) if words in str(change))


@pytest.mark.parametrize(
    ("name", "equivalent"), [(GO2, []), (LSTM, ["clock: clock has `interleaved: true`, not false"])]
)
def test_faults_change_the_actions_unless_they_cannot(bundle, name, equivalent):
    subject = bundle(name)
    planted, own = faults(subject), conduct(subject)
    assert len({change.kind for change in planted}) >= 15
    assert [str(change) for change in planted if alike(conduct(change.apply(subject)), own)] == equivalent


def test_a_recorded_trace_shows_every_fault_but_those_of_the_gains(bundle, corpus):
    """It catches what no scenario can, such as a history fill that makes nothing worse."""
    go2 = bundle(GO2)
    unseen = [f for f in faults(go2) if all(p.passed for p in trace_parity(f.apply(go2), corpus / GO2 / "golden.npz"))]
    assert {change.kind for change in unseen} == {"gains"}


def test_faults_of_sight_change_what_is_seen(tmp_path):
    seer = load_subject(write_seer(tmp_path / "toy.onnx", (1, 6, 8, 8), sensors=SQUARE))
    planted = [change for change in faults(seer) if "sensors" in change.keys]
    assert [change.kind for change in planted] == ["frame", "grid", "grid", "grid"]
    subjects = [seer, *(change.apply(seer) for change in planted)]
    trial = Scenario(Reach((2, 0)), seconds=0.3, heading=1, terrain=terrains.pillars([(0.6, 0.2)])).trial(0)
    sound, *faulty = simulate_each(subjects, "mujoco", [trial] * len(subjects))
    assert not any(np.array_equal(sound.action, trace.action) for trace in faulty)
    assert not alike(conduct(seer), [conduct(each) for each in subjects[1:]])


def test_a_change_reaches_the_encoder_too(bundle):
    contract = fault(bundle(TRON), "joint_velocity is not scaled").apply(bundle(TRON)).contract
    assert [term.scale for term in contract.terms if term.term == "joint_velocity"] == [1, 1]


def test_a_trace_does_not_depend_on_the_other_subjects_in_its_batch(bundle):
    go2 = bundle(GO2)
    words = (
        "kp is 0.5",
        "randomised",
        "held back",
        "25 Hz",
        "gravity is scaled by -1",
        "left and right swapped",
        "xyzw",
    )
    subjects = [go2, go2, *(fault(go2, each).apply(go2) for each in words)]
    trials = Scenario(Walk(0.4), seconds=1, action_delay=0.004).trials(len(subjects))
    together = simulate_each(subjects, "mujoco", trials)
    assert {trace.ended_early for trace in together} == {False, True}
    for subject, trial, trace in zip(subjects, trials, together, strict=True):
        (alone,) = simulate(subject, "mujoco", [trial])
        assert alone.info == trace.info
        for channel, values in alone.channels.items():
            np.testing.assert_array_equal(values, trace.channels[channel], channel)


def test_a_delay_holds_each_action_back_and_a_reset_forgets_it(tmp_path):
    table = load_subject(write_policy(tmp_path / "toy.onnx"))
    controller = Change("", "", {"action": {"delay": 2}}).apply(table).controller([Terrain()])
    assert [controller.decode(np.full((1, 4), step))[0, 0] for step in (1, 2, 3, 4)] == [0, 0, 1, 2]
    controller.reset(np.array([0]))
    assert not controller.decode(np.ones((1, 4))).any()


@pytest.mark.parametrize("name", [GO1, GO2, LSTM, TRON, A1, "playground_g1"])
def test_a_correct_contract_gets_no_correction(bundle, name):
    found = diagnose(bundle(name))
    assert (found.finding, found.corrections) == ("works", ())


def test_the_first_correction_pasted_into_a_contract_restores_the_original(bundle, tmp_path, capsys):
    go1 = bundle(GO1)
    (bad := tmp_path / "bad.yaml").write_text(written := dump(fault(go1, "breadth first").apply(go1).contract))
    assert main(["diagnose", f"--policy={go1.network.path}", f"--contract={bad}", "--jobs=1", "--json"]) == 1
    best = json.loads(capsys.readouterr().out)["corrections"][0]
    assert best["kind"] == "joint order"
    assert bad.read_text() == written
    (tmp_path / "mended.yaml").write_text(yaml.safe_dump({"extends": "bad.yaml", **best["change"]}))
    assert alike(conduct(load_subject(go1.network.path, tmp_path / "mended.yaml")), conduct(go1))


def test_the_check_up_asks_for_no_more_than_is_claimed(bundle):
    straight = Change("", "", {"commands": {"vy": [0, 0], "yaw_rate": [-0.2, 0.2]}}).apply(bundle(GO1))
    tasks = [scenario.task for scenario in checkup(Envelope(straight)).values()]
    assert {task.vy for task in tasks} == {0}
    assert max(task.yaw_rate for task in tasks) == 0.2


@pytest.mark.parametrize(
    ("name", "words", "oddity"),
    [
        (LSTM, "joint_velocity is not scaled", "joint_velocity is not scaled as in legged_gym"),
        (LSTM, "last_action is left at zero", "last_action has an unusual scale, 0"),
        (LSTM, "listed as if the joints came breadth first", "`kp` differs between left and right"),
        (GO1, "joint_velocity is scaled by 0.05", "although the network normalises it"),
    ],
)
def test_a_fault_can_look_odd_before_any_trial(bundle, name, words, oddity):
    assert not oddities(subject := bundle(name))
    assert oddity in "\n".join(oddities(fault(subject, words).apply(subject)))


def test_a_fault_that_shows_only_on_stairs_is_undone(bundle):
    faulty = fault(a1 := bundle(A1), "`order: x_first`").apply(a1)
    found = diagnose(faulty)
    assert found.finding == "one fits"
    assert alike(conduct(Change("", "", found.corrections[0].change).apply(faulty)), conduct(a1))


def test_two_faults_at_once_are_undone(bundle):
    go1 = bundle(GO1)
    once = fault(go1, "an action of zero asks for zero").apply(go1)
    twice = fault(once, "command is scaled by [2.0, 2.0, 0.25]").apply(once)
    best = diagnose(twice).corrections[0]
    assert alike(conduct(Change("", "", best.change).apply(twice)), conduct(go1))


def test_a_policy_that_is_weak_even_when_rightly_wired_gets_its_correction(bundle, monkeypatch):
    monkeypatch.setattr(reading, "TURNING", (5, 6))  # which nothing achieves
    faulty = fault(go1 := bundle(GO1), "gravity is scaled by -1").apply(go1)
    found = diagnose(faulty, pairs=False)
    assert found.finding == "weak fit"
    assert alike(conduct(Change("", "", found.corrections[0].change).apply(faulty)), conduct(go1))
    assert "turning: still" in found.corrections[0].doubts[0]


def test_it_says_when_nothing_helps(tmp_path):
    found = diagnose(load_subject(write_policy(tmp_path / "toy.onnx", bias=9, gain=0.01)), pairs=False)
    assert (found.finding, found.corrections) == ("none fits", ())
    assert found.tried > 20


def test_it_finds_the_setting_that_closes_a_gap_between_engines(bundle, monkeypatch):
    class Icy(ENGINES["mujoco"]):
        """Its ground is slippery unless a trial says otherwise."""

        def __init__(self, robot, physics, worlds):
            iced = [
                replace(w, variations=replace(w.variations, friction=w.variations.friction or 0.01)) for w in worlds
            ]
            super().__init__(robot, physics, iced)

    monkeypatch.setitem(ENGINES._entries, "icy", Icy)
    found = diagnose(bundle(GO1), ["mujoco", "icy"])
    assert (found.finding, found.corrections) == ("engine gap", ())
    closing = {each.setting.split()[0] for each in found.experiments if not each.complaints}
    assert closing == {"friction"}
    assert len(found.experiments) == 9
