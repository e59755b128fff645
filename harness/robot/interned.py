"""Large frozen data that a worker is sent with every batch."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache


@dataclass(frozen=True, eq=False)
class Interned:
    """However often it arrives, it is one object there, so whatever is cached for it is found again."""

    def __reduce__(self) -> tuple[Callable[[type, bytes], object], tuple[type, bytes]]:
        return _unpickled, (type(self), self._pickled)

    @cached_property
    def _pickled(self) -> bytes:
        return pickle.dumps([getattr(self, field.name) for field in fields(self)])


@lru_cache(maxsize=256)
def _unpickled(kind: type, content: bytes) -> object:
    return kind(*pickle.loads(content))
