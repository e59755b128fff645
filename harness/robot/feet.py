"""Which links are the feet."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from harness.errors import SetupError
from harness.robot.description import Robot
from harness.robot.kinematics import Kinematics, at_rest

FOOT_BAND = 0.15
"""A limb is a leg if it ends this close to the lowest limb, as a share of the base's height."""
SOLE_BAND = 0.005
"""A link that ends this many metres above its foot's sole, or fewer, touches the ground whenever the foot does."""


def find_feet(robot: Robot) -> tuple[int, ...]:
    """The ends of the limbs that reach lowest, with every joint as near to zero as it can be."""
    solid = {index for index, link in enumerate(robot.links) if link.touches_ground}
    if not solid:
        raise SetupError("no shape of the robot collides with the ground. Give its feet collision shapes.")
    inner = {0}
    for index in reversed(range(len(robot.links))):
        if index in solid or index in inner:
            inner.add(robot.links[index].parent)
    kinematics = _stretched(robot)
    depth = {tip: -kinematics.lowest_point(tip)[0][2] for tip in sorted(solid - inner)}
    feet = tuple(tip for tip in depth if depth[tip] >= (1 - FOOT_BAND) * max(depth.values()))
    if not feet or len(feet) % 2:
        tips = ", ".join(robot.links[tip].name for tip in depth) or "nothing"
        raise SetupError(f"cannot tell the feet: its limbs end in {tips}. List them as `feet` under `robot`.")
    return feet


@lru_cache(maxsize=8)
def shared_soles(robot: Robot) -> dict[int, int]:
    """Each link whose shapes reach down to the sole of a foot that is welded to it, and that foot."""
    welded = {robot.links[foot].parent: foot for foot in robot.feet if foot and not robot.links[foot].joints}
    shins = [link for link in welded if robot.links[link].touches_ground and link not in robot.feet]
    kinematics = _stretched(robot)
    height = {link: kinematics.lowest_point(link)[0][2] for shin in shins for link in (shin, welded[shin])}
    return {shin: welded[shin] for shin in shins if height[shin] - height[welded[shin]] <= SOLE_BAND}


def _stretched(robot: Robot) -> Kinematics:
    return Kinematics(robot, at_rest(np.clip(0, robot.joint_values("lower"), robot.joint_values("upper"))))


def stated_feet(robot: Robot, names: Sequence[str]) -> tuple[int, ...]:
    feet = tuple(robot.frame(name).link for name in names)
    for name, foot in zip(names, feet, strict=True):
        if not robot.links[foot].touches_ground:
            raise SetupError(f"the foot {name!r} has no shape that collides with the ground.")
        if feet.count(foot) > 1:
            raise SetupError(f"the foot {name!r} is on the same link as another foot.")
    return feet
