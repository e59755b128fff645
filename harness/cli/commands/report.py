from pathlib import Path
from typing import Annotated

from typer import Argument

from harness.errors import SetupError


def command(run: Annotated[Path, Argument(metavar="RUN", help="A run folder.")]) -> None:
    """Rebuild a saved run's report.html, summary.md and trials.csv."""
    from harness.report import write_report

    try:
        print(write_report(run))
    except OSError as error:
        raise SetupError(f"{run}: cannot write the report there: {error.strerror}.") from None
