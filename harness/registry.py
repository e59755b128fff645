"""Things that are looked up by name, to which other packages can add by entry point."""

from collections.abc import Callable
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from typing import cast

from harness.errors import SetupError, unknown


class Registry[T]:
    """Named entries. Those given as `module:attribute` are imported only when they are asked for."""

    def __init__(self, kind: str, group: str, **built_in: str) -> None:
        self._kind, self._group = kind, group
        self._entries: dict[str, T | EntryPoint] = {
            name: EntryPoint(name, target, group) for name, target in built_in.items()
        }

    @cached_property
    def _installed(self) -> dict[str, EntryPoint]:
        return {point.name: point for point in entry_points(group=self._group)}

    def add(self, name: str) -> Callable[[T], T]:
        """A decorator that registers its target under `name`."""

        def register(entry: T) -> T:
            self._entries[name] = entry
            return entry

        return register

    def names(self) -> list[str]:
        return list(self._entries | self._installed)

    def __getitem__(self, name: str) -> T:
        entry = self._entries.get(name) or self._installed.get(name)
        if entry is None:
            raise SetupError(unknown(self._kind, name, self.names()))
        return cast(T, entry.load()) if isinstance(entry, EntryPoint) else entry
