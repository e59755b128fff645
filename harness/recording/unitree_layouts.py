"""Unitree's messages as C structs. Bags are read by them, and the link to a robot sends them."""

from typing import Any

import numpy as np

U8, I16, U16, I32, U32, F32 = "u1", "<i2", "<u2", "<i4", "<u4", "<f4"
COMMAND_FIELDS = ("q", "dq", "tau", "kp", "kd")
"""In the order of `MotorCommand.values`."""


def _struct(name: str, /, **fields: Any) -> np.dtype[Any]:
    family, _, message = name.partition("/")
    return np.dtype(list(fields.items()), align=True, metadata={"typename": f"unitree_{family}.msg.dds_.{message}_"})


def _floats(*names: str) -> dict[str, str]:
    return dict.fromkeys(names, F32)


_IMU = {"quaternion": (F32, 4), "gyroscope": (F32, 3), "accelerometer": (F32, 3), "rpy": (F32, 3)}

_HG_MOTOR_STATE = _struct(
    "hg/MotorState",
    mode=U8,
    **_floats("q", "dq", "ddq", "tau_est"),
    temperature=(I16, 2),
    vol=F32,
    sensor=(U32, 2),
    motorstate=U32,
    reserve=(U32, 4),
)
HG_STATE = _struct(
    "hg/LowState",
    version=(U32, 2),
    mode_pr=U8,
    mode_machine=U8,
    tick=U32,
    imu_state=_struct("hg/IMUState", **_IMU, temperature=I16),
    motor_state=(_HG_MOTOR_STATE, 35),
    wireless_remote=(U8, 40),
    reserve=(U32, 4),
    crc=U32,
)
HG_COMMAND = _struct(
    "hg/LowCmd",
    mode_pr=U8,
    mode_machine=U8,
    motor_cmd=(_struct("hg/MotorCmd", mode=U8, **_floats(*COMMAND_FIELDS), reserve=U32), 35),
    reserve=(U32, 4),
    crc=U32,
)
HG_BATTERY = _struct(
    "hg/BmsState",
    **dict.fromkeys(("version_high", "version_low", "fn"), U8),
    cell_vol=(U16, 40),
    bmsvoltage=(U32, 3),
    current=I32,
    soc=U8,
    soh=U8,
    temperature=(I16, 12),
    cycle=U16,
    manufacturer_date=U16,
    bmsstate=(U32, 5),
    reserve=(U32, 3),
)

_GO_HEAD = {"head": (U8, 2), "level_flag": U8, "frame_reserve": U8, "sn": (U32, 2), "version": (U32, 2)}
_GO_IMU = _struct("go/IMUState", **_IMU, temperature=U8)
_GO_MOTOR_STATE = _struct(
    "go/MotorState",
    mode=U8,
    **_floats("q", "dq", "ddq", "tau_est", "q_raw", "dq_raw", "ddq_raw"),
    temperature=U8,
    lost=U32,
    reserve=(U32, 2),
)
_GO_BATTERY = _struct(
    "go/BmsState",
    **dict.fromkeys(("version_high", "version_low", "status", "soc"), U8),
    current=I32,
    cycle=U16,
    bq_ntc=(U8, 2),
    mcu_ntc=(U8, 2),
    cell_vol=(U16, 15),
)
GO_STATE = _struct(
    "go/LowState",
    **_GO_HEAD,
    bandwidth=U16,
    imu_state=_GO_IMU,
    motor_state=(_GO_MOTOR_STATE, 20),
    bms_state=_GO_BATTERY,
    foot_force=(I16, 4),
    foot_force_est=(I16, 4),
    tick=U32,
    wireless_remote=(U8, 40),
    bit_flag=U8,
    adc_reel=F32,
    temperature_ntc1=U8,
    temperature_ntc2=U8,
    **_floats("power_v", "power_a"),
    fan_frequency=(U16, 4),
    reserve=U32,
    crc=U32,
)
GO_COMMAND = _struct(
    "go/LowCmd",
    **_GO_HEAD,
    bandwidth=U16,
    motor_cmd=(_struct("go/MotorCmd", mode=U8, **_floats(*COMMAND_FIELDS), reserve=(U32, 3)), 20),
    bms_cmd=_struct("go/BmsCmd", off=U8, reserve=(U8, 3)),
    wireless_remote=(U8, 40),
    led=(U8, 12),
    fan=(U8, 2),
    gpio=U8,
    reserve=U32,
    crc=U32,
)
SPORT = _struct(
    "go/SportModeState",
    stamp=_struct("go/TimeSpec", sec=I32, nanosec=U32),
    error_code=U32,
    imu_state=_GO_IMU,
    mode=U8,
    progress=F32,
    gait_type=U8,
    foot_raise_height=F32,
    position=(F32, 3),
    body_height=F32,
    velocity=(F32, 3),
    yaw_speed=F32,
    range_obstacle=(F32, 4),
    foot_force=(I16, 4),
    foot_position_body=(F32, 12),
    foot_speed_body=(F32, 12),
    path_point=(_struct("go/PathPoint", **_floats("t_from_start", "x", "y", "yaw", "vx", "vy", "vyaw")), 10),
)

GO_REMOTE = _struct("go/WirelessController", **_floats("lx", "ly", "rx", "ry"), keys=U16)
