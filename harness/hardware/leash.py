"""The controller's end of the watchdog."""

from collections.abc import Callable
from contextlib import suppress

from harness.hardware import watchdog
from harness.hardware.child import Child
from harness.hardware.clock import Pace
from harness.hardware.link import Link
from harness.hardware.monitor import Brief
from harness.hardware.signals import Fault, MotorCommand
from harness.hardware.watchdog import Order, Receipt

EXIT_SECONDS = 10.0


class Leash:
    """Making one arms the robot. If the watchdog itself fails, this process damps the robot through `link`."""

    def __init__(self, link: Link, brief: Brief, start: Callable[..., Child] = Child) -> None:
        self._link, self._clock, self._brief = link, link.clock, brief
        self._watchdog = start(watchdog.main, brief)
        self._has_taken_over = False

    def send(self, order: Order) -> Receipt:
        """Return once the command is on the link, or raise the fault that has stopped the robot."""
        answer = self._ask(order)
        if isinstance(answer, Fault):
            raise answer
        return answer

    def trip(self, fault: Fault) -> Fault:
        """Stop the robot, and return the fault that is latched, which may be an earlier one."""
        answer = self._ask(fault)
        return answer if isinstance(answer, Fault) else fault

    def close(self) -> None:
        """Return once the watchdog has sent the last of its damping."""
        self._watchdog.close(self._brief.rig.damping_seconds + EXIT_SECONDS)

    def _ask(self, message: Order | Fault) -> Receipt | Fault:
        connection = self._watchdog.connection
        with suppress(EOFError, OSError):
            connection.send(message)
            if self._clock.wait(self._clock.now() + self._brief.rig.limits.command_timeout, connection):
                answer: Receipt | Fault = connection.recv()
                return answer
        self._take_over()
        return Fault("watchdog failed", "it died or did not answer, so the controller damped the robot")

    def _take_over(self) -> None:
        if self._has_taken_over:
            return
        self._has_taken_over = True
        self._watchdog.kill()
        self._link.open_writer()
        rig, damping = self._brief.rig, MotorCommand.damping(self._brief.damping)
        pace = Pace(self._clock, 1 / rig.rate)
        for _ in range(round(rig.damping_seconds * rig.rate)):
            self._link.write(damping)
            pace.advance()
            self._clock.wait(pace.due)
