"""The export is the policy that was trained. These need the files that the contract names under `verify`."""

import pytest

from harness.analysis.verify import export_parity, trace_parity


def require(parity):
    if not parity.passed:
        pytest.fail(parity.detail, pytrace=False)


def test_onnx_matches_torchscript(subject):
    """Both give the same actions over a sequence with a reset."""
    require(export_parity(subject))


def test_observations_match_training(subject):
    """From a recorded trace's states, the contract builds the observations that the policy saw."""
    observation, _ = trace_parity(subject)
    require(observation)


def test_actions_match_training(subject):
    """From the recorded observations, the policy gives the recorded actions and joint targets."""
    _, action = trace_parity(subject)
    require(action)
