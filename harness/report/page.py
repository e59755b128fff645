"""The HTML report."""

from html import escape
from pathlib import Path

from harness.files import write_atomically
from harness.results import open_run


def write_report(path: Path) -> Path:
    folder = open_run(path)
    run = folder.read()
    rows = "".join(f"<tr><td>{escape(test.label)}<td>{test.outcome}" for test in run.tests)
    write_atomically(folder.report, f"<!doctype html><h1>{run.headline}</h1><table>{rows}</table>".encode())
    return folder.report
