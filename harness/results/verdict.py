"""From the tests' outcomes to one verdict."""

from collections.abc import Sequence

from harness.results.record import Comparison, Run, TestRecord, Verdict

WORST_FIRST: tuple[Verdict, ...] = ("error", "fail", "inconclusive")


def conclude(run: Run, errors: Sequence[str] = (), comparison: Comparison | None = None) -> Run:
    """The run with its verdict. `errors` are those that belong to no test, such as an interruption."""
    reasons: dict[str, list[str]] = {"error": list(errors), "fail": [], "inconclusive": []}
    for test in run.tests:
        if test.outcome in reasons:
            reasons[test.outcome].append(f"{test.label}: {_first_line(test)}")
    if not reasons["error"] and all(test.outcome == "not run" for test in run.tests):
        reasons["error"].append("no test ran, so nothing was shown")
    if comparison and comparison.verdict != "pass":
        reasons[comparison.verdict] += comparison.reasons
    return run.model_copy(
        update={
            "verdict": next((verdict for verdict in WORST_FIRST if reasons[verdict]), "pass"),
            "reasons": tuple(reason for verdict in WORST_FIRST for reason in reasons[verdict]),
            "complete": not run.partial_because,
            "comparison": comparison,
        }
    )


def _first_line(test: TestRecord) -> str:
    return test.message.partition("\n")[0]
