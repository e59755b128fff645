"""Changes to how the robot is simulated. They alter no action, so an audit plants none."""

from collections.abc import Iterator
from typing import get_args

from harness.analysis.faults.change import RARE, Change
from harness.contract import PDMode
from harness.rollout import Subject

ARMATURES = (0.01, 0.05)
"""In kg m^2, added to every joint: the rotors of a small and of a large geared motor."""


def physics(subject: Subject) -> Iterator[Change]:
    for divisor in (2, 4):
        step = subject.wiring.physics_dt / divisor
        yield Change("step", f"`physics_dt: {step:g}`", {"physics_dt": step}, rarity=RARE * divisor / 2)
    for mode in get_args(PDMode):
        if mode != subject.contract.pd:
            yield Change("PD mode", f"`pd: {mode}`", {"pd": mode}, rarity=RARE)
    for extra in ARMATURES:
        keys = {"robot": {"armature": {joint.name: joint.armature + extra for joint in subject.robot.joints}}}
        yield Change("armature", f"{extra:g} kg m^2 more armature", keys, rarity=2 * RARE)
