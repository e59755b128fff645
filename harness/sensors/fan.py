"""Rays from one point, in bundles of neighbours, so that most can be ruled out a bundle at a time."""

import numpy as np

from harness.frames import Array

SIDE = 8
"""A bundle is this many rays square."""


class Fan:
    """Values for its rays are shaped (bundles, rays in a bundle)."""

    def __init__(self, directions: Array) -> None:
        """`directions` are (rows, columns, 3) unit vectors."""
        rows, columns, _ = directions.shape
        padding = (0, -rows % SIDE), (0, -columns % SIDE)
        self.directions = _bundled(np.pad(directions, (*padding, (0, 0)), mode="edge")).astype(np.float32)
        source = _bundled(np.pad(np.arange(rows * columns).reshape(rows, columns), padding, constant_values=-1))
        self.is_real = source >= 0
        """False for the rays that only fill a bundle."""
        self._order = np.argsort(source, axis=None)[-rows * columns :]
        middles = self.directions.sum(axis=1)
        self.axes = middles / np.linalg.norm(middles, axis=1, keepdims=True)
        self.spread = np.arccos((self.directions @ self.axes[..., None]).min(axis=(1, 2)).clip(-1, 1)) + 1e-3
        """The half angle of the cone about each bundle's axis that holds its rays."""

    def facing(self, centres: Array, radii: Array) -> Array:
        """(spheres, bundles): whether any of a bundle's rays could meet a sphere, given in the fan's frame."""
        distance = np.linalg.norm(centres, axis=1) + 1e-9
        seen = np.where(radii < distance, np.arcsin(np.minimum(radii / distance, 1)), np.pi).astype(np.float32)
        towards = (centres / distance[:, None]).astype(np.float32) @ self.axes.T
        overlap: Array = np.arccos(towards.clip(-1, 1)) <= seen[:, None] + self.spread
        return overlap

    def unbundled(self, values: Array) -> Array:
        """Row by row, as the directions were given."""
        return values.take(self._order)


def _bundled(values: Array) -> Array:
    rows, columns, *rest = values.shape
    blocks = values.reshape(rows // SIDE, SIDE, columns // SIDE, SIDE, *rest).swapaxes(1, 2)
    return blocks.reshape(-1, SIDE * SIDE, *rest)
