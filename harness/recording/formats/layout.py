"""Where each number lies in a serialised ROS message, so that NumPy can read thousands of messages at once."""

import struct
from collections.abc import Sequence

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.interfaces.typing import FieldDesc, Typesdict

from harness.frames import Array
from harness.recording.mapping import MOST_COLUMNS

CDR_HEADER = 4
_CODES = {"bool": "u1", "byte": "u1", "char": "u1", "octet": "u1"}
_STAMP = "builtin_interfaces/msg/Time"


class Layout:
    """Worked out from one message. It fits any other whose strings and sequences are as long and named alike.

    Raises `ValueError` if the message is not of this type.
    """

    def __init__(self, sample: bytes, kind: str, types: Typesdict, is_cdr: bool) -> None:
        if is_cdr and sample[:2] not in (b"\0\0", b"\0\1"):
            raise ValueError("it is not plain CDR")
        self._sample, self._types, self._is_cdr = sample, types, is_cdr
        self._order = ">" if is_cdr and sample[1] == 0 else "<"
        self._at = CDR_HEADER if is_cdr else 0
        self._shape = [0, 1] if is_cdr else []
        """The bytes that decide the layout."""
        self.fields: dict[str, list[tuple[int, np.dtype[np.generic], float]]] = {}
        """By path, such as `.motor_state[3].q`: the offset, type and weight of each part. A time has two."""
        self._message(kind, "")
        if not 0 <= len(sample) - self._at < 4:
            raise ValueError(f"it has {len(sample)} bytes, and its definition {self._at}")

    def fits(self, messages: Array) -> Array:
        """Which rows of (messages, bytes) have this layout."""
        same: Array = (messages[:, self._shape] == np.frombuffer(self._sample, np.uint8)[self._shape]).all(axis=1)
        return same

    def read(self, messages: Array, path: str) -> Array:
        parts = [(messages[:, at : at + kind.itemsize].view(kind)[:, 0], k) for at, kind, k in self.fields[path]]
        return parts[0][0] if len(parts) == 1 else np.sum([values * weight for values, weight in parts], axis=0)

    def _message(self, kind: str, path: str) -> None:
        if kind not in self._types:
            raise ValueError(f"the definition of {kind} is missing")
        labels: list[str] = []
        for name, field in self._types[kind][1]:
            if name in ("name", "joint_names") and field[0] == Nodetype.SEQUENCE and field[1][0][1][0] == "string":
                labels = [self._string(is_label=True) for _ in range(self._length())]
            else:
                self._field(field, f"{path}.{name}", labels)
        if kind == _STAMP:
            [seconds], [(at, code, _)] = self.fields.pop(f"{path}.sec"), self.fields.pop(f"{path}.nanosec")
            self.fields[path] = [seconds, (at, code, 1e-9)]

    def _field(self, field: FieldDesc, path: str, labels: Sequence[str] = ()) -> None:
        if field[0] == Nodetype.NAME:
            self._message(field[1], path)
        elif field[0] == Nodetype.BASE and field[1][0] == "string":
            self._string(is_label=False)
        elif field[0] == Nodetype.BASE:
            kind = self._aligned(field[1][0])
            self.fields[path] = [(self._at, kind, 1.0)]
            self._at += kind.itemsize
        else:
            item, size = field[1]
            count = size if field[0] == Nodetype.ARRAY else self._length()
            if count > len(self._sample):
                raise ValueError(f"{path[1:]} is longer than the message")
            if count > MOST_COLUMNS and item[0] == Nodetype.BASE and item[1][0] != "string":  # such as an image
                width = self._aligned(item[1][0]).itemsize
                self._at += count * width
                return
            is_labelled = field[0] == Nodetype.SEQUENCE and len(labels) == count and item[0] == Nodetype.BASE
            for label in labels if is_labelled else range(count):
                self._field(item, f"{path}[{label}]")

    def _aligned(self, name: str) -> np.dtype[np.generic]:
        """A number's type. CDR puts it at a multiple of its size, counted from the end of the header."""
        try:
            kind = np.dtype(_CODES.get(name, name)).newbyteorder(self._order)  # type: ignore[arg-type]
        except TypeError:
            raise ValueError(f"fields of the type {name} are not read") from None
        self._at += -(self._at - CDR_HEADER) % kind.itemsize if self._is_cdr else 0
        return kind

    def _length(self) -> int:
        self._aligned("uint32")
        if self._at + 4 > len(self._sample):
            raise ValueError("it ends before its definition does")
        self._shape += range(self._at, self._at + 4)
        self._at += 4
        return int(struct.unpack_from(f"{self._order}I", self._sample, self._at - 4)[0])

    def _string(self, is_label: bool) -> str:
        length = self._length()
        text = self._sample[self._at : self._at + length]
        self._shape += range(self._at, self._at + len(text)) if is_label else ()
        self._at += length
        return text.rstrip(b"\0").decode(errors="replace")
