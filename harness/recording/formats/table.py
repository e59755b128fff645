"""Delimited text, as programs write it and as spreadsheets save it again."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO, StringIO
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from harness.errors import SetupError
from harness.frames import Array
from harness.recording.formats.base import Log, locate

DELIMITERS = (";", "\t", "|", ",", " ")
HEAD_LINES, BLOCK_BYTES, LONGEST_LINE = 200, 1 << 24, 1_000_000
_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_SKIPPED = re.compile(r"""[\s,;|"]*$|\s*#(?![A-Z/0]+[!?]|N/A)""")
"""An empty row, or a comment; but not a spreadsheet's error, such as `#REF!`."""


class Table(Log):
    """The header is the fullest line above the first line of numbers. An empty cell was not sampled at that time."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with self._opened() as file:
            head = list(islice(_lines(file), HEAD_LINES))
            self._delimiter = max(DELIMITERS, key=lambda each: sum(_numbers(_cells(line, each)) for line in head))
            rows = [_cells(line, self._delimiter) for line in head]
        most = max(map(_numbers, rows), default=0)
        if not most:
            raise SetupError(f"there are no numbers in its first {HEAD_LINES} lines.")
        self._first = next(i for i, row in enumerate(rows) if _is_data(row, most) and not _SKIPPED.match(head[i]))
        header = max(range(self._first), key=lambda i: sum(map(bool, rows[i])), default=None)
        names = rows[header] if header is not None else []
        if sum(map(bool, names)) < min(2, most):  # a title at most
            header, names = None, [f"column[{index}]" for index in range(len(rows[self._first]))]
        elif self._delimiter == " " and names[0] == "#":
            del names[0]
        self._names = [names[0].lstrip("# "), *names[1:]]
        self._needed = max(index + 1 for index, name in enumerate(self._names) if name)
        if others := [str(i + 1) for i in range(self._first) if i != header and any(rows[i])]:
            self.notes.append(f"The text above the numbers, in line {', '.join(others)}, is left out.")
        numbers = [cell for row in rows[self._first :] for cell in row if _NUMBER.fullmatch(cell)]
        marks = Counter(mark for cell in numbers for mark in ".," if mark in cell)
        self._decimal = max(marks, key=marks.__getitem__, default=None)

    def names(self) -> list[str]:
        return self._names

    def _read(self) -> None:
        places = locate(self.columns, self._names)
        for numbers, lines in self._blocks():
            block = pd.read_csv(
                BytesIO("".join(lines).encode()),
                sep=r"\s+" if self._delimiter == " " else self._delimiter,
                header=None,
                usecols=set(places.values()),
                decimal=self._decimal or ".",
                skipinitialspace=True,
                low_memory=False,
            )
            if len(block) != len(lines):
                raise SetupError(f"a stray quote joins some of the lines from {numbers[0]} to {numbers[-1]}.")
            for name, place in places.items():
                self._add(name, self._as_numbers(block[place], numbers, name))
        self._note_unused("columns", (name for i, name in enumerate(self._names) if name and i not in places.values()))

    def _blocks(self) -> Iterator[tuple[list[int], list[str]]]:
        """Whole rows, with their line numbers. The parser would pad a short row, and so shift its values."""
        number, skipped, delimiter, usual = self._first, 0, self._delimiter, len(self._names) - 1
        with self._opened() as file:
            list(islice(file, self._first))
            while block := StringIO(file.read(BLOCK_BYTES) + next(_lines(file), "")).readlines():
                numbers, lines = [], []
                for line in block:
                    number += 1
                    if _SKIPPED.match(line):
                        skipped += 1
                    elif '"' in line and line.count('"') % 2:
                        raise SetupError(f"line {number} opens a quote and does not close it. A row is one line.")
                    elif (line.count(delimiter) == usual and delimiter != " ") or self._is_whole(line, number):
                        numbers.append(number)
                        lines.append(line)
                if lines:
                    yield numbers, lines
        if skipped:
            self.notes.append(f"Empty lines and comments among the numbers are left out: {skipped}.")

    def _is_whole(self, line: str, number: int) -> bool:
        cells = _cells(line, self._delimiter)
        if len(cells) >= self._needed and not any(cells[len(self._names) :]):
            return True
        if len(cells) < self._needed and not line.endswith("\n"):
            self.notes.append(f"The last line, {number}, was cut short and is left out.")
            return False
        raise SetupError(
            f"line {number} has {len(cells)} cells and the header has {self._needed}, so its values cannot be "
            f"placed: {line.strip()!r:.60}. Correct or remove the line."
        )

    def _as_numbers(self, cells: pd.Series, lines: Sequence[int], name: str) -> Array:
        if cells.dtype.kind in "biuf":
            return np.asarray(cells, dtype=float)
        values = np.full(len(cells), np.nan)
        for row, cell in enumerate(cells.fillna("").astype(str).str.strip()):
            marks = {mark for mark in ".," if mark in cell}
            self._decimal = self._decimal or next(iter(marks), None)
            if _NUMBER.fullmatch(cell) and marks <= {self._decimal}:
                values[row] = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
            elif cell.lower() in ("true", "false"):
                values[row] = cell.lower() == "true"
            elif cell.lower() not in ("", "nan"):
                raise SetupError(
                    f"line {lines[row]}, column {name!r}: {cell!r:.40} is not a plain number with the file's decimal "
                    f"mark, {self._decimal or '.'!r}. Save it without units and without separators of thousands."
                )
        return values

    @contextmanager
    def _opened(self) -> Iterator[TextIO]:
        try:
            with self.path.open(encoding="utf-8-sig") as file:
                yield file
        except UnicodeDecodeError:
            raise SetupError("the text is not UTF-8. Save it as `CSV UTF-8`.") from None
        except (csv.Error, pd.errors.ParserError) as error:
            raise SetupError(f"not a readable table: {error}") from None


def _lines(file: TextIO) -> Iterator[str]:
    while line := file.readline(LONGEST_LINE):
        if len(line) == LONGEST_LINE:
            raise SetupError(f"a line goes on past {LONGEST_LINE:,} characters. If a crash left it, cut it off.")
        yield line


def _cells(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return line.split()
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]


def _numbers(cells: Sequence[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)


def _is_data(cells: Sequence[str], most: int) -> bool:
    """Whether a row holds numbers, unlike a title with a year in it."""
    count = _numbers(cells)
    return count >= min(2, most) and (2 * count >= most or 2 * count > sum(map(bool, cells)))
