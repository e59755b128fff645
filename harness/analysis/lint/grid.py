"""Lint for the voxel grid's axis order, where its shape cannot show it."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import permutations

import numpy as np

from harness.analysis.lint.finding import Finding
from harness.contract.sensors import Grid
from harness.errors import NotApplicable
from harness.frames import Array
from harness.robot.kinematics import standing
from harness.rollout import Subject

STEPS, BLOCKS = 24, 3
CLEARLY = 0.25
"""Another order is the network's if it leaves under this share of the mirror error."""


def swapped_grid_axes(subject: Subject) -> Iterator[Finding]:
    """A network that was trained to be symmetric is so about its true y axis alone. Any other shows nothing here."""
    sensors = subject.contract.sensors
    if not (grid := sensors.grid):
        return
    from harness.analysis.symmetry import Episode, Mirror

    orders = [axes for axes in map("".join, permutations("xyz")) if grid.shape_as(axes) == grid.shape]
    readings = sensors.blank(STEPS) | {"grid": _blocks(grid)}
    if "goal" in readings:
        readings["goal"][:, 0] = 2
    states = standing(subject.robot, np.tile(subject.wiring.default_pose, (STEPS, 1)))
    episode = Episode(states, np.zeros((STEPS, 3)), np.zeros((STEPS, len(subject.contract.joints))), readings)
    with suppress(NotApplicable):
        mirror = Mirror(subject)
        layouts = {axes: sensors.model_copy(update={"grid": grid.model_copy(update={"axes": axes})}) for axes in orders}
        errors = {axes: mirror.error(episode, layout) for axes, layout in layouts.items() if len(orders) > 1}
        for axes in [axes for axes, error in errors.items() if error + 1e-3 < CLEARLY * errors[grid.axes]][:1]:
            yield Finding(
                f"{subject.contract.source('sensors.grid')}: sensors.grid: `axes` is {grid.axes}, but the network "
                f"takes {axes}. It mirrors its action for a grid that is mirrored in that order ({errors[axes]:.0%} "
                f"off), and not in this one ({errors[grid.axes]:.0%} off).",
                stops=True,
            )


def _blocks(grid: Grid) -> Array:
    """Flattened grids with a few solid blocks in each."""
    random, grids = np.random.default_rng(0), np.zeros((STEPS, *grid.shape), dtype=bool)
    for step, _ in np.ndindex(STEPS, BLOCKS):
        ends = np.sort(random.integers(np.add(grid.shape, 1), size=(2, 3)), axis=0)
        grids[step, *map(slice, *ends, strict=True)] = True
    return grids.reshape(STEPS, -1)
