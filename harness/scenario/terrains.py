"""Ready terrains. Each leaves the origin flat, begins `start` metres ahead and runs along x."""

import math
from collections.abc import Iterable

import numpy as np

from harness.scenario.terrain import Box, Cylinder, Terrain

WIDTH = 4.0
DEPTH = 0.2
"""How far shapes reach below their top or below the plane, so that no foot slips under an edge."""


def slab(start: float, end: float, top: float, y: float = 0.0, width: float = WIDTH) -> Box:
    return Box(((start + end) / 2, y, (top - DEPTH) / 2), (end - start, width, top + DEPTH))


def ramp(start: float, length: float, rise: float, bottom: float, width: float = WIDTH) -> Box:
    """A box whose top runs from height `bottom` at `start` to `bottom + rise`."""
    angle = math.atan2(rise, length)
    x, z = start + length / 2 + DEPTH / 2 * math.sin(angle), bottom + rise / 2 - DEPTH / 2 * math.cos(angle)
    return Box((x, 0.0, z), (math.hypot(length, rise), width, DEPTH), pitch=-angle)


def hill(degrees: float, length: float = 1.5, start: float = 0.8) -> Terrain:
    """A slope up, half a metre of level ground and a slope down, each slope `length` long."""
    rise, top = length * math.tan(math.radians(degrees)), start + length
    shapes = ramp(start, length, rise, 0.0), slab(top, top + 0.5, rise), ramp(top + 0.5, length, -rise, rise)
    return Terrain(shapes, f"{degrees:g} degree hill")


def rough(height: float, length: float = 3.0, start: float = 0.8, tile: float = 0.3, seed: int = 0) -> Terrain:
    """Square tiles, five abreast, each at a random height of up to `height`."""
    tops = np.random.default_rng(seed).uniform(0, height, (round(length / tile), 5)).round(4)
    shapes = [
        slab(start + row * tile, start + (row + 1) * tile, float(top), (column - 2) * tile, tile)
        for (row, column), top in np.ndenumerate(tops)
    ]
    return Terrain(tuple(shapes), f"rough ground of {100 * height:g} cm")


def step(height: float, length: float = 1.5, start: float = 0.8) -> Terrain:
    """One step up and, `length` further, one down."""
    return Terrain((slab(start, start + length, height),), f"{100 * height:g} cm step")


def stairs(height: float, count: int = 6, tread: float = 0.31, start: float = 0.8, landing: float = 3.0) -> Terrain:
    """Steps up to a landing."""
    edges = [start + index * tread for index in range(count)] + [start + (count - 1) * tread + landing]
    shapes = [slab(edges[index], edges[index + 1], (index + 1) * height) for index in range(count)]
    return Terrain(tuple(shapes), f"{100 * height:g} cm stairs")


def pillars(places: Iterable[tuple[float, float]], radius: float = 0.15, height: float = 2.0) -> Terrain:
    return Terrain(tuple(Cylinder((x, y, height / 2), radius, height) for x, y in places), "pillars")
