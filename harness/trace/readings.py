"""What a sensor gave the policy. A reading holds until the next, so only the changes are kept."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from harness.frames import Array


@dataclass(frozen=True, eq=False)
class Held:
    rows: Array
    """The control step of the whole trial at which each reading arrived."""
    values: Array
    """(readings, width), flattened as the network takes them. Voxels are packed eight to a byte."""
    width: int

    @staticmethod
    def packed(reading: Array) -> Array:
        return np.packbits(reading) if reading.dtype == bool else reading

    @classmethod
    def of(cls, changes: Sequence[tuple[int, Array]], width: int) -> Held:
        """From rows and their `packed` readings."""
        rows, values = zip(*changes, strict=True)
        return cls(np.array(rows), np.array(values), width)

    def at(self, rows: Array | int) -> Array:
        """The readings in force at some control steps."""
        values: Array = self.values[np.searchsorted(self.rows, rows, side="right") - 1]
        return np.unpackbits(values, axis=-1, count=self.width).view(bool) if values.dtype == np.uint8 else values
