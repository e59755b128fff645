"""Gallant's terrains: tiles of 8 m around the start, which each trial lays out afresh."""

import math
from collections.abc import Callable, Iterator
from dataclasses import astuple, dataclass, fields, replace
from itertools import count, pairwise, takewhile
from typing import Literal, get_args

import numpy as np
from numpy.random import Generator

from harness.errors import SetupError, unknown
from harness.scenario.terrain import Box, Cylinder, Terrain
from harness.scenario.terrains import ramp, slab
from harness.scenario.variations import check_range

TileName = Literal[
    "plane", "ceiling", "forest", "door", "platform", "pile", "upstairs", "downstairs", "slope", "undulating"
]
TILE_NAMES: tuple[TileName, ...] = get_args(TileName)
OBSTACLES = ("ceiling", "forest", "door")
"""The tiles that stand in the way of the body, and not of the feet."""
HALF = 4.0
"""From the start to the tile's edge."""
APRON = 5.5
"""Raised ground runs on to here, so that a goal on the edge has ground around it."""
PILE_DEPTH, PILE_FALL = 0.4, 0.1

Shapes = Iterator[Box | Cylinder]


@dataclass(frozen=True)
class Stature:
    """A standing robot's size in m. The defaults are those of the G1, for which the terrains were made."""

    height: float = 1.32
    """To its highest point. It sizes what is overhead."""
    leg: float = 0.79
    """To its base. It sizes what is underfoot."""
    width: float = 0.5
    """It sizes the gaps that the robot must pass through."""

    def __post_init__(self) -> None:
        for field in fields(self):
            check_range(f"a robot's {field.name}", getattr(self, field.name), 0.1, 3)

    def __str__(self) -> str:
        return f"{self.height:g} m high, {self.leg:g} m to the base and {self.width:g} m wide"


G1 = Stature()


@dataclass(frozen=True)
class _Scale:
    """A stature, as multiples of the G1's."""

    height: float
    leg: float
    width: float


@dataclass(frozen=True)
class Tile:
    """A kind of terrain at a difficulty from 0 to 1. docs/perception.md gives each one's dimensions."""

    name: TileName
    difficulty: float = 0.5
    stature: Stature = G1

    def __post_init__(self) -> None:
        if self.name not in TILE_NAMES:
            raise SetupError(unknown("terrain", self.name, TILE_NAMES))
        check_range("a terrain's difficulty", self.difficulty, 0, 1)

    def draw(self, random: Generator) -> Terrain:
        return Terrain(tuple(_LAYOUTS[self.name](self.difficulty, self._scale, random)), self.describe())

    def describe(self) -> str:
        return f"{self.name} {self.difficulty:g}"

    @property
    def pit(self) -> float | None:
        """The height under which a foot has fallen off the pillars."""
        return (PILE_DEPTH - PILE_FALL) * self._scale.leg if self.name == "pile" else None

    @property
    def _scale(self) -> _Scale:
        return _Scale(*(own / g1 for own, g1 in zip(astuple(self.stature), astuple(G1), strict=True)))


def _between(easiest: float, hardest: float, difficulty: float) -> float:
    return easiest + difficulty * (hardest - easiest)


def _turned(box: Box, angle: float) -> Box:
    """About the start."""
    place = complex(*box.center[:2]) * complex(math.cos(angle), math.sin(angle))
    return replace(box, center=(round(place.real, 9), round(place.imag, 9), box.center[2]), yaw=box.yaw + angle)


def _on_four_sides(*boxes: Box) -> Shapes:
    return (_turned(box, side * math.pi / 2) for box in boxes for side in range(4))


def _ring(inner: float, outer: float, top: float) -> Shapes:
    """A raised square ring between two half-widths. Its sides meet without overlapping."""
    return _on_four_sides(slab(inner, outer, top, y=(outer - inner) / 2, width=inner + outer))


def _square(half: float, top: float) -> Box:
    return slab(-half, half, top, width=2 * half)


def _plane(_difficulty: float, _scale: _Scale, _random: Generator) -> Shapes:
    return iter(())


def _ceiling(difficulty: float, scale: _Scale, random: Generator) -> Shapes:
    left_open = 0.75 * max(scale.width, 1)
    for _ in range(int(_between(10, 40, difficulty))):
        sides, place = random.uniform(1, 2, 2), np.zeros(2)
        while (np.abs(place) - sides / 2 < left_open).all():
            place = random.uniform(-HALF, HALF, 2)
        thickness = random.uniform(0.05, 0.15)
        underside = scale.height * (_between(1.3, 1.0, difficulty) + random.uniform(-0.1, 0.1))
        (x, y), (length, width) = place.tolist(), sides.tolist()
        yield Box((x, y, underside + thickness / 2), (length, width, thickness))


def _forest(difficulty: float, scale: _Scale, random: Generator) -> Shapes:
    spacing = scale.width * _between(1.2, 0.7, difficulty)
    places = np.empty(0, complex)
    for _ in range(int((2 * HALF / spacing) ** 2 * _between(0.2, 0.5, difficulty))):
        tries = random.uniform(-HALF + 0.8, HALF - 0.8, (50, 2)) @ (1, 1j)
        is_free = (np.abs(tries) >= math.sqrt(2)) & (np.abs(tries[:, None] - places) >= spacing).all(axis=1)
        places = np.append(places, tries[is_free][:1])
    for place in places.tolist():
        radius, height = scale.width * random.uniform(0.1, 0.3), scale.height * random.uniform(0.8, 2.0)
        yield Cylinder((place.real, place.imag, height / 2), radius, height)


def _door(difficulty: float, scale: _Scale, random: Generator) -> Shapes:
    """Round walls of flat panels, with whole doors and walls in each ring."""
    thickness, post, height = 0.1, 0.1 * scale.width, scale.height * _between(1.6, 2.2, difficulty)
    door, wall = (scale.width * _between(*arcs, difficulty) for arcs in ((1.6, 0.8), (2.0, 1.5)))
    radii = count(_between(1.1, 1.6, difficulty), min(1.2, 1.5 - 0.35 * difficulty))
    turn = random.uniform(-math.pi, math.pi)
    for radius in takewhile(lambda radius: radius <= 3.1, radii):
        doors = max(1, int(math.tau * radius / (door + wall)))
        span = math.tau / doors * wall / (door + wall) + post / radius
        panels = math.ceil(span * radius / 0.4)
        arc = span / panels
        panel = Box((radius * math.cos(arc / 2), 0.0, height / 2), (thickness, 2 * radius * math.sin(arc / 2), height))
        for index, part in np.ndindex(doors, panels):
            yield _turned(panel, turn + math.tau * index / doors + (part + 0.5) * arc)


def _platform(difficulty: float, scale: _Scale, _random: Generator) -> Shapes:
    width, gap, top = (scale.leg * _between(*sizes, difficulty) for sizes in ((0.6, 0.6), (0.2, 0.5), (0.05, 0.35)))
    for inner in takewhile(lambda inner: inner + width < HALF - 0.1, count(1.0, width + gap)):
        yield from _ring(inner, inner + width, top)


def _pile(difficulty: float, scale: _Scale, random: Generator) -> Shapes:
    """Pillars packed in hexagons between a central plate and the rim, in a broad cross that leads to each edge."""
    radius, spacing, top = (scale.leg * size for size in (0.15, _between(0.35, 0.45, difficulty), PILE_DEPTH))
    rim, reach = HALF - 0.15, math.ceil(2 * HALF / spacing)
    yield _square(1.0, top)
    yield from _ring(rim, APRON, top)
    row, column = np.mgrid[-reach:reach, -reach:reach] + random.random((2, 1, 1))
    places = spacing * np.column_stack([(column + row / 2).ravel(), row.ravel() * math.sqrt(3) / 2])
    nearer, further = np.sort(np.abs(places)).T
    for x, y in places[(further > 1.0) & (further < rim) & (nearer < 2 * scale.leg)].tolist():
        yield Cylinder((x, y, top / 2), radius, top)


def _risers(difficulty: float, scale: _Scale) -> list[tuple[float, float]]:
    """From the innermost: each riser's half-width, and the height that it and those inside it add up to."""
    rise, tread = 0.2 * scale.leg * difficulty, scale.leg * _between(0.5, 0.3, difficulty)
    treads = int(2 / tread + 1e-9) + 1
    return [(3 - (treads - index) * tread, (index + 1) * rise) for index in range(treads + 1)] if rise else []


def _upstairs(difficulty: float, scale: _Scale, _random: Generator) -> Shapes:
    for (inner, top), (outer, _) in pairwise([*_risers(difficulty, scale), (APRON, 0)]):
        yield from _ring(inner, outer, top)


def _downstairs(difficulty: float, scale: _Scale, _random: Generator) -> Shapes:
    risers = _risers(difficulty, scale)
    for (half, _), (_, top) in zip(risers, reversed(risers), strict=True):
        yield _square(half, top)


def _slope(difficulty: float, _scale: _Scale, _random: Generator) -> Shapes:
    """A ridge on each side: up, a level top, and down again."""
    length, width = 1.2, 2 * APRON
    if rise := length * math.tan(math.radians(20 * difficulty)):
        up, down = ramp(0.8, length, rise, 0.0, width), ramp(2.5, length, -rise, rise, width)
        yield from _on_four_sides(up, slab(2.0, 2.5, rise, width=width), down)


def _undulating(difficulty: float, scale: _Scale, random: Generator) -> Shapes:
    """Waves that run outwards on each side, and cross in the corners. Each has its own height and length."""
    for side in range(4):
        start = 0.6
        while start < HALF:
            length = scale.leg * random.uniform(1.2, 2.0)
            height = scale.leg * _between(0.02, 0.14, difficulty) * random.uniform(0.5, 1)
            levels = [height * math.sin(math.pi * node / 6) ** 2 for node in range(7)]
            for node, (low, high) in enumerate(pairwise(levels)):
                facet = ramp(start + node * length / 6, length / 6, high - low, low, 2 * APRON)
                yield _turned(facet, side * math.pi / 2)
            start += length


_LAYOUTS: dict[TileName, Callable[[float, _Scale, Generator], Shapes]] = {
    "plane": _plane,
    "ceiling": _ceiling,
    "forest": _forest,
    "door": _door,
    "platform": _platform,
    "pile": _pile,
    "upstairs": _upstairs,
    "downstairs": _downstairs,
    "slope": _slope,
    "undulating": _undulating,
}
