"""A file in memory with named channels. Each is a ring of slots with one writer, and needs no lock."""

import mmap
import os
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from struct import Struct
from typing import Any

import numpy as np

from harness.errors import SetupError
from harness.frames import Array
from harness.hardware.rigfile import SharedMemory
from harness.hardware.signals import Fault

MAGIC, VERSION, SERVED = b"LEGGEDHW", 1, 1
MAX_JOINTS, MAX_CHANNELS, SLOTS = 64, 16, 64
CHANNEL = np.dtype([("name", "S32"), ("offset", "<u8"), ("size", "<u4"), ("slots", "<u4"), ("written", "<u8")])
HEADER = np.dtype(
    [
        ("magic", "S8"),
        *((name, "<u4") for name in ("version", "flags", "joint_count", "channel_count")),
        ("joints", "S64", MAX_JOINTS),
        ("channels", CHANNEL, MAX_CHANNELS),
    ]
)
_SLOT = Struct("<QII")  # the message's number, its sender, and the CRC-32 of its payload
REREADS = 3


def path_of(config: SharedMemory) -> Path:
    return Path("/dev/shm") / config.file


class Channel:
    def __init__(self, memory: mmap.mmap, entry: Array, layout: np.dtype[Any]) -> None:
        self._memory, self._written, self._layout = memory, entry["written"], layout
        self._start, self._slots, self._stride = int(entry["offset"]), int(entry["slots"]), _stride(layout)
        self._seen = int(self._written)

    def write(self, message: Array) -> None:
        number, payload = int(self._written), message.tobytes()
        start = self._start + number % self._slots * self._stride
        slot = _SLOT.pack(number, os.getpid(), zlib.crc32(payload)) + payload
        self._memory[start : start + len(slot)] = slot
        self._written[...] = self._seen = number + 1

    def has_news(self) -> bool:
        """Whether someone else has written since the last call."""
        seen, self._seen = self._seen, int(self._written)
        return seen != self._seen

    def read(self, most: int = SLOTS) -> list[tuple[int, Array]]:
        """The sender and content of each new message, oldest first."""
        seen, self._seen = self._seen, int(self._written)
        found = map(self._message, range(max(seen, self._seen - min(most, self._slots // 2)), self._seen))
        return [message for message in found if message]

    def _message(self, number: int) -> tuple[int, Array] | None:
        start = self._start + number % self._slots * self._stride
        for _ in range(REREADS):  # on some processors the count can be seen before the slot
            slot = self._memory[start : start + _SLOT.size + self._layout.itemsize]
            its_number, sender, crc = _SLOT.unpack_from(slot)
            if its_number == number and crc == zlib.crc32(payload := slot[_SLOT.size :]):
                return sender, np.frombuffer(payload, self._layout).reshape(())
            if int(self._written) - number >= self._slots:
                return None  # the writer has come round to it
        raise Fault("corrupt state", f"the CRC of message {number} is wrong")


class Segment:
    def __init__(self, path: Path) -> None:
        """Map a driver's file. Raises `FileNotFoundError` until there is one."""
        self.path = path
        try:
            with path.open("r+b") as file:
                self._memory = mmap.mmap(file.fileno(), 0)
            self._header = np.ndarray((), HEADER, self._memory)
        except ValueError, TypeError:
            raise SetupError(f"{path}: too short to be a robot's shared memory.") from None
        except (PermissionError, IsADirectoryError) as error:
            raise SetupError(f"{path}: cannot open the shared memory: {error.strerror}.") from None
        if self._header["magic"] != MAGIC or self._header["version"] != VERSION:
            raise SetupError(f"{path}: not a robot's shared memory of version {VERSION}.")
        self.joints = [name.decode(errors="replace") for name in self._header["joints"][: self._header["joint_count"]]]
        self.is_served = bool(self._header["flags"] & SERVED)

    @classmethod
    def create(cls, path: Path, joints: Sequence[str], layouts: Mapping[str, np.dtype[Any]]) -> Segment:
        """A simulator's file. It appears whole, and never in place of another."""
        if len(joints) > MAX_JOINTS or any(len(name.encode()) > 63 for name in joints):
            raise SetupError(f"shared memory holds up to {MAX_JOINTS} joints, with names of up to 63 bytes.")
        header, end = np.zeros((), HEADER), HEADER.itemsize
        header["magic"], header["version"], header["flags"] = MAGIC, VERSION, SERVED
        header["joint_count"], header["channel_count"] = len(joints), len(layouts)
        header["joints"][: len(joints)] = [name.encode() for name in joints]
        for index, (name, layout) in enumerate(layouts.items()):
            header["channels"][index] = name, end, layout.itemsize, SLOTS, 0
            end += SLOTS * _stride(layout)
        partial = path.with_name(f".{path.name}.{os.getpid()}")
        try:
            partial.touch(0o600, exist_ok=False)
            partial.write_bytes(header.tobytes().ljust(end, b"\0"))
            path.hardlink_to(partial)
        except OSError as error:
            raise SetupError(f"{path}: cannot make the shared memory: {error.strerror}.") from None
        finally:
            partial.unlink(missing_ok=True)
        return cls(path)

    def channel(self, name: str, layout: np.dtype[Any]) -> Channel:
        entries = self._header["channels"][: self._header["channel_count"]]
        for index in np.flatnonzero(entries["name"] == name.encode()):
            entry = entries[index, ...]
            end = int(entry["offset"]) + int(entry["slots"]) * _stride(layout)
            if entry["size"] == layout.itemsize and entry["slots"] >= 2 and end <= len(self._memory):
                return Channel(self._memory, entry, layout)
        raise SetupError(f"{self.path}: it has no channel {name!r} with two or more slots of {layout.itemsize} bytes.")


def _stride(layout: np.dtype[Any]) -> int:
    return _SLOT.size + layout.itemsize + -layout.itemsize % 8
