"""The order of the tests in a run that stops at a failure."""

from collections import Counter
from collections.abc import Mapping, Sequence

import pytest

from harness.execution.batching import cost
from harness.plugin.planning import Plan
from harness.rollout import Subject

SEARCHES = {"run", "margin", "falsify", "recordings"}
"""Fixtures that simulate for as long as it takes."""


def cheapest_first(
    items: Sequence[pytest.Item], plans: Mapping[pytest.Item, Plan], subject: Subject
) -> list[pytest.Item]:
    """The most verdicts for the least simulation. Tests that read the same trial split its cost; searches go last."""
    readers = Counter(request.path for item in items for _, request in plans[item].requests)

    def price(item: pytest.Item) -> tuple[bool, float]:
        shares = (cost(subject, r.engine, r.trial) / readers[r.path] for _, r in plans[item].requests)
        return not SEARCHES.isdisjoint(getattr(item, "fixturenames", ())), sum(shares)

    return sorted(items, key=price)
