"""A test declares its scenarios, so that they are known, and can be batched, before any test runs."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from harness.errors import NotApplicable, SetupError, unknown
from harness.results import Envelope
from harness.results.record import Tier
from harness.rollout.referee import body_links
from harness.scenario import Command, Reach, Scenario, Sight, Stand, Switch, Task, Track

TIER_TRIALS: dict[Tier, int] = {"quick": 20, "release": 93}
"""Trials of each test. With 93, one failure still shows 95% success at 95% confidence."""
SECOND_OPINION_TRIALS = 10
"""What the quick tier asks of each engine after the first."""
LEAST_PER_CASE = 3

Cases = Scenario | Mapping[str, Scenario]


@dataclass(frozen=True)
class Declaration:
    source: Cases | Callable[[Envelope], Cases]
    quick_trials: int | None
    release_trials: int | None
    each: bool = False

    def cases(self, envelope: Envelope) -> dict[str, Scenario]:
        """The scenarios by case. Raises `NotApplicable` if they are not for this policy."""
        made = self.source(envelope) if callable(self.source) else self.source
        cases = dict(made) if isinstance(made, Mapping) else {"": made}
        for name, case in cases.items():
            if not isinstance(name, str) or not isinstance(case, Scenario):
                raise SetupError(f"expected a Scenario, or a dict from names to scenarios, not {made!r:.200}.")
            _check_applies(case, envelope)
        if not cases:
            raise NotApplicable("it has no case for this policy")
        return cases

    def full_count(self, tier: Tier, in_first_engine: bool) -> int:
        """How many trials the tier wants of this test, over all of its cases."""
        if tier == "release":
            return self.release_trials or max(TIER_TRIALS[tier], self.quick_trials or 0)
        return self.quick_trials or (TIER_TRIALS[tier] if in_first_engine else SECOND_OPINION_TRIALS)

    def per_case(self, count: int, cases: int) -> int:
        return count if self.each else max(math.ceil(count / cases), min(count, LEAST_PER_CASE))


def scenario[Test: Callable[..., Any]](
    source: Task | Cases | Callable[[Envelope], Cases],
    /,
    *,
    trials: int | None = None,
    release_trials: int | None = None,
    each: bool = False,
    **details: Any,
) -> Callable[[Test], Test]:
    """Give a test's `trials` or `pair` fixture its scenario.

    `source` is a task with `Scenario`'s keywords, a scenario, a dict of named cases, or a function that makes
    either of the last two from the policy's `Envelope`. `trials` and `release_trials` replace the tiers' numbers,
    which the cases share unless `each` is true.
    """
    if isinstance(source, Task):
        source = Scenario(source, **details)
    elif details:
        raise SetupError(f"{', '.join(details)} belongs inside the Scenario.")
    if any(count is not None and count < 1 for count in (trials, release_trials)):
        raise SetupError("a test needs at least one trial.")

    def declare(test: Test) -> Test:
        vars(test)["harness_scenario"] = Declaration(source, trials, release_trials, each)
        return test

    return declare


def _check_applies(case: Scenario, envelope: Envelope) -> None:
    subject = envelope.subject
    if isinstance(case.task, Track) != bool(subject.clip_seconds):
        raise NotApplicable(
            "the policy performs a motion clip" if subject.clip_seconds else "the policy has no motion clip"
        )
    is_own = case.task in (Stand(), Track()) or (isinstance(case.task, Reach) and envelope.navigates)
    is_commanded = not is_own or any(isinstance(event, Command) for event in case.events)
    if is_commanded and not envelope.walks:
        raise NotApplicable("the policy takes no velocity command")
    if isinstance(case.task, Reach):
        body_links(subject.robot, case.task.body_links)
    if case.sight != Sight() and not subject.contract.sensors.images:
        raise NotApplicable("the contract has no ray `sensors`")
    for name in set(case.sight.lidars or ()).difference(subject.contract.sensors.lidars):
        raise SetupError(unknown("LiDAR", name, subject.contract.sensors.lidars))
    if subject.companion is None and any(isinstance(event, Switch) for event in case.events):
        raise NotApplicable("the contract names no `companion`")
