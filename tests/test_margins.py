import json
import math

import numpy as np
import pytest
from scipy.special import expit, logit
from seeing import write_seer
from toys import write_policy, write_toppler

from harness import load_subject, run_trials
from harness.analysis.margins import Margin, Margins, find_margins
from harness.analysis.margins.axes import Axis, axes, tolerated
from harness.analysis.margins.estimate import Ladder
from harness.analysis.margins.search import TRIALS, search
from harness.cli import main
from harness.resources import ROOT
from harness.results import Envelope
from harness.scenario import Push, Reach, Scenario, Stand


def climbed(chance, random):
    ladder = Ladder(41)
    while rungs := ladder.next_round(TRIALS):
        for rung in rungs:
            ladder.add(rung, random.random() < chance(rung))
    return ladder


@pytest.mark.parametrize("width", [0.01, 0.7, 2.5])
def test_intervals_hold_the_true_margin(width):
    random, held, recoveries = np.random.default_rng(0), 0, 0
    for place in random.uniform(3, 30, 40):
        ladder = climbed(lambda rung, place=place: expit((place - rung) / width + logit(0.8)), random)
        low, _, high = ladder.margin()
        held, recoveries = held + (low <= place <= high), recoveries + bool(ladder.recovery())
        assert high - low <= 3 + 5 * width
    assert held >= 36
    assert recoveries == 0


@pytest.fixture
def table(tmp_path):
    return load_subject(write_policy(tmp_path / "toy.onnx"))


def toppling(where):
    def scenario(level):
        return Scenario(Stand(), seconds=0.6, events=[Push(0.1, (0, 9.0 * where(level)))], friction=3)

    return Axis("toppling", "", tuple(range(41)), scenario)


def test_a_cliff_a_dip_and_the_ends_of_the_ladder(table):
    chosen = [toppling(where) for where in (lambda x: x > 17, lambda x: 8 <= x <= 16, lambda x: True, lambda x: False)]
    cliff, dip, never, always = search(table, "mujoco", chosen, TRIALS, 0, None)
    assert (cliff.value, cliff.interval, cliff.note) == (17, (17, 18), "")
    assert dip.value == 7
    assert 8 <= dip.recovery[0] <= 16 < dip.recovery[1]
    assert "not monotonic" in dip.note
    assert (never.amount, never.note) == ("none", "it fails even at 0")
    assert always.amount == "40 or more"


def test_a_real_margin_agrees_with_trials_on_both_sides_of_it(bundle):
    go1 = bundle("playground_go1")
    (margin,) = find_margins(go1, names=["action delay"])
    easy, hard = margin.interval
    scenario = axes(Envelope(go1))["action delay"].scenario
    traces = run_trials(go1, [*scenario(easy).trials(5, seed=1), *scenario(hard + 8).trials(5, seed=1)], jobs=1)
    assert sum(map(tolerated, traces[:5])) >= 4 > sum(map(tolerated, traces[5:]))


def test_randomisation_buys_a_delay_margin():
    walkers = (load_subject(ROOT / "policies" / f"{name}.onnx") for name in ("walker-no-dr", "walker"))
    (bare,), (robust,) = (find_margins(each, names=["action delay"], trials=20) for each in walkers)
    assert bare.against(robust) == "worse"


def test_a_policy_that_takes_a_goal_must_arrive(tmp_path):
    seer = load_subject(write_seer(tmp_path / "toy.onnx"))
    (trace,) = run_trials(seer, Scenario(Reach((0.3, 0)), seconds=0.5).trials(1), jobs=1)
    assert not trace.ended_early
    assert not tolerated(trace)


def margin(interval, ladder=(0, 100)):
    named = {"axis": "a", "engine": "mujoco", "unit": "ms", "rungs": (), "simulated_seconds": 0}
    return Margin(value=interval[0], interval=interval, ladder=ladder, **named)


@pytest.mark.parametrize(
    ("now", "before", "change"),
    [
        (margin((12, 16)), margin((30, 34)), "worse"),
        (margin((28, 32)), margin((30, 34)), "same"),
        (margin((100, math.inf)), margin((30, 34)), "better"),
        (margin((100, math.inf)), margin((100, math.inf)), "same"),
        (margin((math.nan, 0)), margin((30, 34)), "worse"),
        (margin((math.nan, 0)), margin((math.nan, 0)), "same"),
        (margin((0.5, 0.4), (1, 0.01)), margin((0.2, 0.1), (1, 0.01)), "worse"),
    ],
)
def test_a_change_counts_once_the_intervals_part(now, before, change):
    saved = Margins.model_validate_json(Margins(margins=(now,), baseline=(before,)).model_dump_json())
    assert saved.margins[0].against(saved.baseline[0]) == change


def test_the_command_fails_on_a_smaller_margin_than_the_baselines(tmp_path, capsys):
    good, bad = write_policy(tmp_path / "good.onnx", gain=0), write_toppler(tmp_path / "bad.onnx")
    common = ["margins", "--axis=push from the left", "--trials=8", "--jobs=1", f"--policy={bad}"]
    assert main([*common, f"--baseline={good}", "--json"]) == 1
    assert json.loads(capsys.readouterr().out)["worse"] == [["push from the left", "mujoco"]]
    assert main([*common, "--axis=paylaod"]) == 4
    assert "Did you mean 'payload'" in capsys.readouterr().err
