from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from harness.cli import options
from harness.errors import SetupError

if TYPE_CHECKING:
    from harness.report.ranking import Checkpoint


def command(
    baseline: Annotated[Path, Argument(metavar="BASELINE", help="The saved run to compare with.")],
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="One or more saved runs.")],
    settings: Annotated[
        Path | None, Option(metavar="FILE", help="Its margins apply; by default ./harness.yaml, if there is one.")
    ] = None,
    html: Annotated[Path | None, Option(metavar="FILE", help="Write a page with the policies side by side.")] = None,
    as_json: options.Json = False,
) -> None:
    """Compare saved runs with a baseline, and rank them. Exits 1 on a regression, whatever their own verdicts."""
    from harness.report.ranking import overall, rank
    from harness.results.settings import find_settings

    ranking = rank(baseline, runs, find_settings(settings, Path()).margins)
    verdict = overall(ranking)
    if html:
        _write_page(ranking, html)
    if as_json:
        options.print_json({"verdict": verdict, "ranking": [_as_data(checkpoint) for checkpoint in ranking]})
    else:
        _print(ranking, html)
    raise Exit(0 if verdict == "pass" else 1)


def _write_page(ranking: list[Checkpoint], path: Path) -> None:
    from harness.files import write_atomically
    from harness.report.comparison import comparison_html
    from harness.results.folder import OWN_FILES

    if path.name in OWN_FILES and path.with_name("results.json").exists():
        raise SetupError(f"{path} belongs to a saved run, which a comparison never alters. Name another file.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, comparison_html(ranking).encode())
    except OSError as error:
        raise SetupError(f"{path}: cannot write the comparison there: {error.strerror}.") from None


def _as_data(checkpoint: Checkpoint) -> dict[str, object]:
    return {
        "run": str(checkpoint.folder.path),
        "policy": checkpoint.run.provenance.policy,
        "own_verdict": checkpoint.run.verdict,
        "successes": checkpoint.successes.count,
        "trials": checkpoint.successes.total,
        "comparison": checkpoint.comparison and checkpoint.comparison.model_dump(),
    }


def _print(ranking: list[Checkpoint], html: Path | None) -> None:
    from rich.console import Console
    from rich.table import Table

    from harness.report.ranking import HEADLINES, overall
    from harness.results.baseline import describe_change

    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    table = Table(box=None, pad_edge=False)
    for heading in ("rank", "run", "worse", "better", "unsettled", "successes", "own verdict"):
        table.add_column(heading, overflow="fold")
    for place, each in enumerate(ranking, 1):
        counts = [str(len(each.found(f))) if each.comparison else "-" for f in ("worse", "better", "unsettled")]
        name = each.name if each.comparison else f"{each.name} (baseline)"
        table.add_row(str(place), name, *counts, str(each.successes), each.own_verdict)
    console.print(table, soft_wrap=False)
    for each in ranking:
        if comparison := each.comparison:
            lines = [*comparison.reasons, *(f"better: {describe_change(change)}" for change in each.found("better"))]
            if left_out := len(comparison.not_compared):
                lines.append(f"{left_out} measurements were not compared, as only one of the runs has them")
            lines += ["compared unpaired, because the seeds differ"] * (not comparison.paired)
            if lines:
                console.print("\n  ".join([f"\n{each.name}", *lines]))
    verdict = overall(ranking)
    console.print(f"\n{HEADLINES[verdict]}", style="bold green" if verdict == "pass" else "bold red")
    if html:
        console.print(f"report: {html}")
