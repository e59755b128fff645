"""What every kind of log provides."""

import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import DTypeLike

from harness.errors import SetupError, unknown
from harness.frames import Array
from harness.recording.mapping import Clock, Time

MOST_VALUES = 1_000_000_000
"""In the columns that are read, and again in the trace: about two hours of a humanoid at 500 Hz."""


class Column:
    """Numbers that arrive in blocks and wait on disk, so that a long log is never in memory twice."""

    def __init__(self, dtype: DTypeLike, store: BinaryIO) -> None:
        self._dtype, self._store = np.dtype(dtype), store
        self._blocks: list[tuple[int, int] | Array] = []
        """Each block's place and size in the store; or the block, if it is one value throughout, as gains often are."""

    def add(self, block: Array) -> None:
        with np.errstate(over="ignore", invalid="ignore"):  # what is not finite is reported later
            block = np.ascontiguousarray(block, self._dtype)
        if len(block) and (block == block[0]).all():
            self._blocks.append(np.broadcast_to(block[0], len(block)))
        else:
            self._blocks.append((self._store.seek(0, os.SEEK_END), self._store.write(block.data)))

    def values(self) -> Array:
        return np.concatenate([np.empty(0, self._dtype), *map(self._loaded, self._blocks)])

    def _loaded(self, block: tuple[int, int] | Array) -> Array:
        if not isinstance(block, tuple):
            return block
        self._store.seek(block[0])
        return np.frombuffer(self._store.read(block[1]), self._dtype)


class Log(ABC):
    def __init__(self, path: Path) -> None:
        self.path = path
        self.notes: list[str] = []
        """What reading left out."""
        self.columns: dict[str, Column] = {}
        """What `read` found, by the names that it was given."""
        self._count = 0

    @abstractmethod
    def names(self) -> list[str]:
        """Of every column."""

    def read(self, signals: Collection[str], clocks: Collection[str], store: BinaryIO) -> None:
        """Fill `columns`. A missing value is NaN. Only clocks need double precision."""
        kinds = dict.fromkeys(signals, "f4") | dict.fromkeys(clocks, "f8")
        self.columns = {name: Column(kind, store) for name, kind in kinds.items()}
        self._read()

    def clock(self, column: str, time: Time | None) -> Clock:
        """What gives the times of a column, for the mapping's `time`."""
        if not isinstance(time, Clock):
            raise SetupError("the mapping needs `time: {column: NAME, unit: s}`, or else `time: {rate: HZ}`.")
        return time

    @abstractmethod
    def _read(self) -> None:
        """Pass every block of every one of `columns` to `_add`."""

    def _add(self, name: str, block: Array) -> None:
        self._count += len(block)
        if self._count > MOST_VALUES:
            raise SetupError(f"the mapped columns hold more than the limit of {MOST_VALUES:,} values. Split the log.")
        self.columns[name].add(block)

    def _note_unused(self, kind: str, names: Iterable[str]) -> None:
        if names := list(names):
            more = f" and {len(names) - 8} more" if len(names) > 8 else ""
            self.notes.append(f"The mapping leaves out the {kind} {', '.join(names[:8])}{more}.")


def plain(name: str) -> str:
    """A name without its letter case and spacing, neither of which tells columns apart."""
    return " ".join(name.split()).casefold()


def locate(wanted: Iterable[str], names: list[str]) -> dict[str, int]:
    """The place of each wanted column among the names."""
    places: dict[str, list[int]] = {}
    for index, name in enumerate(names):
        places.setdefault(plain(name), []).append(index)
    found = {}
    for name in wanted:
        alike = places.get(plain(name), [])
        if not alike:
            raise SetupError(unknown("column", name, names))
        if len(fits := [index for index in alike if names[index] == name] or alike) > 1:
            raise SetupError(f"{len(fits)} columns are named {name!r}. Give each a name of its own.")
        found[name] = fits[0]
    return found
