"""What each part of the navigator is trained on, and for how long. It never meets the slope or undulating ground."""

import numpy as np

from harness.frames import Array
from harness.metrics.rewards import shaping
from harness.metrics.rewards.signals import Signals
from harness.scenario import Terrain, Tile, Uniform
from harness.scenario.terrain import FLAT
from harness.scenario.tiles import TileName
from policies.training.recipes import RANDOMISED, TRACKING, Rewards, Stage


def low_head(s: Signals) -> Array:
    """How far the base is over its target height, in m: a ceiling forgives only the other error."""
    return np.asarray(np.minimum(s.target_height - s.base_height, 0))


def clearing(s: Signals) -> Array:
    """How far the swing foot is under its arc, in m. Unlike the arc's own term, it is felt from far below a step."""
    arc = np.sin(np.pi * s.swing)
    return np.asarray((np.minimum(s.foot_height - shaping.FOOT_LIFT * arc, 0) * arc).sum(axis=-1))


AGILE: Rewards = {
    **TRACKING,
    shaping.planar_tracking: 3.5,
    shaping.turn_tracking: 1.5,
    shaping.fine_planar_tracking: 1.5,
    shaping.fine_turn_tracking: 0.8,
    shaping.height_tracking: 1,
    low_head: 15,
    shaping.near_limits: 0.5,
    shaping.scuffing: 0.4,
    shaping.swaying: 0.8,
}
CLIMBING: Rewards = {**AGILE, clearing: 10}


SETTLING: Rewards = {**CLIMBING, shaping.fine_planar_tracking: 2, shaping.scuffing: 0.6, shaping.near_limits: 1}


def _course(flat: int, difficulties: dict[TileName, tuple[float, ...]]) -> tuple[Terrain, ...]:
    tiles = [Tile(name, difficulty) for name, each in difficulties.items() for difficulty in each]
    return (FLAT,) * flat + tuple(tile.draw(np.random.default_rng(0)) for tile in tiles)


def _tiles(counts: dict[TileName, int], easiest: float, hardest: float) -> tuple[Tile, ...]:
    return tuple(Tile(name, float(d)) for name, count in counts.items() for d in np.linspace(easiest, hardest, count))


LEGS = (
    Stage(samples=5_000_000, rewards=AGILE, variations=RANDOMISED, push=0.4),
    Stage(
        samples=14_000_000,
        rewards=CLIMBING,
        variations={**RANDOMISED, "friction": Uniform(0.5, 1.25)},
        push=0.3,
        entropy=0.004,
        terrains=_course(4, {"upstairs": (0.3, 0.5), "downstairs": (0.5,), "platform": (0.15, 0.3, 0.45)}),
    ),
    Stage(
        samples=15_000_000,
        rewards=SETTLING,
        variations={**RANDOMISED, "friction": Uniform(0.4, 1.25)},
        push=0.35,
        physics_dt=0.005,
        entropy=0.001,
        anneal=True,
        terrains=_course(5, {"upstairs": (0.55,), "downstairs": (0.55,), "platform": (0.4, 0.5, 0.5, 0.55)}),
        latency=(0.17, 0.23),
    ),
    Stage(
        samples=6_000_000,
        rewards={**SETTLING, shaping.crossed_feet: 20, shaping.turn_tracking: 2.5},
        variations={**RANDOMISED, "friction": Uniform(0.45, 1.25)},
        push=0.25,
        physics_dt=0.005,
        entropy=0.001,
        anneal=True,
        terrains=_course(8, {"upstairs": (0.55,), "downstairs": (0.55,), "platform": (0.5, 0.5, 0.5)}),
        latency=(0.17, 0.23),
        restless=0.65,
    ),
)

SCANNED = _tiles(
    {
        "plane": 20,
        "ceiling": 150,
        "forest": 400,
        "door": 250,
        "platform": 150,
        "pile": 30,
        "upstairs": 80,
        "downstairs": 80,
    },
    0.3,
    0.7,
)
STUDY_UPDATES = 12_000

DRILL = Stage(
    samples=540_000,
    rewards={},
    variations={"friction": Uniform(0.7, 1), "kp_scale": Uniform(0.95, 1.05), "action_delay": Uniform(0, 0.004)},
    push=0,
    physics_dt=0.0025,
)
IMITATION_UPDATES = 1_500

REHEARSED = _tiles({"plane": 50, "forest": 1700, "door": 650}, 0.42, 0.62)
REHEARSAL_UPDATES = 10_000
