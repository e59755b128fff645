import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from toys import write_policy

from harness import load_subject, run_trials
from harness.analysis.falsification import falsify, saved_failures, strategies
from harness.analysis.faults import Change
from harness.errors import SetupError
from harness.resources import ROOT
from harness.results import Envelope
from harness.scenario import Push, Scenario, Stand

CLAIMS = {"claims": {"push": 8, "friction": [0.2, 2], "delay": 0.02, "slope": 10}, "commands": {"vx": [-1, 2]}}


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return Change("", "", CLAIMS).apply(load_subject(write_policy(tmp_path_factory.mktemp("toy") / "toy.onnx")))


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(data=st.data())
def test_scenarios_stay_inside_the_claims(table, data):
    scenario = data.draw(strategies.scenarios(Envelope(table)))
    varied = scenario.variations
    assert -1 <= scenario.task.vx <= 2
    assert varied.friction is None or 0.2 <= varied.friction <= 2
    assert varied.action_delay + varied.observation_delay <= 0.02 + 1e-9
    assert all(max(map(abs, event.velocity)) <= 8 for event in scenario.events if isinstance(event, Push))
    assert scenario.terrain.name == "" or float(scenario.terrain.name.removesuffix(" degree hill")) <= 10


def shoves(table, hardest):
    def scenario(varied, size):
        return Scenario(Stand(), seconds=0.6, events=[Push(0.1, (0, size))], **varied | {"friction": 3})

    return st.builds(scenario, strategies.variations(Envelope(table)), strategies.between(0, 0, hardest))


def test_a_fall_is_shrunk_saved_and_replayed(table, tmp_path):
    found = falsify(table, strategy=shoves(table, 8))
    failure, (push,) = found.failure, found.failure.trial.events
    assert f"with friction 3 and a {push.velocity[1]:g} m/s push from the right at 0.1 s; nothing else" in found.summary
    assert falsify(table, strategy=shoves(table, 8)) == found

    path = failure.save(tmp_path, table.robot)
    (saved,) = saved_failures(tmp_path, table.robot).values()
    gentler = Scenario(Stand(), seconds=0.6, events=[Push(0.1, (0, push.velocity[1] - 1))], friction=3)
    replayed, survived = run_trials(table, [saved.trial(0), gentler.trial(0)], jobs=1)
    assert (replayed.trial, replayed.end_time, replayed.ended_early) == (failure.trial, failure.seconds, True)
    assert not survived.ended_early

    path.write_text("{}")
    with pytest.raises(SetupError, match=f"{path.name}: not a saved failure"):
        saved_failures(tmp_path, table.robot)


def test_a_fall_of_the_walker_without_randomisation_replays_exactly(tmp_path):
    walker = load_subject(ROOT / "policies/walker-no-dr.onnx")
    failure = falsify(walker, examples=20, shrinks=10).failure
    failure.save(tmp_path, walker.robot)
    (saved,) = saved_failures(tmp_path, walker.robot).values()
    (trace,) = run_trials(walker, saved.trials(1), jobs=1)
    assert (trace.info.ending, trace.end_time) == (failure.ending, failure.seconds)


def test_the_search_is_bounded(table):
    harmless = falsify(table, strategy=shoves(table, 0.1), examples=20)
    assert harmless.failure is None
    assert 10 < harmless.examples <= 20
    assert not falsify(table, strategy=shoves(table, 8), shrinks=0).failure.is_minimal
