"""Every trial as a row, for pandas and spreadsheets."""

import csv
import math
from io import StringIO
from pathlib import Path
from typing import TYPE_CHECKING

from harness.report.outline import misses
from harness.results import Run, load_run

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ("test", "engine", "case", "index", "trial", "success", "ending", "seconds")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

Row = dict[str, str | float]


def trial_table(run: Run | Path | str) -> pd.DataFrame:
    """One row for each trial of each test, with its drawn variations and its metrics as columns."""
    import pandas as pd

    columns, rows = _table(run if isinstance(run, Run) else load_run(run))
    return pd.DataFrame(rows, columns=columns)


def trials_csv(run: Run) -> str:
    columns, rows = _table(run)
    text = StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row[column]) if column in row else "" for column in columns] for row in rows)
    return text.getvalue()


def _table(run: Run) -> tuple[list[str], list[Row]]:
    variations = list(dict.fromkeys(name for test in run.tests for trial in test.trials for name in trial.variations))
    taken, metrics, rows = {*COLUMNS, *variations}, set(), list[Row]()
    for test in (test for test in run.tests if test.outcome != "not run"):
        missed, by_name = misses(test), dict[str, Row]()
        for t in test.trials:
            facts = (test.name, t.engine, t.case, t.index, t.name, t.name not in missed, str(t.ending), t.seconds)
            by_name[t.name] = {**dict(zip(COLUMNS, facts, strict=True)), **t.variations}
        for measurement in (m for m in test.measurements if m.trials):
            column = measurement.metric + " (metric)" * (measurement.metric in taken)
            metrics.add(column)
            for name, value in zip(measurement.trials, measurement.values, strict=True):
                by_name.get(name, {})[column] = value
        rows += by_name.values()
    return [*COLUMNS, *variations, *sorted(metrics)], rows


def _cell(value: str | float) -> str | float:
    """Text that a spreadsheet would run as a formula gets the apostrophe that marks it as text."""
    if isinstance(value, str):
        return f"'{value}" if value.startswith(FORMULA_STARTS) else value
    return "" if math.isnan(value) else value
