"""When a sensor measures, and when each measurement reaches the policy."""

import math
from collections import deque
from collections.abc import Callable

from harness.scenario.events import row_at
from harness.sensors.poses import Pose


class Feed[T]:
    """The first measurement arrives at once, since the robot has been standing there before the trial."""

    def __init__(self, measure: Callable[[Pose], T], hz: float, latency: float, stagger: float, dt: float) -> None:
        """Measurement k is made at k / hz - `stagger`, and arrives at k / hz + `latency`."""
        self._measure, self._period, self._dt = measure, max(1 / hz, dt), dt
        self._latency, self._stagger = latency, stagger
        self._tick, self._next_row = math.floor(stagger / self._period), 0
        self._on_the_way: deque[tuple[int, int, T]] = deque()
        self.measured = 0
        """The control step at which the newest arrival was measured."""
        self.wakes = 0
        """The next control step at which it has something to do."""

    def arrivals(self, row: int, poses: Callable[[], Pose]) -> list[T]:
        """Measure if it is time, and give what has arrived by this control step, oldest first."""
        if row >= self._next_row:
            due = row_at(self._tick * self._period + self._latency, self._dt) if row else 0
            self._on_the_way.append((due, row, self._measure(poses())))
            self._tick += 1
            self._next_row = row_at(self._tick * self._period - self._stagger, self._dt)
        arrived = []
        while self._on_the_way and self._on_the_way[0][0] <= row:
            _, self.measured, measurement = self._on_the_way.popleft()
            arrived.append(measurement)
        self.wakes = min(self._next_row, self._on_the_way[0][0]) if self._on_the_way else self._next_row
        return arrived
