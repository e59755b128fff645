from pathlib import Path
from typing import Annotated

from typer import Argument


def command(run: Annotated[Path, Argument(metavar="RUN", help="A run folder.")]) -> None:
    """Rebuild a saved run's report.html, summary.md and trials.csv."""
    from harness.report import write_report

    print(write_report(run))
