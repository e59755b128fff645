"""How each reference policy is trained. Its contract, beside it, says what it observes and how it acts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from harness.metrics.rewards import Term, shaping, standing, walking
from harness.scenario import Terrain, Uniform
from harness.scenario.terrain import FLAT
from harness.scenario.variations import Value

Rewards = Mapping[Term, float]


@dataclass(frozen=True, kw_only=True)
class Stage:
    samples: int
    rewards: Rewards
    variations: Mapping[str, Value]
    push: float
    """The largest push along each axis, in m/s."""
    physics_dt: float = 0.01
    """Steps this long are stable only with implicit PD, which training therefore uses."""
    discount: float = 0.99
    entropy: float = 0.002
    anneal: bool = False
    """Whether the updates shrink towards the end, to settle on a policy."""
    terrains: tuple[Terrain, ...] = (FLAT,)
    """For the navigator's legs, whose robots are shared out among them."""
    latency: tuple[float, float] = (0.1, 0.3)
    """The range of the time, in s, that the shape of those terrains takes to reach them."""
    restless: float = 0.0
    """The share of those on level ground whose commands jump about, as the steering's do."""


RANDOMISED: dict[str, Value] = {
    "friction": Uniform(0.3, 1.25),
    "mass_scale": Uniform(0.88, 1.12),
    "payload": Uniform(-1.5, 3.5),
    **dict.fromkeys(("com_x", "com_y", "com_z"), Uniform(-0.035, 0.035)),
    "armature_scale": Uniform(0.6, 1.3),
    **dict.fromkeys(("kp_scale", "kd_scale"), Uniform(0.77, 1.23)),
    "action_delay": Uniform(0, 0.022),
    "jitter": Uniform(0, 0.01),
    "dropped_frames": Uniform(0, 0.05),
    "sensor_noise": Uniform(0.3, 1.3),
    "sensor_bias": 1.2,
    "joint_noise": Uniform(0, 0.08),
}

# Hip pitch, roll and yaw, knee, ankle pitch and roll: a step needs the pitch joints, so they are nearly free.
POSTURE = partial(shaping.posture, weights=np.tile([0.1, 1, 2, 0.1, 0.1, 0.5], 2))

FIRST_STEPS: Rewards = {
    walking.contact_pattern: 1,
    walking.foot_slip: 0.1,
    walking.speed_band: 0.5,
    walking.action_smoothness: 0.01,
    shaping.planar_tracking: 1.5,
    shaping.turn_tracking: 0.8,
    shaping.fine_planar_tracking: 0.75,
    shaping.fine_turn_tracking: 0.4,
    shaping.stepping: 1.5,
    shaping.foot_arc: 1,
    shaping.stillness: 1,
    shaping.upright: 0.7,
    shaping.height_tracking: 0.4,
    POSTURE: 0.5,
    shaping.crossed_feet: 10,
    shaping.stamping: 0.2,
    shaping.rocking: 0.03,
    shaping.effort: 0.12,
}
TRACKING: Rewards = {
    **FIRST_STEPS,
    walking.speed_band: 0,  # it gets the robot going, but biases its speed
    walking.action_smoothness: 0.025,
    shaping.planar_tracking: 2.5,
    shaping.fine_planar_tracking: 2,
    shaping.fine_turn_tracking: 1.2,
    shaping.stepping: 0.9,
    shaping.upright: 1,
    POSTURE: 1,
    shaping.scuffing: 0.6,
    shaping.stamping: 0.5,
    shaping.rocking: 0.05,
    shaping.effort: 0.25,
    shaping.near_limits: 1,
}
POLISH: Rewards = {
    **TRACKING,
    shaping.planar_tracking: 3.5,
    shaping.fine_planar_tracking: 2.5,
    shaping.stepping: 0.7,
    shaping.swaying: 0.8,
    shaping.scuffing: 0.8,
}
STANDING: Rewards = {
    standing.orientation: 1.5,
    standing.default_pose: 0.7,
    standing.feet_down: 1.5,
    standing.collision: 1.5,
    standing.stability: 3,
    standing.action_change: 0.5,
    walking.foot_slip: 0.1,
    shaping.stillness: 0.5,
    shaping.swaying: 0.5,
    shaping.height_tracking: 0.4,
    shaping.crossed_feet: 10,
    shaping.stamping: 0.5,
    shaping.effort: 0.3,
    shaping.near_limits: 1,
}

WALKER = (
    Stage(samples=4_500_000, rewards=FIRST_STEPS, variations={}, push=0.3, discount=0.986, entropy=0.004),
    Stage(samples=14_000_000, rewards=TRACKING, variations=RANDOMISED, push=0.7),
    Stage(
        samples=14_000_000,
        rewards=POLISH,
        entropy=0.001,
        variations=RANDOMISED,
        push=0.7,
        physics_dt=0.005,
        anneal=True,
    ),
)
NOMINAL_WALKER = (
    replace(WALKER[0], samples=3_500_000, push=0),
    replace(WALKER[2], samples=2_500_000, variations={}, push=0, physics_dt=0.01),
)
STANDER = (replace(WALKER[2], samples=3_000_000, rewards=STANDING),)

RECIPES = {"walker": WALKER, "stander": STANDER, "walker-no-dr": NOMINAL_WALKER}
STARTS_FROM = {"stander": "walker"}
"""From scratch a stander is slow to find that a step can save it. The walker knows."""
