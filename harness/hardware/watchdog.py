"""The process that owns the link's writer. It bounds the controller's orders, and damps the robot on any fault."""

import gc
import os
import signal
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection

import numpy as np

from harness.errors import HarnessError
from harness.frames import Array
from harness.hardware.clock import Clock, Pace
from harness.hardware.link import Link, open_link
from harness.hardware.monitor import Brief, Monitor
from harness.hardware.signals import Fault, MotorCommand, Reading

PRIORITY = 10


@dataclass(frozen=True, eq=False)
class Order:
    """Joint targets under the contract's gains, or None to rest in damping."""

    target: Array | None
    by_policy: bool = False


@dataclass(frozen=True, eq=False)
class Receipt:
    """The target that went out after bounding, and when."""

    target: Array
    time: float


class Watchdog:
    """Answers each order with a `Receipt`, or with the first `Fault`. After a fault it only ever sends damping."""

    def __init__(self, link: Link, brief: Brief, controller: Connection) -> None:
        self._link, self._clock, self._brief, self._limits = link, link.clock, brief, brief.rig.limits
        self._controller: Connection | None = controller
        self._monitor = Monitor(link, brief)
        self._monitor.listen()
        self._monitor.check_health([])
        link.open_writer()
        self._damping = MotorCommand.damping(brief.damping)
        self._order, self._ordered_at = Order(None), self._clock.now()
        self._deadline, self.ends_at = self._clock.now() + self._limits.run_seconds, np.inf
        self.pace = Pace(self._clock, 1 / brief.rig.rate)
        self.fault: Fault | None = None

    def trip(self, fault: Fault) -> None:
        self.fault = self.fault or fault

    def run(self) -> None:
        """Until the controller has gone, and the robot has been damped for the rig's `damping_seconds` more."""
        while self._clock.now() < self.ends_at:
            self._clock.wait(self.pace.due, self._controller)
            self.step()

    def step(self) -> None:
        """Take an order if there is one, and send a command if there is news or one is due."""
        order = self._receive()
        is_due = self._clock.now() >= self.pace.due
        if is_due:
            self.pace.advance()
        elif order is None:
            return
        try:
            command = self._damping if self.fault else self._decide(order)
        except Exception as error:  # whatever went wrong, the robot must be stopped
            self.trip(error if isinstance(error, Fault) else Fault("watchdog error", repr(error)))
            command = self._damping
        try:
            self._link.write(command)
        except Exception as error:  # damping is tried again at every step
            self.trip(Fault("link error", repr(error)))
        if order and self._controller:
            with suppress(OSError):
                self._controller.send(self.fault or Receipt(command.position, self._clock.now()))

    def _receive(self) -> Order | None:
        if self._controller is None or not self._clock.wait(-np.inf, self._controller):
            return None
        try:
            message: Order | Fault = self._controller.recv()
        except EOFError, OSError:
            self._controller, self.ends_at = None, self._clock.now() + self._brief.rig.damping_seconds
            message = Fault("controller gone", "its process closed the connection")
        if isinstance(message, Order):
            return message
        self.trip(message)
        return Order(None)

    def _decide(self, order: Order | None) -> MotorCommand:
        monitor, now = self._monitor, self._clock.now()
        monitor.check_health(monitor.read())
        if now > self._deadline:
            raise Fault("time limit", f"armed for {self._limits.run_seconds:g} s")
        if order:
            self._order, self._ordered_at = self._within_reach(order, monitor.latest), now
        monitor.check_sensors(self._order.by_policy)
        if self._order.target is None:
            return self._damping
        if (silence := now - self._ordered_at) > self._limits.command_timeout:
            raise Fault("controller hung", f"no order for {1000 * silence:.0f} ms")
        monitor.check_posture()
        return MotorCommand.of(self._within_torque(self._order.target, monitor.latest), self._brief.kp, self._brief.kd)

    def _within_reach(self, order: Order, reading: Reading) -> Order:
        """Near the joint's range, and near the last target or, after a rest, the measured pose."""
        if order.target is None:
            return order
        brief, margin = self._brief, self._limits.target_margin
        if order.target.shape != brief.kp.shape or not np.isfinite(order.target).all():
            raise Fault("invalid action", "a target is not finite")
        last = reading.joint_pos if self._order.target is None else self._order.target
        reach = self._limits.target_speed * brief.control_dt
        target = order.target.clip(brief.lower - margin, brief.upper + margin).clip(last - reach, last + reach)
        return Order(target, order.by_policy)

    def _within_torque(self, target: Array, reading: Reading) -> Array:
        """Moved towards the joint, and never past it, until the PD law asks for no more than the torque limit."""
        brief = self._brief
        braking, kp = brief.kd * reading.joint_vel, np.maximum(brief.kp, 1e-9)
        least, most = np.minimum(braking - brief.torque_limit, 0) / kp, np.maximum(braking + brief.torque_limit, 0) / kp
        return target.clip(reading.joint_pos + least, reading.joint_pos + most)


def main(controller: Connection, brief: Brief) -> None:
    """The watchdog's process. Its first message is None once it is armed, or else why it is not."""
    try:
        link = open_link(brief.rig, brief.joints, Clock())
        watchdog = Watchdog(link, brief, controller)
    except HarnessError as refusal:
        controller.send(refusal)
        return
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):  # it leaves when its work is done, and not before
        signal.signal(number, lambda *_: watchdog.trip(Fault("interrupted", "the watchdog was told to stop")))
    with suppress(PermissionError, AttributeError):  # where the system allows it
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(PRIORITY))
    gc.freeze()
    with suppress(OSError):
        controller.send(None)
    with link:
        watchdog.run()
