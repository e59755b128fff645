"""NumPy archives. The columns of an array `q` of shape (rows, n) are `q[0]` to `q[n-1]`."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from zipfile import ZipFile

from numpy.lib import format as npy

from harness.errors import SetupError
from harness.files import DAMAGED_ARCHIVE
from harness.recording.formats.base import MOST_VALUES, Log, locate
from harness.recording.mapping import MOST_COLUMNS


class Archive(Log):
    def names(self) -> list[str]:
        return list(self._places())

    def _read(self) -> None:
        places = self._places()
        listed = list(places.values())
        wanted = {name: listed[index] for name, index in locate(self.columns, list(places)).items()}
        used = {key for key, _ in wanted.values()}
        with self._opened() as archive:
            for key in used:
                with archive.open(f"{key}.npy") as member:
                    array = npy.read_array(member, allow_pickle=False)
                if array.dtype.kind not in "biuf":
                    raise SetupError(f"`{key}` holds {array.dtype}, not numbers.")
                for name, (home, index) in wanted.items():
                    if home == key:
                        self._add(name, array.reshape(len(array), -1)[:, index])
        self._note_unused("columns", (name for name, place in places.items() if place not in wanted.values()))

    def _places(self) -> dict[str, tuple[str, int]]:
        """Each column's array and its place in it, from the arrays' headers alone."""
        places = {}
        with self._opened() as archive:
            for key in (name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")):
                with archive.open(f"{key}.npy") as member:
                    is_first_version = npy.read_magic(member) == (1, 0)
                    shape, *_ = (npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0)(member)
                if math.prod(shape) > MOST_VALUES:
                    raise SetupError(f"`{key}` has the shape {shape}; the limit is {MOST_VALUES:,} values.")
                if len(shape) <= 1:
                    places[key] = key, 0
                else:
                    places |= {f"{key}[{i}]": (key, i) for i in range(min(math.prod(shape[1:]), MOST_COLUMNS))}
        return places

    @contextmanager
    def _opened(self) -> Iterator[ZipFile]:
        try:
            with ZipFile(self.path) as archive:
                yield archive
        except DAMAGED_ARCHIVE as error:
            raise SetupError(f"not an archive of plain arrays, and no pickle is loaded: {error}") from None
