"""Pickle jobs for workers that share no disk with this process. What is large in a subject is sent apart, by hash."""

from dataclasses import dataclass
from hashlib import sha256
from io import BytesIO
from secrets import token_hex
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
from cachetools import LRUCache

from harness.contract import Term
from harness.execution import remote
from harness.rollout import Subject

LEAST_PART_BYTES = 16_000
"""Anything smaller costs less to send with each job than to ask for."""


@dataclass(frozen=True)
class _Part:
    """Unpickles as the value that it stands for."""

    digest: str
    dataset: str

    def __reduce__(self) -> tuple[Any, ...]:
        return remote.fetch_part, (self.digest, self.dataset)


class Packer:
    def __init__(self) -> None:
        self._owner = token_hex(4)  # another run on the scheduler may hold the same part, and withdraw it
        self._datasets: set[str] = set()
        self._unsent: dict[str, bytes] = {}
        self._seen: LRUCache[int, tuple[object, object]] = LRUCache(256)  # by id, which is safe while the value is held

    def pack(self, value: object) -> bytes:
        _Pickler(file := BytesIO(), self).dump(value)
        return file.getvalue()

    def take_unsent(self) -> dict[str, bytes]:
        """The new parts of what was packed, by the name of the dataset in which workers look for each."""
        unsent, self._unsent = self._unsent, {}
        return unsent

    def by_hash_if_large(self, value: object) -> object:
        if id(value) not in self._seen:
            content = self.pack(value)
            self._seen[id(value)] = value, self._part(content) if len(content) >= LEAST_PART_BYTES else value
        return self._seen[id(value)][1]

    def _part(self, content: bytes) -> _Part:
        digest = sha256(content).hexdigest()
        if (dataset := f"harness-{self._owner}-{digest}") not in self._datasets:
            self._datasets.add(dataset)
            self._unsent[dataset] = content
        return _Part(digest, dataset)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: BytesIO, packer: Packer) -> None:
        super().__init__(file)
        self._packer = packer

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, Subject):  # with what it has read from disk, such as its encoder
            state: Any = value.__getstate__()
            parts = {name: self._packer.by_hash_if_large(part) for name, part in state.items()}
            return object.__new__, (type(value),), parts
        if isinstance(value, Term) and value.file:
            return remote.own_term, (value.model_dump(exclude_unset=True), value.file.name, value.file.read_bytes())
        return super().reducer_override(value)
