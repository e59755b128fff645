"""The run in a screenful of Markdown, for a pull request or a CI job's page."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from harness.report.findings import Finding, changes, findings, gaps, tally
from harness.report.outline import Topic, outline
from harness.results import Run
from harness.results.baseline import describe_change
from harness.results.record import Comparison

MOST_LINES = 15
LONGEST_TEXT = 400
MARKS = {"pass": "✅", "fail": "❌", "error": "❌", "inconclusive": "❔", "warn": "⚠️", "waived": "⚠️"}


def summary_markdown(run: Run) -> str:
    made, topics = run.provenance, outline(run)
    mark = MARKS["warn" if run.verdict == "pass" and not run.complete else run.verdict]
    blocks = [
        f"## {mark} {run.headline}",
        f"{code(PurePath(made.policy).name)} ({made.hashes['policy'][:8]}) on {code(made.robot)}, {run.tier} tier, "
        f"seed {run.seed}. Tests: {tally(run)}.",
        _listing([f"Partial: {code(why)}" for why in run.partial_because]),
        _listing([_finding(finding) for finding in findings(run, topics)]),
        _table(run.engines, topics),
        _comparison(run.comparison) if run.comparison else "",
        _listing([f"Not run ({len(tests)}): {code(why)}" for why, tests in gaps(topics).not_run.items()]),
        "Plots, replays and provenance are in `report.html`.",
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def code(text: str) -> str:
    """Users' text goes in a code span, the one place where Markdown makes no link, mention or markup of it."""
    line = " ".join(text.split())[:LONGEST_TEXT] or "?"
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"


def _finding(finding: Finding) -> str:
    where = f"{code(finding.record.label)}: " if finding.record else finding.heading and f"{finding.heading}: "
    waivers = dict.fromkeys(m.check.waiver for m in finding.measurements if m.check and m.check.waiver)
    return f"**{finding.outcome}** {where}{code(finding.text)}" + "".join(f", because {code(w)}" for w in waivers)


def _listing(lines: Sequence[str]) -> str:
    more = [f"and {len(lines) - MOST_LINES} more"] * (len(lines) > MOST_LINES)
    return "\n".join(f"- {line}" for line in [*lines[:MOST_LINES], *more])


def _table(engines: Sequence[str], topics: Sequence[Topic]) -> str:
    rows = [["Trials that succeeded (95% interval)", "Outcome", *map(code, engines)]]
    rows.append(["---"] * len(rows[0]))
    for topic in topics:
        cells = [f"{s} ({s.interval_text})" if s else "-" for s in map(topic.successes, engines)]
        rows.append([code(topic.name), f"{MARKS.get(topic.outcome, '')} {topic.outcome}".strip(), *cells])
    return "\n".join(f"| {' | '.join(cell.replace('|', '¦') for cell in row)} |" for row in rows) if topics else ""


def _comparison(comparison: Comparison) -> str:
    worse, better = changes(comparison, "worse"), changes(comparison, "better")
    return (
        f"Against {code(comparison.baseline_policy)}: {len(worse)} worse and {len(better)} better, of "
        f"{len(comparison.changes)} measurements.\n\n"
        + _listing([f"**{change.finding}** {code(describe_change(change))}" for change in (*worse, *better)])
    ).strip()
