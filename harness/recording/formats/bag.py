"""Logs of messages. A column is a topic and the path to a field, such as `/lowstate.motor_state[3].q`."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np

from harness.errors import SetupError, unknown
from harness.frames import Array
from harness.recording.formats.base import Log
from harness.recording.formats.containers import Topic, raw_messages
from harness.recording.formats.definitions import definitions
from harness.recording.formats.layout import Layout
from harness.recording.mapping import Clock, Time

RECEIVED, STAMP = ".@received", ".header.stamp"
BLOCK = 4096
"""Messages that are decoded together."""
MOST_LAYOUTS = 64

Pending = list[tuple[Topic, int, bytes]]


class Bag(Log):
    def __init__(self, path: Path, messages: Path | None) -> None:
        super().__init__(path)
        self._definitions = cache(partial(definitions, messages=messages))
        self._layouts: dict[tuple[Topic, int], list[Layout]] = defaultdict(list)
        self._seen: dict[str, None] = {}
        """The columns of the topics that were read, in order."""

    def names(self) -> list[str]:
        """From each topic's first message."""
        firsts: dict[str, tuple[Topic, bytes]] = {}
        for topic, _, data in raw_messages(self.path, []):
            firsts.setdefault(topic.name, (topic, data))
        for topic, data in firsts.values():
            try:
                self._decode(topic, [data], [])
            except SetupError as error:
                self.notes.append(str(error))
        return list(self._seen)

    def clock(self, column: str, time: Time | None) -> Clock:
        if isinstance(time, Clock):
            return time
        return Clock(column=column.partition(".")[0] + (STAMP if time == "stamp" else RECEIVED), unit="s")

    def _read(self) -> None:
        pending: dict[str, Pending] = {name.partition(".")[0]: [] for name in self.columns}
        topics: set[str] = set()
        for raw in raw_messages(self.path, self.notes):
            topics.add(name := raw[0].name)
            if (block := pending.get(name)) is not None:
                block.append(raw)
                if len(block) == BLOCK:
                    self._flush(block)
        for name, block in pending.items():
            if name not in topics:
                raise SetupError(unknown("topic", name, sorted(topics)))
            self._flush(block)
        for name in self.columns:
            if name not in self._seen and not name.endswith(RECEIVED):
                raise SetupError(unknown("column", name, self._seen))
        self._note_unused("topics", sorted(topics - pending.keys()))

    def _flush(self, block: Pending) -> None:
        if not block:
            return
        topics, times, messages = zip(*block, strict=True)
        block.clear()
        topic = topics[0]
        if others := {each.kind for each in topics} - {topic.kind}:
            raise SetupError(f"{topic.name} has messages of both {topic.kind} and {others.pop()}.")
        paths = [name.removeprefix(topic.name) for name in self.columns if name.partition(".")[0] == topic.name]
        for path, values in zip(paths, self._decode(topic, messages, paths), strict=True):
            self._add(topic.name + path, np.array(times) * 1e-9 if path == RECEIVED else values)

    def _decode(self, topic: Topic, messages: Sequence[bytes], paths: Sequence[str]) -> Array:
        """(paths, messages), with NaN where a message lacks the field."""
        values = np.full((len(paths), len(messages)), np.nan)
        try:
            if topic.encoding == "json":
                for row, message in enumerate(messages):
                    fields = dict(_flattened(json.loads(message), ""))
                    self._seen |= dict.fromkeys(topic.name + path for path in fields)
                    values[:, row] = [fields.get(path, np.nan) for path in paths]
            elif topic.encoding in ("cdr", "ros1"):
                for layout, rows, alike in self._by_layout(topic, messages):
                    for column, path in zip(values, paths, strict=True):
                        if path in layout.fields:
                            column[rows] = layout.read(alike, path)
            else:
                raise ValueError(f"its encoding is {topic.encoding}, and only cdr, ros1 and json are read")
        except (ValueError, RecursionError, OverflowError) as error:
            raise SetupError(f"{topic.name}: cannot read a message of {topic.kind}: {error}.") from None
        return values

    def _by_layout(self, topic: Topic, messages: Sequence[bytes]) -> Iterator[tuple[Layout, Array | slice, Array]]:
        """Each layout among the messages, the places of those that have it, and their (messages, bytes)."""
        sizes = np.array(list(map(len, messages)))
        for size in np.unique(sizes).tolist():
            rows, known = np.flatnonzero(sizes == size), self._layouts[topic, size]
            left = np.frombuffer(b"".join([messages[row] for row in rows.tolist()]), np.uint8).reshape(len(rows), size)
            while len(rows):
                layout = next((each for each in known if each.fits(left[:1])[0]), None)
                if layout is None:
                    layout = Layout(left[0].tobytes(), *self._definitions(topic), is_cdr=topic.encoding == "cdr")
                    known[:] = [layout, *known[: MOST_LAYOUTS - 1]]
                    self._seen |= dict.fromkeys(topic.name + path for path in layout.fields)
                if (fits := layout.fits(left)).all():
                    yield layout, slice(None) if len(rows) == len(messages) else rows, left
                    break
                yield layout, rows[fits], left[fits]
                rows, left = rows[~fits], left[~fits]


def _flattened(value: object, path: str) -> Iterator[tuple[str, float]]:
    if isinstance(value, int | float):
        yield path, float(value)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _flattened(item, f"{path}.{key}")
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _flattened(item, f"{path}[{index}]")
