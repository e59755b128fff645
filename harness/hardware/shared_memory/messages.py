"""The two channels that every driver has. Joints are in the order of the file's header."""

from enum import IntFlag

import numpy as np

from harness.hardware.shared_memory.segment import MAX_JOINTS


class Has(IntFlag):
    """Which of a state's optional fields are filled in."""

    TORQUE = 1
    ODOMETRY = 2
    TEMPERATURE = 4
    BATTERY = 8
    REMOTE = 16


_VECTORS = {"imu_quat": 4, "gyro": 3, "acceleration": 3, "base_pos": 3, "base_quat": 4, "base_lin_vel": 3}
STATE = np.dtype(
    [
        ("stamp", "<f8"),
        ("odometry_stamp", "<f8"),
        ("has", "<u4"),
        ("stop", "<u4"),
        ("battery", "<f4"),
        ("velocity_command", "<f4", 3),
        *((name, "<f4", size) for name, size in _VECTORS.items()),
        *((name, "<f4", MAX_JOINTS) for name in ("position", "velocity", "torque", "temperature")),
        ("error", "<u4", MAX_JOINTS),
    ]
)
COMMAND = np.dtype([("stamp", "<f8"), ("values", "<f4", (5, MAX_JOINTS))])
