"""Score the user's own deploy program, which drives a simulated robot and is steered through its remote."""

import os
import signal
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np

from harness.controller import Decision
from harness.engines import Steps
from harness.errors import SetupError, SimulationError
from harness.execution.rig.console import PRESS_SECONDS
from harness.execution.rig.estimator import has_fallen
from harness.execution.rig.hoist import Phase
from harness.execution.rig.server import Server
from harness.frames import Array
from harness.hardware.clock import Clock
from harness.hardware.rigfile import Rig
from harness.hardware.signals import Fault, Remote
from harness.robot import State
from harness.rollout import Subject
from harness.rollout.operator import Operator
from harness.rollout.recorder import Recorder
from harness.rollout.referee import Referee
from harness.scenario import Push, Trial
from harness.scenario.events import row_at
from harness.trace import Ending, Trace, write_trace

MOST_LAG = 0.1
"""The share of a trial by which the simulator may fall behind. Past it, the program saw a robot in slow motion."""
EXIT_SECONDS = 5.0


class ProgramBench:
    """A trial starts when the hoist lets go. Its trace is the simulator's truth, with no `action`."""

    fault: Fault | None = None

    def __init__(self, subject: Subject, rig: Rig, clock: Clock | None = None) -> None:
        assert rig.program
        self._subject, self._rig, self._program = subject, rig, rig.program
        self._server = Server(subject, rig, clock)

    def run(self, trial: Trial, path: Path) -> Trace:
        server, dt = self._server, self._subject.contract.control_dt
        server.stage(trial)
        operator = Operator([trial], self._subject.contract, row_at(trial.seconds, dt), dt)
        self._steer(operator.command(0, server.hoist.engine.state))
        with self._started(path.with_suffix(".log")) as has_exited:
            server.port.take()  # left from the last trial
            heard = server.commands
            self._await(lambda: server.commands > heard, "sent no sound command", has_exited)
            self._press(self._program.start, until=lambda: server.hoist.phase is Phase.FREE)
            self._await(lambda: server.hoist.phase is Phase.FREE, "did not hold a pose and then leave it", has_exited)
            server.hoist.catches = False
            trace = self._record(trial, operator)
            server.remote, server.hoist.catches = Remote(), True
            self._press(self._program.stop, until=lambda: False)
        write_trace(trace, path)
        return trace

    def _record(self, trial: Trial, operator: Operator) -> Trace:
        subject, server, engine = self._subject, self._server, self._server.hoist.engine
        dt, lost_before = subject.contract.control_dt, server.pace.lost
        rows, ending = row_at(trial.seconds, dt), Ending.TIME
        recorder, referee = Recorder(subject.robot, self._rig.name, engine.physics, rows), Referee(subject, [trial])
        for row in range(rows):
            for event in trial.events:
                if isinstance(event, Push) and row_at(event.at, dt) == row:
                    engine.push(event.velocity_w(engine.state.base_quat_w))
            state = engine.state
            self._steer(command := operator.command(row, state))
            ticks = [self._tick() for _ in range(subject.wiring.substeps // server.substeps)]
            target, unseen = server.hoist.command.position[None], np.zeros((1, 0))
            recorder.record(row, state, command, Decision(unseen, unseen, target, np.ones(1, bool)), _joined(ticks))
            if (is_down := self._has_fallen(engine.state[0], trial)) or operator.arrived[0]:
                rows, ending = row + 1, Ending.FELL if is_down else Ending.ARRIVED
                break
            if verdict := _verdict(referee, recorder, row):
                rows, ending = row + 1, verdict
                break
        if (lag := server.pace.lost - lost_before) > MOST_LAG * rows * dt:
            raise SimulationError(f"the simulator fell {lag:.2f} s behind real time. Free a core, or lower `rate`.")
        trace = recorder.trace(0, subject, trial, rows, ending)
        return Trace(trace.info, {name: values for name, values in trace.channels.items() if name != "action"})

    def _has_fallen(self, state: State, trial: Trial) -> bool:
        height = state.base_pos_w[2] - trial.terrain.height(state.base_pos_w)
        return bool(has_fallen(self._subject, height, state.base_quat_w))

    def _steer(self, command: Array) -> None:
        self._server.remote = Remote(tuple(command[0].tolist()))

    def _tick(self) -> Steps:
        self._server.clock.wait(self._server.pace.due)
        return self._server.tick()

    def _pass(self, seconds: float, until: Callable[[], bool]) -> None:
        end = self._server.time + seconds
        while self._server.time < end and not until():
            self._tick()

    def _press(self, steps: Sequence[float | str], until: Callable[[], bool]) -> None:
        server = self._server
        for step in steps:
            if isinstance(step, str):
                server.remote = replace(server.remote, buttons=frozenset(step.split("+")))
                self._pass(PRESS_SECONDS, until)
                server.remote = replace(server.remote, buttons=frozenset())
            self._pass(PRESS_SECONDS if isinstance(step, str) else step, until)

    def _await(self, has_happened: Callable[[], bool], lack: str, has_exited: Callable[[], str | None]) -> None:
        self._pass(self._program.start_seconds, lambda: has_happened() or bool(has_exited()))
        if not has_happened():
            rejected = self._server.port.rejected
            hint = f" {rejected} commands had a wrong CRC, variant, size or value." if rejected else ""
            what = has_exited() or f"{lack} within {self._program.start_seconds:g} s"
            raise SimulationError(f"the deploy program {what}.{hint}")

    @contextmanager
    def _started(self, log: Path) -> Iterator[Callable[[], str | None]]:
        """Run the program, if that is ours to do. The function yielded says how it exited, once it has."""
        if not self._program.run:
            yield lambda: None
            return
        try:
            with log.open("wb") as output:
                process = subprocess.Popen(
                    self._program.run,
                    cwd=self._rig.folder,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                )
        except OSError as error:
            raise SetupError(f"cannot start the deploy program {self._program.run[0]}: {error.strerror}.") from None
        try:
            yield lambda: None if process.poll() is None else f"exited with code {process.returncode}; see {log}"
        finally:
            for number in (signal.SIGINT, signal.SIGKILL):  # the second also ends whatever it has started
                with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                    os.killpg(process.pid, number)
                    process.wait(EXIT_SECONDS)

    def close(self) -> None:
        self._server.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _verdict(referee: Referee, recorder: Recorder, row: int) -> Ending | None:
    if not len(referee.trials):
        return None
    verdicts = referee.verdicts(row, *recorder.recorded(referee.trials, slice(row, row + 1)))
    return next((ending for _, _, ending in verdicts), None)


def _joined(ticks: Sequence[Steps]) -> Steps:
    parts = [(tick.state.qpos, tick.state.qvel, tick.torque, tick.contact_force) for tick in ticks]
    qpos, qvel, torque, force = (np.concatenate(part, axis=1) for part in zip(*parts, strict=True))
    return Steps(State(qpos, qvel), torque, force, ticks[-1].diverged)
