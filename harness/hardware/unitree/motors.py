"""Which motor turns each joint, and what else a command must hold for the robot to obey it."""

from collections.abc import Sequence

import numpy as np

from harness.contract.readers.unitree_motors import MOTORS
from harness.errors import SetupError
from harness.frames import Array
from harness.hardware.rigfile import Unitree

SLOTS = {"hg": 35, "go": 20}
NO_MOTOR = "no motor"
G1_JOINTS = {1: 23, 4: 23, 10: 23} | dict.fromkeys((2, 5, 11, 13, 15), 29) | dict.fromkeys((3, 6, 12, 14, 16), 27)
"""How many joints each variant of the G1 has."""


def motor_table(config: Unitree, joints: Sequence[str]) -> Sequence[str]:
    tables = [table for name, table in MOTORS.items() if name.split()[0] == config.model]
    return config.motors or max(tables, key=lambda table: len(set(table) & set(joints)))


def motor_indices(config: Unitree, joints: Sequence[str]) -> Array:
    table = motor_table(config, joints)[: SLOTS[config.family]]
    if missing := [joint for joint in joints if table.count(joint) != 1]:
        raise SetupError(
            f"a {config.model} has no single motor for {', '.join(missing)}. Check the rig's `model`, or list the "
            "joint at each motor index as `motors: [NAME, ...]`."
        )
    return np.array([table.index(joint) for joint in joints])


def motor_count(config: Unitree, joints: Sequence[str]) -> int:
    """How many motors the real robot has."""
    if config.model == "G1" and config.variant in G1_JOINTS:
        return G1_JOINTS[config.variant]
    return sum(name != NO_MOTOR for name in motor_table(config, joints))


def motor_modes(config: Unitree, indices: Array) -> Array:
    """The value that switches each motor on. The large motors of an H1 have their own."""
    return np.where((indices < 10) & (config.model == "H1"), 0x0A, 0x01)
