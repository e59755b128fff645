"""Unitree's low-level messages: their definitions, and the mapping that they imply."""

from typing import Any

import numpy as np

from harness.contract.readers.unitree_motors import MOTORS
from harness.errors import SetupError, unknown
from harness.frames import Array

ROBOTS = ("G1", "Go2", "H1", "H1-2")
IMU_IN_BASE = ("G1", "Go2")
NO_TARGET = {"target": (2e9, "kp"), "target_vel": (15_999.0, "kd")}
"""A command past this value turns off the term that has this gain."""

_COMMAND = "uint8 mode; float32 q; float32 dq; float32 tau; float32 kp; float32 kd"
_MOTOR = "uint8 mode; float32 q; float32 dq; float32 ddq; float32 tau_est"
_IMU = "float32[4] quaternion; float32[3] gyroscope; float32[3] accelerometer; float32[3] rpy"
_HEAD = "uint8[2] head; uint8 level_flag; uint8 frame_reserve; uint32[2] sn; uint32[2] version; uint16 bandwidth"
_FIELDS = {
    "unitree_hg/msg/MotorCmd": f"{_COMMAND}; uint32 reserve",
    "unitree_hg/msg/MotorState": f"{_MOTOR}; int16[2] temperature; float32 vol; uint32[2] sensor; "
    "uint32 motorstate; uint32[4] reserve",
    "unitree_hg/msg/IMUState": f"{_IMU}; int16 temperature",
    "unitree_hg/msg/LowCmd": "uint8 mode_pr; uint8 mode_machine; MotorCmd[35] motor_cmd; uint32[4] reserve; uint32 crc",
    "unitree_hg/msg/LowState": "uint32[2] version; uint8 mode_pr; uint8 mode_machine; uint32 tick; "
    "IMUState imu_state; MotorState[35] motor_state; uint8[40] wireless_remote; uint32[4] reserve; uint32 crc",
    "unitree_go/msg/MotorCmd": f"{_COMMAND}; uint32[3] reserve",
    "unitree_go/msg/MotorState": f"{_MOTOR}; float32 q_raw; float32 dq_raw; float32 ddq_raw; int8 temperature; "
    "uint32 lost; uint32[2] reserve",
    "unitree_go/msg/IMUState": f"{_IMU}; int8 temperature",
    "unitree_go/msg/BmsCmd": "uint8 off; uint8[3] reserve",
    "unitree_go/msg/BmsState": "uint8 version_high; uint8 version_low; uint8 status; uint8 soc; int32 current; "
    "uint16 cycle; int8[2] bq_ntc; int8[2] mcu_ntc; uint16[15] cell_vol",
    "unitree_go/msg/LowCmd": f"{_HEAD}; MotorCmd[20] motor_cmd; BmsCmd bms_cmd; uint8[40] wireless_remote; "
    "uint8[12] led; uint8[2] fan; uint8 gpio; uint32 reserve; uint32 crc",
    "unitree_go/msg/LowState": f"{_HEAD}; IMUState imu_state; MotorState[20] motor_state; BmsState bms_state; "
    "int16[4] foot_force; int16[4] foot_force_est; uint32 tick; uint8[40] wireless_remote; uint8 bit_flag; "
    "float32 adc_reel; int8 temperature_ntc1; int8 temperature_ntc2; float32 power_v; float32 power_a; "
    "uint16[4] fan_frequency; uint32 reserve; uint32 crc",
    "unitree_go/msg/WirelessController": "float32 lx; float32 ly; float32 rx; float32 ry; uint16 keys",
}
DEFINITIONS = {name: fields.replace("; ", "\n") for name, fields in _FIELDS.items()}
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
