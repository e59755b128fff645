"""The channels of a perceptive policy: each sensor's newest reading, and the target that the robot is sent to."""

from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from harness.contract.sensors import Sensors
from harness.frames import Array
from harness.hardware.shared_memory.segment import Segment

TARGET = np.dtype([("stamp", "<f8"), ("values", "<f4", 2)])
"""Forwards and to the left of where the robot stands when its driver gets the message."""
GOAL = np.dtype([("stamp", "<f8"), ("target_stamp", "<f8"), ("values", "<f4", 2)])


def layouts(sensors: Sensors) -> dict[str, np.dtype[Any]]:
    """By channel. A stamp is the time of the oldest measurement in a reading, and a voxel takes a byte."""
    images = {
        name: np.dtype([("stamp", "<f8"), ("values", "u1" if name == "grid" else "<f4", prod(image.shape))])
        for name, image in sensors.images.items()
    }
    return images | ({"goal": GOAL, "target": TARGET} if sensors.goal else {})


class SensesChannels:
    """Either end of them."""

    def __init__(self, path: Path, sensors: Sensors) -> None:
        segment, self._layouts = Segment(path), layouts(sensors)
        self._channels = {name: segment.channel(name, layout) for name, layout in self._layouts.items()}

    def write(self, name: str, stamp: float, values: Array, **more: float) -> None:
        message = np.zeros((), self._layouts[name])
        for field, value in {"stamp": stamp, "values": values, **more}.items():
            message[field] = value
        self._channels[name].write(message)

    def news(self, name: str) -> Array | None:
        """The newest message since the last call."""
        return next((message for _, message in self._channels[name].read(most=1)), None)
