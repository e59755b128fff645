"""Between a C struct, over which Unitree takes its CRC, and CDR, in which it travels."""

import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from harness.frames import Array
from harness.hardware.signals import Fault

LITTLE_ENDIAN_CDR = b"\x00\x01\x00\x00"
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def crc(words: Array) -> int:
    """Unitree's CRC of 32-bit words. It is zlib's with every bit order mirrored, and no final inversion."""
    mirrored = zlib.crc32(words.byteswap().tobytes().translate(_MIRRORED)) ^ 0xFFFFFFFF
    return int.from_bytes(mirrored.to_bytes(4, "little").translate(_MIRRORED), "big")


class Codec:
    """CDR aligns numbers but not structs, so each byte has another place on the wire. One map moves them all."""

    def __init__(self, layout: np.dtype[Any], hash: str) -> None:
        self.layout, self.hash = layout, hash
        in_struct: list[int] = []
        on_wire: list[int] = []
        end = 0
        for offset, size in _numbers(layout, 0):
            end += -end % size + size
            in_struct += range(offset, offset + size)
            on_wire += range(end - size, end)
        self._in_struct, self._on_wire = np.array(in_struct), np.array(on_wire) + len(LITTLE_ENDIAN_CDR)
        self._blank = np.frombuffer(LITTLE_ENDIAN_CDR + bytes(end), np.uint8)

    def new(self) -> Array:
        """A message of zeros, padding included. Fields are read and set by name."""
        return np.zeros((), self.layout)

    def crc(self, message: Array) -> int:
        """Of everything but the last word, which holds it."""
        return crc(np.frombuffer(message.data, "<u4")[:-1])

    def encode(self, message: Array) -> bytes:
        wire = self._blank.copy()
        wire[self._on_wire] = np.frombuffer(message.data, np.uint8).take(self._in_struct)
        return wire.tobytes()

    def seal(self, message: Array) -> bytes:
        """Set the CRC, and encode."""
        message["crc"] = self.crc(message)
        return self.encode(message)

    def decode(self, wire: bytes) -> Array:
        if wire[:2] != LITTLE_ENDIAN_CDR[:2] or len(wire) < len(self._blank):
            raise Fault("corrupt state", f"{len(wire)} bytes that start {wire[:4].hex()} are not Unitree's CDR")
        content = np.zeros(self.layout.itemsize, np.uint8)
        content[self._in_struct] = np.frombuffer(wire, np.uint8).take(self._on_wire)
        return content.view(self.layout).reshape(())


def _numbers(layout: np.dtype[Any], start: int) -> Iterator[tuple[int, int]]:
    """The offset and size of every number in a struct, in order."""
    if layout.subdtype:
        for index in range(layout.shape[0]):
            yield from _numbers(layout.base, start + index * layout.base.itemsize)
    elif layout.fields:
        for field, offset, *_ in layout.fields.values():
            yield from _numbers(field, start + offset)
    else:
        yield start, layout.itemsize
