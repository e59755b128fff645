"""What the commands that analyse a policy share."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from harness.analysis.attachments import Attachment
    from harness.results import RunFolder
    from harness.rollout import Subject

Engines = Annotated[list[str] | None, Option("--engine", metavar="NAME", help="An engine; repeat it for more.")]
Run = Annotated[Path | None, Option("--run", metavar="RUN", help="A saved run of this policy, to add to its report.")]
Seed = Annotated[int, Option("--seed", min=0, help="The seed of every draw.")]


def checked_engines(given: Sequence[str] | None, default: Sequence[str] = ("mujoco",)) -> list[str]:
    from harness.engines import ENGINES

    return [name for name in dict.fromkeys(given or default) if ENGINES[name]]


def checked_run(run: Path | None, subject: Subject) -> RunFolder | None:
    from harness.analysis.attachments import check_is_about
    from harness.results import open_run

    if run is None:
        return None
    check_is_about(folder := open_run(run), subject)
    return folder


def add_to_report(folder: RunFolder | None, *parts: tuple[Attachment, str]) -> None:
    if folder:
        from harness.report import write_report

        for attachment, part in parts:
            attachment.attach(folder, part)
        note(f"report: {write_report(folder.path)}")


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def plain(attachment: Attachment) -> dict[str, object]:
    """JSON data, as it is saved in a run."""
    return dict(json.loads(attachment.model_dump_json()))


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())
