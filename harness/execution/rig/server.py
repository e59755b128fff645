"""The harness is the robot: an engine in real time, behind a real robot's protocol."""

import gc
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from typing import Self

import numpy as np

from harness import frames
from harness.engines import ENGINES, Steps, World
from harness.errors import HarnessError, SetupError, SimulationError
from harness.execution.rig.estimator import imu_motion
from harness.execution.rig.fit import brief_of
from harness.execution.rig.hoist import Hoist, Phase
from harness.execution.rig.impairments import Freezer, Line
from harness.execution.rig.senses import Sender
from harness.hardware.clock import Clock, Pace
from harness.hardware.link import open_port
from harness.hardware.rigfile import Rig, Simulator
from harness.hardware.signals import MotorCommand, Odometry, Reading, Remote
from harness.rollout import Subject
from harness.rollout.loop import start_state
from harness.scenario import Scenario, Stand, Trial

BACKLOG = 0.02
"""Seconds of simulation that are made up after a stall. More would run the robot far on one command."""
DITHER = 1e-5
"""On the speeds, in rad/s. Real sensors never repeat themselves, so a watchdog takes repetition for a fault."""
TEMPERATURE, BATTERY = 30.0, 100.0
RIVAL_PERIOD = 0.1


class Server:
    """Call `tick` whenever `pace.due` has come."""

    def __init__(self, subject: Subject, rig: Rig, clock: Clock | None = None) -> None:
        if rig.kind != "simulated":
            raise SetupError("a simulator on a real robot's network can command it. Serve a `kind: simulated` rig.")
        self._subject, self._rig, self._simulator = subject, rig, rig.simulator or Simulator()
        self.clock = clock or Clock()
        if reason := ENGINES[self._simulator.engine].cannot_hold(subject.robot):
            raise SetupError(f"{self._simulator.engine}: {reason}.")
        wiring = subject.wiring
        most = max(1, round(1 / rig.rate / wiring.physics_dt))
        self.substeps = max(count for count in range(1, most + 1) if wiring.substeps % count == 0)
        self.period, self.time = self.substeps * wiring.physics_dt, 0.0
        self.remote, self.commands = Remote(), 0
        self._opened, self._rival_due = ExitStack(), 0.0
        with ExitStack() as stack:
            self.port = stack.enter_context(open_port(rig, brief_of(subject, rig).joints, self.clock))
            self.clock.wait(self.clock.now() + rig.listen_seconds)
            self._check_alone()
            self.port.sensors = subject.contract.sensors
            self.port.open_writer()
            self.stage(Scenario(Stand()).trial(0))
            stack.callback(lambda: self.hoist.close())
            self._opened = stack.pop_all()

    def stage(self, trial: Trial) -> None:
        """Hang the robot up in a trial's world."""
        simulator, self._random = self._simulator, trial.random("rig")
        hoist = Hoist(
            self._subject, simulator, World(trial.terrain, trial.variations), start_state(self._subject, [trial])
        )
        if hasattr(self, "hoist"):
            self.hoist.close()
        self.hoist: Hoist = hoist
        self._states = Line[Reading](simulator.delay, simulator.jitter, simulator.loss, self._random)
        late = simulator.command_delay + self._subject.robot.delay
        self._orders = Line[MotorCommand](late, simulator.jitter, simulator.loss, self._random)
        self._freezer, self._seconds_free, self._imu_velocity = Freezer(simulator.freeze), 0.0, np.zeros(3)
        self._sender = (
            Sender(self._subject, self._rig, trial, self.period, self.clock) if self._subject.perceives else None
        )
        self.pace = Pace(self.clock, self.period, BACKLOG)

    def tick(self) -> Steps:
        """Take a command, advance by one period, and publish the state."""
        if self.time >= self._rival_due:
            self._rival_due = self.time + RIVAL_PERIOD
            self._check_alone()
        arrived = self._orders.carry(self._take(), self.time)
        steps = self.hoist.step(arrived[-1] if arrived else None, self.substeps)
        if steps.diverged[0]:
            raise SimulationError(f"the simulated robot diverged at {self.time:.2f} s. Check the commands' gains.")
        self.time += self.period
        self._seconds_free = self._seconds_free + self.period if self.hoist.phase is Phase.FREE else 0.0
        for reading in self._states.carry(self._freezer(self._sense(steps), self._seconds_free), self.time):
            self.port.publish(reading)
        if self._sender:
            self._sender.tick(self.hoist.engine.state[0])
        self.pace.advance()
        return steps

    def _take(self) -> MotorCommand | None:
        if (command := self.port.take()) and not np.isfinite(command.values).all():
            self.port.rejected += 1
            return None
        self.commands += command is not None
        return command

    def _sense(self, steps: Steps) -> Reading:
        state = self.hoist.engine.state[0]
        imu = imu_motion(self._subject.robot, self._rig.imu, state)
        felt = (imu.lin_vel - self._imu_velocity) / self.period + frames.GRAVITY * frames.UP
        self._imu_velocity = imu.lin_vel.copy()
        gyro, acceleration = np.array([imu.ang_vel, felt]) @ frames.to_matrix(imu.quat)
        dither = self._random.uniform(-DITHER, DITHER, 3 + len(state.joint_vel))
        velocity = state.base_lin_vel_w @ frames.to_matrix(state.base_quat_w)
        return Reading(
            tick=self.time,
            stamp=self.clock.wall(),
            joint_pos=state.joint_pos,
            joint_vel=state.joint_vel + dither[3:],
            imu_quat=imu.quat,
            gyro=gyro + dither[:3],
            acceleration=acceleration,
            torque=steps.torque[0, -1],
            odometry=Odometry(self.time, state.base_pos_w, state.base_quat_w, velocity, state.base_ang_vel_b),
            temperature=np.full(len(state.joint_vel), TEMPERATURE),
            battery=BATTERY,
            remote=self.remote,
        )

    def _check_alone(self) -> None:
        if self.port.has_rival():
            raise SetupError("another robot is publishing its state on this link, so the simulator stays off it.")

    def close(self) -> None:
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def main(parent: Connection, subject: Subject, rig: Rig) -> None:
    """The process of a stand-in robot. It serves until its parent hangs up."""
    try:
        server = Server(subject, rig)
    except HarnessError as refusal:
        parent.send(refusal)
        return
    gc.freeze()
    with server, suppress(BrokenPipeError):
        parent.send(None)
        while not server.clock.wait(server.pace.due, parent):
            server.tick()
