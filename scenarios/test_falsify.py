"""A search for a fall anywhere inside the policy's claims, and the falls that earlier searches found."""

from dataclasses import replace
from pathlib import Path

import pytest

from harness.analysis.falsification import failures_folder, saved_failures
from harness.metrics import upright
from harness.suite import Limit, NotApplicable, scenario

FOUND_FAILURE = Limit("found_failure", fail=1.0, why="It fell in a case that lies inside its claims.")

FAILURES = failures_folder(Path(__file__).parent)


@pytest.mark.release_only
def test_no_search_finds_a_fall(falsify, run, subject):
    """Hypothesis combines commands, pushes, terrain and variations, and shrinks any fall to its simplest form."""
    if failure := falsify().failure:
        saved = failure.save(FAILURES, subject.robot)
        replayed = run(failure.scenario, failure.engine)
        assert replayed.rate(upright) >= replace(FOUND_FAILURE, why=f"{failure.summary} Later runs include {saved}.")


def found_earlier(envelope):
    if found := saved_failures(FAILURES, envelope.subject.robot):
        return found
    raise NotApplicable("no search has found a fall on this robot")


@scenario(found_earlier, trials=1, release_trials=1)
def test_stays_up_where_a_search_found_a_fall(trials):
    """Each saved failure is replayed. Delete its file under failures/ to drop it."""
    assert trials.by_case.rate(upright) >= FOUND_FAILURE
