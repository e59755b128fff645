"""Time, behind one class, so that deadlines can be tested on a virtual clock."""

import select
import time
from multiprocessing.connection import Connection


class Clock:
    def now(self) -> float:
        """Seconds that never jump, and that the processes of one computer share."""
        return time.monotonic()

    def wall(self) -> float:
        """Seconds since 1970, as messages are stamped."""
        return time.time()

    def wait(self, until: float, connection: Connection | None = None) -> bool:
        """Sleep until a time, or until the connection can be read. Return whether it can."""
        watched = [connection] if connection else []
        return bool(select.select(watched, [], [], max(0.0, until - self.now()))[0])


class Pace:
    """Deadlines a period apart. Those missed by more than `backlog` seconds are given up, not run in a burst."""

    def __init__(self, clock: Clock, period: float, backlog: float = 0.0) -> None:
        self._clock, self._period, self._backlog = clock, period, backlog
        self.due = clock.now()
        self.lost = 0.0
        """The seconds that were given up."""

    def advance(self) -> None:
        self.due += self._period
        if (behind := self._clock.now() - self._backlog - self.due) > 0:
            self.due, self.lost = self.due + behind, self.lost + behind
