"""What the terminal shows before and after a run."""

from collections import Counter, defaultdict
from pathlib import Path

import pytest

from harness.results import Run, RunFolder
from harness.results.checks import describe
from harness.results.record import TestRecord, TrialRecord
from harness.results.wording import shortest

MOST_LINES = 12
COLOURS = {"pass": "green", "fail": "red", "error": "red", "inconclusive": "yellow"}


def header(run: Run) -> list[str]:
    made = run.provenance
    engines = ", ".join(f"{engine} {made.versions[engine]}" for engine in run.engines)
    return [
        f"policy: {Path(made.policy).name} ({made.hashes['policy'][:8]}), robot: {made.robot}",
        f"engines: {engines}; tier: {run.tier}; seed: {run.seed}",
        *(f"note: {warning}" for warning in run.warnings),
    ]


def write(terminal: pytest.TerminalReporter, run: Run, folder: RunFolder, unwritten: str = "") -> None:
    """`unwritten` says why the run could not be saved whole."""
    terminal.section("release gate")
    for line in _table(run.tests):
        terminal.write_line(line)
    advice = [_advice(test, outcome) for outcome in ("waived", "warn") for test in run.tests]
    for lines, colour in ((list(filter(None, advice)), "yellow"), (list(run.reasons), COLOURS[run.verdict])):
        if lines:
            terminal.write_line("")
        for line in lines[:MOST_LINES]:
            terminal.write_line(line, **{colour: True})
        if len(lines) > MOST_LINES:
            terminal.write_line(f"and {len(lines) - MOST_LINES} more in the report")
    terminal.write_line("")
    because = f": {'; '.join(run.partial_because)}" if run.partial_because else ""
    terminal.write_line(run.headline + because, bold=True, **{COLOURS[run.verdict]: True})
    if (trials := [trial for test in run.tests for trial in test.trials]) and _nearly_all_fell(trials):
        terminal.write_line(
            "Nearly every trial fell, as with a wrong contract. `harness diagnose` looks for the cause."
        )
    if unwritten:
        terminal.write_line(f"error: the run is not saved whole. {unwritten}", red=True)
    else:
        terminal.write_line(f"report: {shortest(folder.report)}")


def _nearly_all_fell(trials: list[TrialRecord]) -> bool:
    """Not quite all, since the shortest trials end before a fall does."""
    return sum(trial.ended_early for trial in trials) >= 0.9 * len(trials)


def _advice(test: TestRecord, outcome: str) -> str | None:
    found = [m for m in test.measurements if m.check and m.check.outcome == outcome]
    more = f" (and {len(found) - 1} more)" if len(found) > 1 else ""
    return f"{outcome}: {test.label}: {describe(found[0])}{more}" if found else None


def _table(tests: tuple[TestRecord, ...]) -> list[str]:
    """One row for each file: how its tests came out, and how many of its trials stayed upright in each engine."""
    by_file: dict[str, list[TestRecord]] = defaultdict(list)
    for test in tests:
        by_file[test.name.partition("::")[0]].append(test)
    engines = list(dict.fromkeys(trial.engine for test in tests for trial in test.trials))
    rows = [["", *(f"upright in {engine}" for engine in engines), "tests"]]
    for file, its_tests in by_file.items():
        trials = {trial.name: trial for test in its_tests for trial in test.trials}.values()
        upright = [[not trial.ended_early for trial in trials if trial.engine == engine] for engine in engines]
        outcomes = ", ".join(f"{count} {name}" for name, count in Counter(t.outcome for t in its_tests).items())
        rows.append([file, *(f"{sum(flags)} of {len(flags)}" if flags else "-" for flags in upright), outcomes])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows] if tests else []
