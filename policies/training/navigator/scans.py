"""The eyes' lessons: voxel grids of the robot posed on the tiles, each with what is truly around it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from harness import frames
from harness.contract import Contract
from harness.frames import Array
from harness.robot import Robot, State
from harness.robot.surfaces import Surfaces
from harness.scenario import Reach, Scenario, Sight, Terrain, Tile
from harness.sensors.senses import Senses
from policies.training.navigator.ground import RELIEF, UNDER_BASE, relief
from policies.training.navigator.obstacles import PROBES, distance, in_the_way, nearness, overhead
from policies.training.navigator.plane import around, pose_of

GRID = (40, 32, 32)
"""z, x and y. To the eyes, the heights are the channels of a 2D image."""
SCANS_PER_TILE = 50
ROOM = 0.22
"""A robot is posed at least this far from an obstacle, in m."""
DUCKING = np.array([complex(x, y) for x in np.linspace(-0.76, 0.76, 9) for y in np.linspace(-0.76, 0.76, 9)])
"""A ceiling over any of these places calls for a crouch."""
STEPPED = ("platform", "upstairs", "downstairs")
"""The tiles whose relief the legs are told. They cross the pile as if it were level."""


@dataclass(frozen=True, eq=False)
class Lessons:
    grids: Array
    """(scans, x, y, bytes), eight heights to a byte. Convolutions are twice as fast with the heights last."""
    truth: Array
    """(scans, values): the nearness at each probe, the relief, and whether there is a ceiling."""


def scan_tiles(
    contract: Contract, robot: Robot, surfaces: Surfaces | None, tiles: Sequence[Tile], postures: State, seed: int
) -> Lessons:
    """`postures` are states on level ground, of which each scan takes one."""
    grids, truth = [], []
    for index, tile in enumerate(tiles):
        trial = Scenario(Reach(), terrain=tile, sight=Sight(latency=0)).trial(index, seed)
        senses = Senses(contract.sensors, robot, surfaces, trial, dt=1.0)
        states = _posed(trial.terrain, tile.name in STEPPED, postures, trial.random("poses"))
        seen = np.array([senses.update(row, qpos)["grid"] for row, qpos in enumerate(states.qpos)])
        grids.append(np.packbits(np.moveaxis(seen.reshape(-1, *GRID), 1, -1).copy(), axis=-1))
        truth.append(np.hstack(list(_truth(trial.terrain, tile.name in STEPPED, pose_of(states)))))
    return Lessons(np.concatenate(grids), np.vstack(truth, dtype=np.float32))


def _posed(terrain: Terrain, stepped: bool, postures: State, random: np.random.Generator) -> State:
    """Anywhere that the robot fits, and mostly within sight of an obstacle."""
    places = random.uniform(-3.6, 3.6, (20 * SCANS_PER_TILE, 2))
    gap = distance(in_the_way(terrain), places @ (1, 1j))
    odds = (gap > ROOM) * np.where(gap < 0.9, 1, 0.1)
    states = postures[random.integers(len(postures.qpos), size=SCANS_PER_TILE)]
    states.base_pos_w[:, :2] = random.choice(places, SCANS_PER_TILE, replace=False, p=odds / odds.sum())
    turn = frames.from_axis_angle(frames.UP, random.uniform(-np.pi, np.pi, SCANS_PER_TILE))
    states.base_quat_w[:] = frames.multiply(turn, states.base_quat_w)
    below = _heights(
        Terrain(tuple(set(terrain.shapes) - {*in_the_way(terrain), *overhead(terrain)})),
        around(pose_of(states), UNDER_BASE),
    )
    states.base_pos_w[:, 2] += (
        below.mean(axis=1) + random.normal(0, 0.04, SCANS_PER_TILE) if stepped else below.max(axis=1)
    )
    if ceilings := overhead(terrain):  # a robot that is under one has ducked
        is_under = distance(ceilings, pose_of(states)[:, 0]) < 0.1
        states.base_pos_w[is_under, 2] = states.base_pos_w[is_under, 2].clip(max=0.65)
    return states


def _truth(terrain: Terrain, stepped: bool, pose: Array) -> Iterator[Array]:
    yield nearness(distance(in_the_way(terrain), around(pose, PROBES)))
    yield relief(_heights(terrain, around(pose, RELIEF))) * stepped
    yield distance(overhead(terrain), around(pose, DUCKING)).min(axis=1, keepdims=True) < 0


def _heights(terrain: Terrain, places: Array) -> Array:
    return terrain.height(np.stack(np.broadcast_arrays(places.real, places.imag, 10.0), axis=-1))
