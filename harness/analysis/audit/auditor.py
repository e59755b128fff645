"""Run a suite on each fault, likeliest tests first, until one catches it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from harness.analysis.audit.record import Catcher, Planted
from harness.analysis.faults import OF_SIGHT, Change, alike, conduct
from harness.analysis.lint import lint
from harness.errors import SetupError
from harness.metrics import upright
from harness.results import Run, compare
from harness.results.record import TestRecord
from harness.rollout import Subject

Suite = Callable[[Subject, Sequence[str], Callable[[TestRecord], bool]], None]
"""Runs the tests with these ids, in this order, until the callback is true of one. It may raise `SetupError`."""

PASSED, FAILED = ("measured", "pass", "warn", "waived"), ("fail", "inconclusive", "error")
SHOWS_IN = {"frame": "heading", **dict.fromkeys(OF_SIGHT, "terrain")}
"""The part of a scenario without which a kind of fault tends to stay hidden."""


def plant_each(
    subject: Subject, faults: Iterable[Change], suite: Suite, clean: Run, margins: Mapping[str, float] | None = None
) -> Iterator[Planted]:
    """`clean` is the suite's run with no fault. With `margins`, even if empty, it also serves as a baseline."""
    passed = {test.id: test for test in clean.tests if test.outcome in PASSED}
    if not any(test.trials for test in passed.values()):
        raise SetupError("no scenario passes before any fault, so none can catch one. Try `harness diagnose`.")
    own, yields = conduct(subject), Counter[object]()
    for test in passed.values():
        yields[_scenarios(test)] += 1 + len(test.measurements)
    catches: Counter[object] = Counter()

    def promise(test: TestRecord, kind: str) -> tuple[float, ...]:
        """Lowest for tests that are free, that suit the fault, that have caught others, and that are cheap.

        Of those that read the same trials, one that checks for falls comes first, as it gives the plainest reason.
        """
        suits = any(SHOWS_IN.get(kind) in scenario.description for scenario in test.scenarios.values())
        cost = sum(trial.seconds for trial in test.trials) / yields[_scenarios(test)]
        sees_falls = any(each.metric == upright.name and each.check for each in test.measurements)
        return bool(test.trials), not suits, -catches[_scenarios(test)], cost, not sees_falls

    for fault in faults:
        watch = _Watch(fault, clean, margins)
        try:
            mutant = fault.apply(subject)
            if alike(conduct(mutant), own):
                yield Planted(kind=fault.kind, description=fault.description, outcome="equivalent")
                continue
            lint(mutant)
            suite(mutant, sorted(passed, key=lambda name: promise(passed[name], fault.kind)), watch)
        except SetupError as error:
            watch.catch("set-up", None, str(error))
        if watch.catcher:
            catches[_scenarios(watch.catcher)] += 1
        yield watch.result


def _scenarios(test: TestRecord) -> object:
    """Equal for tests that read the same trials."""
    return test.engines, tuple(scenario.digest for scenario in test.scenarios.values())


class _Watch:
    """Judges each test of one fault's run as it ends."""

    def __init__(self, fault: Change, clean: Run, margins: Mapping[str, float] | None) -> None:
        self._clean, self._margins = clean, margins
        self._tests = {test.id: test for test in clean.tests}
        self.result = Planted(kind=fault.kind, description=fault.description, outcome="missed")
        self.catcher: TestRecord | None = None

    def __call__(self, test: TestRecord) -> bool:
        if test.outcome in FAILED:
            self.catch("test", test, test.message)
        elif self._margins is not None and test.trials and len(test.engines) == 1:
            # Tests that have yet to run stand unchanged, so the bar for a regression is the whole suite's.
            self._tests[test.id] = test
            so_far = self._clean.model_copy(update={"tests": tuple(self._tests.values())})
            with suppress(SetupError):  # the suite records nothing that can be compared
                if (comparison := compare(self._clean, so_far, self._margins)).verdict == "fail":
                    self.catch("baseline", test, comparison.reasons[0])
        return self.result.outcome == "caught"

    def catch(self, by: Catcher, test: TestRecord | None, evidence: str) -> None:
        found = {"outcome": "caught", "by": by, "test": test and test.label, "evidence": evidence.partition("\n")[0]}
        self.result, self.catcher = self.result.model_copy(update=found), test
