"""Unitree's low-level messages: their definitions, and the mapping that they imply."""

from typing import Any

import numpy as np

from harness.contract.readers.unitree_motors import MOTORS
from harness.errors import SetupError, unknown
from harness.frames import Array
from harness.recording.unitree_layouts import GO_COMMAND, GO_REMOTE, GO_STATE, HG_COMMAND, HG_STATE

ROBOTS = ("G1", "Go2", "H1", "H1-2")
IMU_IN_BASE = ("G1", "Go2")
NO_TARGET = {"target": (2e9, "kp"), "target_vel": (15_999.0, "kd")}
"""A command past this value turns off the term that has this gain."""


def _definitions(*structs: np.dtype[Any]) -> dict[str, str]:
    found = {}
    for struct in structs:
        fields = {name: struct[name] for name in struct.names or ()}
        lines = (f"{_type(kind.base)}{list(kind.shape) or ''} {name}" for name, kind in fields.items())
        found[_type(struct).replace("/", "/msg/")] = "\n".join(lines)
        found |= _definitions(*(kind.base for kind in fields.values() if kind.base.names))
    return found


def _type(kind: np.dtype[Any]) -> str:
    return kind.metadata["typename"].replace(".msg.dds_.", "/").removesuffix("_") if kind.metadata else kind.name


DEFINITIONS = _definitions(HG_STATE, HG_COMMAND, GO_STATE, GO_COMMAND, GO_REMOTE)
"""As `.msg` text. Bags from ROS 2 Humble and earlier hold no definitions of their own."""


def implied_mapping(robot: object) -> dict[str, Any]:
    """The keys that `unitree: ROBOT` stands for."""
    if robot not in ROBOTS:
        raise SetupError(f"unitree: {unknown('robot', str(robot), ROBOTS)}")
    state, command = "/lowstate.motor_state[{i}]", "/lowcmd.motor_cmd[{i}]"
    sources = {
        "joint_pos": (f"{state}.q", "rad"),
        "joint_vel": (f"{state}.dq", "rad/s"),
        "torque": (f"{state}.tau_est", "Nm"),
        "target": (f"{command}.q", "rad"),
        "target_vel": (f"{command}.dq", "rad/s"),
        "feedforward": (f"{command}.tau", "Nm"),
        "kp": (f"{command}.kp", "Nm/rad"),
        "kd": (f"{command}.kd", "Nms/rad"),
    }
    if robot in IMU_IN_BASE:
        sources["base_quat_w"] = "/lowstate.imu_state.quaternion[{i}]", "wxyz"
        sources["base_ang_vel_b"] = "/lowstate.imu_state.gyroscope[{i}]", "rad/s"
    joints = [None if name == "no motor" else name for name in MOTORS[str(robot)]]
    return {"joints": joints} | {name: {"columns": columns, "unit": unit} for name, (columns, unit) in sources.items()}


def clear_unused_targets(channels: dict[str, Array]) -> None:
    """Turn the SDK's marks for `no target` into a gain of zero, which means the same."""
    for name, (mark, gain) in NO_TARGET.items():
        if name in channels and (unused := channels[name] > mark).any():
            for key in channels.keys() & {name, gain}:
                channels[key] = np.where(unused, np.float32(0), channels[key])
