"""How far past its envelope the policy can be taken. `harness margins` searches every axis."""

import pytest

from harness.suite import Limit

RESERVE = Limit(
    "delay_reserve", warn=1.5, why="As a multiple of the delay that it must meet. A real link's delay varies."
)


@pytest.mark.release_only
def test_has_delay_in_reserve(margin, envelope):
    """It tolerates clearly more action delay than it has to."""
    assert margin("action delay") >= RESERVE.times(1000 * envelope.delay)
