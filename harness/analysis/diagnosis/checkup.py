"""A few short trials that tell whether a set-up works, and which of several works best."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from harness.results import Envelope
from harness.scenario import Push, Reach, Scenario, Stand, Task, Terrain, Track, Uniform, Walk, terrains

SECONDS = 4.0
FACING_AWAY = 2.5
"""In rad. A signal that is left in the world frame shows only far from a heading of zero."""
TERRAIN_TRIALS = 10
"""Sight that is laid out wrongly shows only on a terrain, where a sound policy fails now and then too."""
STRAIGHT = "facing away"


def checkup(envelope: Envelope, **variations: Any) -> dict[str, Scenario]:
    """The trials by name, the most telling first. They ask for no more than the contract claims."""
    trial = partial(_trial, envelope, **variations)
    if not envelope.walks:
        task = envelope.usual_task
        level = {"as it starts": trial(task), STRAIGHT: trial(task, heading=FACING_AWAY)}
    else:
        level = {
            "turning": trial(Walk(envelope.speed, 0, envelope.easy("yaw_rate")[1])),
            STRAIGHT: trial(Walk(envelope.speed), heading=FACING_AWAY),
            "diagonally": trial(Walk(envelope.speed, envelope.easy("vy")[0])),
            "standing": trial(Stand()),
        }
    return level | dict(_needing_sight(envelope, variations))


def _needing_sight(envelope: Envelope, variations: dict[str, Any]) -> Iterator[tuple[str, Scenario]]:
    """The terrains that are claimed for a policy that sees them."""
    contract, height = envelope.subject.contract, envelope.claims.stair_height
    if not contract.sensors.images and all(term.term != "height_scan" for term in contract.terms):
        return
    if height and envelope.walks:
        stairs = {"terrain": terrains.stairs(height), "seconds": 2 * SECONDS, "heading": Uniform(-0.1, 0.1)}
        yield "stairs", _trial(envelope, envelope.walk, **stairs, **variations)
    for tile in envelope.terrains if envelope.walks or envelope.navigates else ():
        if tile != "plane":
            yield tile, envelope.reach(tile, **variations)


def is_level(scenario: Scenario) -> bool:
    return scenario.terrain == Terrain()


def run_off(envelope: Envelope) -> dict[str, Scenario]:
    """Harder trials, to rank corrections that pass. One that only makes up for a fault tends to give out here."""
    hard = 2 * envelope.push
    pushes = [Push(1.0, (0, hard)), Push(2.2, (-hard, 0))]
    trials = {"pushed": _trial(envelope, envelope.usual_task, events=pushes, sensor_noise=1.0)}
    if envelope.walks:
        (back, _), (_, left), (clockwise, _) = map(envelope.easy, ("vx", "vy", "yaw_rate"))
        trials["backwards"] = _trial(envelope, Walk(back, left, clockwise))
        trials["at full speed"] = _trial(envelope, Walk(envelope.vx[1]))
    return trials


def _trial(envelope: Envelope, task: Task, /, **details: Any) -> Scenario:
    if envelope.walks and isinstance(task, Walk):
        task = Walk(*np.clip((task.vx, task.vy, task.yaw_rate), *envelope.subject.contract.commands.bounds()).tolist())
    details.setdefault("seconds", envelope.usual_seconds if isinstance(task, Track | Reach) else SECONDS)
    return Scenario(task, **details)
