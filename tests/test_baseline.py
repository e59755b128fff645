from datetime import UTC, datetime

import numpy as np
import pytest
from scipy import stats

from harness.errors import SetupError
from harness.results import compare
from harness.results.differences import mean_difference, rate_difference
from harness.results.record import MeasurementRecord, Provenance, Run, ScenarioRecord, TestRecord, TrialRecord

SCENARIO = ScenarioRecord(digest="1", description={"friction": "0.5"})


def run_with(*series, seed=0, tier="quick", robot="r", engine="mujoco", scenario=SCENARIO, **metric):
    """A run with one test for each series of values."""
    metric = {"better": "lower", "statistic": "median", "margin": 0.02} | metric

    def test(number, values):
        trial = {"engine": engine, "case": "", "ending": "ran its time", "seconds": 1, "variations": {}}
        trials = [TrialRecord(name=f"{number}-{index}", index=index, **trial) for index in range(len(values))]
        text = {"metric": "error", "unit": "m", "definition": "", "summary": "", "case": None}
        measured = MeasurementRecord(**text, **metric, value=0, values=values, trials=[t.name for t in trials])
        name = f"test_{number}"
        return TestRecord(
            id=name,
            name=name,
            engines=[engine],
            outcome="pass",
            scenarios={"": scenario},
            trials=trials,
            measurements=[measured],
        )

    made = Provenance(policy="p.onnx", robot="toy", hashes={"robot": robot}, versions={}, host="", arguments=())
    tests = [test(number, list(map(float, values))) for number, values in enumerate(series)]
    return Run(
        verdict="pass",
        complete=True,
        tier=tier,
        seed=seed,
        engines=[engine],
        started=datetime.now(UTC),
        provenance=made,
        tests=tests,
    )


NOISY = np.random.default_rng(0).normal(0.1, 0.05, 20)


@pytest.mark.parametrize(("shift", "finding"), [(0, "same"), (0.015, "same"), (0.03, "worse"), (-0.03, "better")])
def test_pairing_sees_a_shift_that_is_smaller_than_the_spread(shift, finding):
    comparison = compare(run_with(NOISY), run_with(NOISY + shift))
    assert [change.finding for change in comparison.changes] == [finding]
    assert comparison.verdict == ("fail" if finding == "worse" else "pass")


def test_higher_can_be_better_and_margins_can_be_set():
    before, after = run_with(NOISY, better="higher"), run_with(NOISY - 0.03, better="higher")
    (change,) = compare(before, after).changes
    assert (change.finding, change.after - change.before) == ("worse", pytest.approx(-0.03))
    assert compare(before, after, margins={"error": 0.05}).verdict == "pass"


def test_thin_evidence_passes_the_quick_tier_and_is_inconclusive_in_a_release():
    before = run_with(NOISY, seed=1)
    assert compare(before, run_with(NOISY + 0.01)).verdict == "pass"
    comparison = compare(before, run_with(NOISY + 0.01, tier="release"))
    assert (comparison.paired, comparison.verdict) == (False, "inconclusive")
    needed = comparison.changes[0].trials_needed
    assert f"about {needed} trials" in comparison.reasons[0]
    more = np.resize(NOISY, needed)
    assert compare(run_with(more, seed=1), run_with(more + 0.01, tier="release")).verdict == "pass"


def test_false_alarms_are_controlled_over_the_whole_suite():
    """Thirty metrics with no margin at all, the hardest case. Uncorrected, four runs in five would fail."""
    random = np.random.default_rng(0)
    runs = [run_with(*random.normal(size=(30, 10)), seed=seed, margin=0) for seed in range(40)]
    alarms = [compare(a, b, {"error": 0}).verdict == "fail" for a, b in zip(runs[::2], runs[1::2], strict=True)]
    assert sum(alarms) <= 2


@pytest.mark.parametrize(
    ("falls", "tier", "verdict"), [(1, "release", "pass"), (3, "release", "inconclusive"), (9, "quick", "fail")]
)
def test_success_rates(falls, tier, verdict):
    rate = {"statistic": "rate", "better": "higher", "margin": 0.05, "tier": tier}
    assert compare(run_with([1] * 93, **rate), run_with([0] * falls + [1] * (93 - falls), **rate)).verdict == verdict


def test_six_new_falls_in_ten_are_not_drowned_by_rates_that_did_not_move():
    rate, steady = {"statistic": "rate", "better": "higher", "margin": 0.05}, [[1] * 10] * 40
    assert compare(run_with([1] * 10, *steady, **rate), run_with([0] * 6 + [1] * 4, *steady, **rate)).verdict == "fail"


def test_p_values_agree_with_scipy():
    old, new = NOISY, np.random.default_rng(1).normal(0.15, 0.05, 20)
    for paired, oracle in (True, stats.ttest_rel), (False, stats.ttest_ind):
        expected = oracle(new - 0.02, old, alternative="greater").pvalue
        assert mean_difference([(old, new)], paired, 0.02).p_worse == pytest.approx(expected)
    old, new = np.arange(20) < 2, np.arange(20) >= 11
    expected = stats.fisher_exact([[9, 11], [2, 18]], alternative="greater").pvalue
    assert rate_difference([(old, new)], False, 0).p_worse == pytest.approx(expected)
    assert rate_difference([(old, new)], True, 0).p_worse == pytest.approx(stats.binom.sf(8, 11, 0.5))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"robot": "other"}, "the robot differs"),
        ({"engine": "pybullet"}, "ran in mujoco, not pybullet"),
        ({"scenario": ScenarioRecord(digest="2", description={"friction": "0.4"})}, "friction was 0.5, is 0.4"),
    ],
)
def test_unlike_runs_are_refused_by_name(change, message):
    with pytest.raises(SetupError, match=message):
        compare(run_with(NOISY), run_with(NOISY, **change))
