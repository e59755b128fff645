"""Statistics over trials, and the checks made of them."""

import numpy as np
import pytest
from scipy import stats
from traces import columns, make_trace

from harness.errors import SetupError, SimulationError
from harness.metrics import drift_speed, mean_vx, upright
from harness.results import Ledger, Limit, Pair, Trials
from harness.results.settings import Settings, find_settings
from harness.results.statistics import holm, success_interval
from harness.results.trials import Entry
from harness.suite import SUCCESS
from harness.trace import Ending

FELL = None
DRIFT = Limit("drift", warn=0.2, fail=0.5, why="because")


def trials_with(speeds, cases=None, engine="toy", **ledger):
    traces = [
        make_trace(
            ending=Ending.FELL if speed is FELL else Ending.TIME, index=index, base_lin_vel_b=columns(speed or 0, 0, 0)
        )
        for index, speed in enumerate(speeds)
    ]
    cases = cases or [""] * len(traces)
    return Trials([Entry.of(f"{engine}-{i}", cases[i], lambda t=t: t) for i, t in enumerate(traces)], Ledger(**ledger))


def outcome(check):
    return [measurement.check.outcome for measurement in check.measurements]


def test_a_failed_rate_reads_well():
    check = trials_with([0.1] * 4 + [FELL] * 4 + [0.1] * 2).rate(upright) >= 0.8
    assert not check
    assert repr(check) == "upright in 6 of 10 trials (95% interval 26-88%), needed at least 80%"
    assert check.measurements[0].check.evidence == ("first fall: trial 4 at 10.00 s",)


def test_eight_of_ten_passes():
    assert trials_with([0.1] * 8 + [FELL] * 2).rate(upright) >= 0.8


def test_a_trial_that_ended_early_is_the_worst_value_either_way():
    trials = trials_with([0.1, 0.2, 0.3, FELL, FELL])
    assert trials.median(mean_vx) >= 0.09
    assert not trials.median(mean_vx) >= 0.11
    assert trials.median(mean_vx) <= 0.31
    assert not trials.median(mean_vx) <= 0.29
    assert not trials.mean(mean_vx) <= 100
    assert not trials.max(mean_vx) <= 100
    assert not trials.rate(lambda trace: False) <= 0.2


def test_nan_fails_every_check():
    median = trials_with([0.1, 0.1, np.nan]).median(mean_vx)
    assert not median <= 1
    assert not median >= -1
    assert not Trials([]).rate(upright) >= 0


def test_a_measurement_alone_is_not_a_verdict():
    with pytest.raises(TypeError, match="compare a measurement"):
        assert trials_with([0.1]).rate(upright)
    with pytest.raises(SetupError, match="true or false"):
        trials_with([0.1]).rate(mean_vx)


def test_divergence_is_an_error_that_names_the_trial():
    with pytest.raises(SimulationError, match="trial toy-0: the simulation diverged"):
        Trials.of([make_trace(ending=Ending.DIVERGED)])


@pytest.mark.parametrize(("speed", "expected"), [(0.1, "pass"), (0.3, "warn"), (0.6, "fail")])
def test_a_limit_warns_and_then_fails(speed, expected):
    trials = trials_with([speed])
    assert bool(trials.median(drift_speed) <= DRIFT) == (expected != "fail")
    assert [m.check.outcome for m in trials.ledger.measurements] == [expected]


def test_each_case_must_hold():
    trials = trials_with([0.1, 0.1, 0.1, 0.9], cases=list("aaab"))
    assert trials.median(drift_speed) <= DRIFT
    assert outcome(trials.by_case.median(drift_speed) <= DRIFT) == ["pass", "fail"]
    assert float(trials.spread(drift_speed)) == pytest.approx(0.8)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"limits": {"drift": 0.7}}, "warn"),
        ({"limits": {"drift": {"fail": 0.8, "warn": 0.7}}}, "pass"),
        ({"limits": {"drift": {"fail": None}}}, "warn"),
        ({"waivers": {"drift": "known creep"}}, "waived"),
        ({"waivers": {"test_st*": "known creep"}}, "waived"),
        ({"waivers": {"test_stands[toy]": "known creep"}}, "waived"),
        ({"waivers": {"test_stands[other]": "known creep"}}, "fail"),
    ],
)
def test_settings_override_and_waive(settings, expected):
    trials = trials_with([0.6], settings=Settings(**settings), test_names=("test_stands", "test_stands[toy]"))
    assert outcome(trials.median(drift_speed) <= DRIFT) == [expected]


@pytest.mark.parametrize(
    ("text", "message"),
    [("waivers: {drift: ''}", "waivers.drift"), ("limit: {}", "Did you mean 'limits'"), ("limits: {a: 0,5}", "limits")],
)
def test_a_bad_settings_file_is_refused(tmp_path, text, message):
    (tmp_path / "harness.yaml").write_text(text)
    with pytest.raises(SetupError, match=message):
        find_settings(None, tmp_path)


@pytest.mark.parametrize(("falls", "expected"), [(0, "pass"), (1, "pass"), (2, "inconclusive"), (10, "fail")])
def test_a_release_must_show_its_success_rate(falls, expected):
    check = trials_with([FELL] * falls + [0.1] * (93 - falls), tier="release").rate(upright) >= SUCCESS
    assert outcome(check) == [expected]
    assert ("would settle it" in str(check.measurements[0].check.evidence)) == (expected == "inconclusive")


def test_a_gap_between_engines_counts_beyond_the_spread_between_seeds():
    noisy = [0.4, 0.5] * 3
    first, second = trials_with(noisy, engine="a"), trials_with(np.add(noisy, 0.25), engine="b")
    assert float(Pair(first, second).gap(mean_vx)) == pytest.approx(0.15)
    assert float(Pair(first, trials_with(noisy[::-1], engine="c")).gap(mean_vx)) == pytest.approx(0)
    fallen = Pair(first, trials_with([FELL] * 4 + noisy[:2], engine="d"))
    assert float(fallen.rate_gap(upright)) == pytest.approx(4 / 6)
    assert not fallen.gap(mean_vx) <= 100


@pytest.mark.parametrize("successes", [0, 6, 20])
def test_intervals_agree_with_scipy(successes):
    assert success_interval(successes, 20) == pytest.approx(tuple(stats.binomtest(successes, 20).proportion_ci()))


def test_holm_stops_at_the_first_miss():
    assert holm([0.04, 0.001, 0.03, 0.015], 0.05) == [False, True, False, True]
