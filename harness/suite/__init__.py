"""Everything that a scenario file needs, apart from `harness.metrics`."""

from harness.errors import NotApplicable
from harness.results import Envelope, Limit
from harness.scenario import (
    TILE_NAMES,
    Box,
    Command,
    Cylinder,
    Follow,
    Push,
    Reach,
    Scenario,
    Sight,
    Stand,
    Stature,
    Switch,
    Terrain,
    Tile,
    Track,
    Uniform,
    Walk,
    terrains,
)
from harness.suite.declaration import scenario
from harness.suite.presets import GALLANT_RANGES, SUCCESS, pushes_from_each_side

__all__ = [
    "GALLANT_RANGES",
    "SUCCESS",
    "TILE_NAMES",
    "Box",
    "Command",
    "Cylinder",
    "Envelope",
    "Follow",
    "Limit",
    "NotApplicable",
    "Push",
    "Reach",
    "Scenario",
    "Sight",
    "Stand",
    "Stature",
    "Switch",
    "Terrain",
    "Tile",
    "Track",
    "Uniform",
    "Walk",
    "pushes_from_each_side",
    "scenario",
    "terrains",
]
