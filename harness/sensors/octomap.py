"""OctoMap between the LiDARs and the grid. It remembers what is hidden, and lets later rays clear stray points."""

from math import prod

import numpy as np

from harness.contract.sensors import Grid
from harness.errors import SetupError
from harness.frames import Array
from harness.sensors.lidar import Scan, cells_of

OCCUPIED = 1


class OctoMap:
    """A map of the world at the grid's resolution, with OctoMap's own sensor model and the true pose."""

    def __init__(self, grid: Grid) -> None:
        try:
            import octomap
        except ImportError:
            raise SetupError("`octomap` needs an extra: pip install 'legged-harness[perception]'") from None
        self._grid, self._tree = grid, octomap.OcTree(min(grid.cell))
        self._centres = grid.centres(np.arange(prod(grid.cells)))

    def add(self, scan: Scan) -> None:
        """Only the points inside the grid go in, as on Gallant's robot."""
        rotation, position = scan.frame.rotation, scan.frame.position
        points = scan.points[:, cells_of(scan.points, self._grid)[0]].T @ rotation.T + position
        self._tree.insertPointCloud(points, rotation @ scan.origin + position, discretize=True)

    def voxels(self, scan: Scan) -> Array:
        """The flattened grid, where it was at the time of a scan."""
        labels = self._tree.getLabels(self._centres @ scan.frame.rotation.T + scan.frame.position)
        return np.asarray(labels == OCCUPIED)
