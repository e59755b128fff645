"""The fixtures. None is autouse, and a conftest may override any of them."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import pytest

from harness.plugin import no_policy

if TYPE_CHECKING:
    from harness.analysis.falsification import Falsification
    from harness.analysis.latency import Latency
    from harness.analysis.navigation import Navigation
    from harness.analysis.transfer import Recordings
    from harness.plugin.gate import Gate
    from harness.results import Envelope, Measurement, Pair, Trials
    from harness.rollout import Subject

GATE = pytest.StashKey["Gate"]()


def _gate(config: pytest.Config) -> Gate:
    if GATE not in config.stash:
        pytest.fail(no_policy.MESSAGE, pytrace=False)
    return config.stash[GATE]


@pytest.fixture
def trials(request: pytest.FixtureRequest, harness_engines: tuple[str, ...]) -> Trials:
    """The trials of the test's `@scenario`. The test runs once for each engine."""
    return _gate(request.config).declared_trials(request.node, harness_engines[0])


@pytest.fixture
def pair(request: pytest.FixtureRequest, harness_engines: tuple[str, ...]) -> Pair:
    """The same trials of the test's `@scenario` in two engines. The test runs once for each pair."""
    gate = _gate(request.config)
    from harness.results import Pair

    return Pair(*(gate.declared_trials(request.node, engine) for engine in harness_engines))


@pytest.fixture
def recordings(pytestconfig: pytest.Config, harness_engines: tuple[str, ...]) -> Recordings:
    """The gap between simulation and each recording that the settings list. The test runs once for each engine."""
    return _gate(pytestconfig).recordings(harness_engines[0])


@pytest.fixture(scope="session")
def run(pytestconfig: pytest.Config) -> Callable[..., Trials]:
    """`run(scenario, engine=None, trials=1)` simulates now and waits. It is for searches, such as Hypothesis's."""
    return _gate(pytestconfig).run


@pytest.fixture(scope="session")
def margin(pytestconfig: pytest.Config) -> Callable[..., Measurement]:
    """`margin(axis, engine=None)` searches now for the most that is tolerated, such as of `action delay`, in ms."""
    return _gate(pytestconfig).margin


@pytest.fixture(scope="session")
def falsify(pytestconfig: pytest.Config) -> Callable[..., Falsification]:
    """`falsify(strategy=None, engine=None)` searches now for a fall, by default inside the policy's claims."""
    return _gate(pytestconfig).falsify


@pytest.fixture(scope="session")
def navigation(pytestconfig: pytest.Config) -> Callable[[Trials], Navigation]:
    """`navigation(trials)` sorts the failures of the goal task into modes, and adds them to the report's table."""
    return _gate(pytestconfig).navigation


@pytest.fixture(scope="session")
def subject(pytestconfig: pytest.Config) -> Subject:
    """The network, contract and robot under test."""
    return _gate(pytestconfig).subject


@pytest.fixture(scope="session")
def envelope(pytestconfig: pytest.Config) -> Envelope:
    """The commands, pushes and variations that this policy must meet."""
    return _gate(pytestconfig).envelope


@pytest.fixture
def latency(pytestconfig: pytest.Config) -> Latency:
    """The controller's time for one step on this machine. Its tests run last, once the workers are idle."""
    return _gate(pytestconfig).latency()
