"""Scenarios and their trials: frozen data that names no engine, policy or seed."""

from harness.scenario.events import Command, Push, Switch
from harness.scenario.scenario import Scenario, Trial
from harness.scenario.sight import Sight
from harness.scenario.tasks import Follow, Reach, Stand, Task, Track, Walk
from harness.scenario.terrain import Box, Cylinder, Terrain
from harness.scenario.tiles import TILE_NAMES, Stature, Tile
from harness.scenario.variations import Uniform, Variations

__all__ = [
    "TILE_NAMES",
    "Box",
    "Command",
    "Cylinder",
    "Follow",
    "Push",
    "Reach",
    "Scenario",
    "Sight",
    "Stand",
    "Stature",
    "Switch",
    "Task",
    "Terrain",
    "Tile",
    "Track",
    "Trial",
    "Uniform",
    "Variations",
    "Walk",
]
