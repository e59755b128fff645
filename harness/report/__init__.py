"""Reports, made from a saved run alone."""

from pathlib import Path

from harness.files import write_atomically
from harness.report.summary import summary_markdown
from harness.report.table import trial_table, trials_csv
from harness.results import open_run

__all__ = ["trial_table", "write_report"]


def write_report(path: Path | str) -> Path:
    """Write a run's `summary.md`, `trials.csv` and `report.html`, and return the path of the last."""
    from harness.report.page import report_html  # only the page needs matplotlib, which is slow to load

    folder = open_run(path)
    run = folder.read()
    write_atomically(folder.path / "summary.md", summary_markdown(run).encode())
    write_atomically(folder.path / "trials.csv", trials_csv(run).encode())
    write_atomically(folder.report, report_html(run, folder).encode())
    return folder.report
