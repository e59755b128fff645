"""Scenarios and their trials: frozen data that names no engine, policy or seed."""

from harness.scenario.events import Command, Push, Switch
from harness.scenario.scenario import Scenario, Trial
from harness.scenario.tasks import Follow, Stand, Track, Walk
from harness.scenario.terrain import Box, Cylinder, Terrain
from harness.scenario.variations import Uniform, Variations

__all__ = [
    "Box",
    "Command",
    "Cylinder",
    "Follow",
    "Push",
    "Scenario",
    "Stand",
    "Switch",
    "Terrain",
    "Track",
    "Trial",
    "Uniform",
    "Variations",
    "Walk",
]
