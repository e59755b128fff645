"""The harness drives a robot: preflight, arming, and one trial at a time."""

import gc
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Self

from harness.errors import NotApplicable, SetupError, SimulationError
from harness.execution.rig import server
from harness.execution.rig.attendant import Attendant, Terminal
from harness.execution.rig.estimator import first_fallen_row
from harness.execution.rig.fit import brief_of
from harness.execution.rig.flight import Flight
from harness.execution.rig.journal import SUFFIX, read_journal
from harness.execution.rig.preflight import preflight
from harness.execution.rig.senses import Receiver
from harness.frames import Array
from harness.hardware.child import Child
from harness.hardware.clock import Clock, Pace
from harness.hardware.leash import EXIT_SECONDS, Leash
from harness.hardware.link import open_link
from harness.hardware.monitor import Monitor
from harness.hardware.rigfile import Rig
from harness.hardware.signals import Fault
from harness.hardware.watchdog import Order
from harness.rollout import Subject
from harness.scenario import Trial, Walk
from harness.trace import Ending, Trace, write_trace

SETTLE_SECONDS = 0.5
"""The least time for which the robot rests before a ramp, and holds its pose after one."""
ENDINGS = {"tilt": Ending.FELL, "invalid action": Ending.INVALID_ACTION}
WARNING = """This will move a real robot, unless you know it to be a simulator.
Hang it from a hoist, clear the area and hold its own stop. Any fault ends in damping, in which it collapses."""


class Driver:
    """Unless it is armed, it only listens and computes. The first fault stops it for good."""

    def __init__(
        self,
        subject: Subject,
        rig: Rig,
        armed: bool = False,
        clock: Clock | None = None,
        start: Callable[..., Child] = Child,
        attendant: Callable[[], Attendant] = Terminal,
    ) -> None:
        self._subject, self._rig, self._clock = subject, rig, clock or Clock()
        self._brief, self._attendant = brief_of(subject, rig), Attendant()
        self._leash: Leash | None = None
        self.fault: Fault | None = None
        with ExitStack() as stack:
            if rig.simulator:
                stack.callback(start(server.main, subject, rig).close, EXIT_SECONDS)
            self._link = stack.enter_context(open_link(rig, self._brief.joints, self._clock))
            self._monitor = Monitor(self._link, self._brief)
            self._senses = Receiver(subject, rig, self._clock) if subject.perceives else None
            self.preflight = preflight(subject, self._brief, self._link, self._monitor, self._senses)
            if armed:
                self._arm(stack, start, attendant)
            self._opened = stack.pop_all()

    def check(self, to_arm: bool) -> None:
        if reasons := self.preflight.unusable + self.preflight.unsafe * to_arm:
            raise SetupError(f"the rig {'is not armed' if to_arm else 'cannot be used'}: {'; '.join(reasons)}.")

    def _arm(self, stack: ExitStack, start: Callable[..., Child], attendant: Callable[[], Attendant]) -> None:
        self.check(to_arm=True)
        if not self._link.is_served():  # only a robot that is known to be simulated needs nobody
            self._attendant = attendant()
            stack.callback(self._attendant.close)
            self._attendant.confirm(WARNING)
        try:
            self._leash = Leash(self._link, self._brief, start)  # it listens again, since time has passed
        except Fault as fault:
            raise SetupError(f"the rig is not armed: {fault}.") from None
        stack.callback(self._leash.close)

    def run(self, trial: Trial, path: Path) -> Trace:
        """Run a trial and save its trace. Until then, and after a crash, its journal lies beside that path."""
        self.check(to_arm=False)
        if self.fault:
            raise SimulationError(f"the rig stays stopped after a fault. {self.fault}")
        is_steered = not isinstance(trial.task, Walk) and not self._subject.contract.sensors.goal
        if is_steered and not self._monitor.latest.odometry:
            raise NotApplicable("following a path needs odometry, which this rig lacks")
        journal, ending = path.with_suffix(SUFFIX), Ending.STOPPED
        flight = Flight(self._subject, self._rig, trial, self._monitor, self._senses, self._leash, self._clock, journal)
        gc.disable()  # a full collection can outlast the watchdog's patience
        try:
            self._take_up(f"{path.stem}: {trial.task} for up to {trial.seconds:g} s")
            ending = flight.fly()
            self._put_down(flight)
        except Fault as fault:
            ending = ENDINGS.get(self._stop(fault).cause, Ending.STOPPED)
        except BaseException as error:
            self._stop(Fault("interrupted", repr(error)))
            raise
        finally:
            gc.enable()
            if trace := read_journal(journal, ending) if flight.rows_written else None:
                trace = replace(trace, readings=self._senses.seen() if self._senses else {})
                write_trace(trace := self._judged(trace), path)
            journal.unlink()
        if trace is None:
            raise SimulationError(f"the rig stopped before {path.stem} began. {self.fault}")
        return trace

    def _judged(self, trace: Trace) -> Trace:
        """A robot can sink to its knees without a trip. It has then fallen, as it would have in an engine."""
        if trace.ended_early or not self._leash or (row := first_fallen_row(self._subject, trace)) is None:
            return trace
        self._stop(Fault("fall", f"the robot was down at {trace.time[row]:.2f} s"))
        info = trace.info.model_copy(update={"ending": Ending.FELL})
        return replace(trace, info=info, channels={name: values[: row + 1] for name, values in trace.channels.items()})

    def _stop(self, fault: Fault) -> Fault:
        self.fault = fault  # latched before anything else can go wrong
        self.fault = self._leash.trip(fault) if self._leash else fault
        return self.fault

    def _take_up(self, trial: str) -> None:
        """From rest, through a ramp from the measured pose, to a stand in the default pose."""
        if not self._leash:
            return
        pose, ramp = self._subject.wiring.default_pose, self._rig.ramp_seconds
        if senses := self._senses:  # a localisation that ignores its target must show while the robot is limp
            senses.aim((0.0, 0.0))
            self._keep(lambda _: None, 0, lambda: senses.has_answered)
        self._keep(
            lambda _: None, SETTLE_SECONDS, self._asked(f"{trial}. Hoist the robot at the start; it will stiffen.")
        )
        measured = self._monitor.latest.joint_pos
        self._keep(lambda time: measured + (pose - measured) * min(1, time / ramp), ramp, lambda: True)
        self._keep(lambda _: pose, SETTLE_SECONDS, self._asked("Lower it onto its feet; the policy will take over."))

    def _put_down(self, flight: Flight) -> None:
        if self._leash:
            flight.stand_until(self._asked("Take its weight; it will go limp."))
            self._leash.send(Order(None))

    def _keep(self, target_at: Callable[[float], Array | None], seconds: float, is_done: Callable[[], bool]) -> None:
        """Send targets for at least some seconds, and then until `is_done`."""
        assert self._leash
        dt, step = self._brief.control_dt, 0
        pace = Pace(self._clock, dt)
        while step * dt <= seconds or not is_done():
            self._clock.wait(pace.due)
            self._leash.send(Order(target_at(step * dt)))
            self._monitor.read()
            if self._senses:
                self._senses.read(None)
            pace.advance()
            step += 1

    def _asked(self, request: str) -> Callable[[], bool]:
        self._attendant.ask(request)
        deadline = self._clock.now() + self._rig.limits.prompt_seconds

        def is_met() -> bool:
            if self._clock.now() > deadline:
                raise Fault("time limit", f"the operator did not answer in {self._rig.limits.prompt_seconds:g} s")
            return self._attendant.has_answered()

        return is_met

    def close(self) -> None:
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
