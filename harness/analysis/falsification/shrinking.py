"""Hypothesis's search, seeded and bounded whatever the user's profile says."""

from collections.abc import Callable
from contextlib import suppress
from random import Random

from hypothesis import HealthCheck, Phase, Verbosity, find, settings
from hypothesis.errors import NoSuchExample
from hypothesis.strategies import SearchStrategy

from harness.scenario import Scenario


def simplest_failing(
    strategy: SearchStrategy[Scenario], fails: Callable[[Scenario], bool], examples: int, seed: int
) -> Scenario | None:
    bounded = settings(
        max_examples=examples,
        phases=(Phase.generate, Phase.shrink),
        database=None,
        deadline=None,
        derandomize=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    with suppress(NoSuchExample):
        return find(strategy, fails, settings=bounded, random=Random(seed))
    return None
