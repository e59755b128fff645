"""What a bad link or a broken sensor does to a simulated robot's messages."""

from collections import deque
from dataclasses import replace

import numpy as np

from harness.hardware.rigfile import Freeze
from harness.hardware.signals import Reading

FROZEN_FIELDS = {"imu": ("imu_quat", "gyro", "acceleration"), "joints": ("joint_pos", "joint_vel", "torque")}


class Line[T]:
    """Messages come late, unevenly or not at all, but never out of order."""

    def __init__(self, delay: float, jitter: float, loss: float, random: np.random.Generator) -> None:
        self._delay, self._jitter, self._loss, self._random = delay, jitter, loss, random
        self._on_the_way: deque[tuple[float, T]] = deque()

    def carry(self, message: T | None, now: float) -> list[T]:
        """Send a message, if there is one, and return those that have arrived."""
        if message is not None and self._random.random() >= self._loss:
            self._on_the_way.append((now + self._delay + self._jitter * self._random.random(), message))
        arrived = []
        while self._on_the_way and self._on_the_way[0][0] <= now + 1e-9:
            arrived.append(self._on_the_way.popleft()[1])
        return arrived


class Freezer:
    def __init__(self, freeze: Freeze | None) -> None:
        self._freeze = freeze
        self._last_sound: Reading | None = None

    def __call__(self, reading: Reading, seconds_free: float) -> Reading:
        if self._freeze is None or self._last_sound is None or seconds_free <= self._freeze.at:
            self._last_sound = reading
            return reading
        if self._freeze.sensor == "state":
            return self._last_sound
        return replace(
            reading, **{name: getattr(self._last_sound, name) for name in FROZEN_FIELDS[self._freeze.sensor]}
        )
