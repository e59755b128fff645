"""The policy's part of one trial on a rig: read, decide, send and record, once a control period."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from harness import frames
from harness.execution.rig.estimator import Estimator
from harness.execution.rig.journal import Journal, Shapes
from harness.execution.rig.senses import Receiver
from harness.frames import Array
from harness.hardware.clock import Clock, Pace
from harness.hardware.leash import Leash
from harness.hardware.monitor import Monitor
from harness.hardware.rigfile import Rig
from harness.hardware.signals import Fault, Reading
from harness.hardware.watchdog import Order
from harness.robot import State
from harness.rollout import Subject
from harness.rollout.operator import Operator
from harness.rollout.recorder import motor_channels, trace_info
from harness.scenario import Reach, Trial
from harness.scenario.events import row_at
from harness.trace import Ending


class Flight:
    """Everything slow happens when it is made, while the robot still rests. With no leash, nothing is sent."""

    def __init__(
        self,
        subject: Subject,
        rig: Rig,
        trial: Trial,
        monitor: Monitor,
        senses: Receiver | None,
        leash: Leash | None,
        clock: Clock,
        path: Path,
    ) -> None:
        self._subject, self._rig, self._monitor, self._leash, self._clock = subject, rig, monitor, leash, clock
        self._senses, self._trial, self._is_at_goal = senses, trial, False
        self._dt = subject.contract.control_dt
        self._rows = row_at(trial.seconds, self._dt)
        self._controller = subject.controller([trial.terrain])
        self._operator = Operator([trial], subject.contract, self._rows, self._dt)
        self._estimator = Estimator(subject.robot, rig.imu, monitor.latest)
        self._controller.step(self._estimator.state(monitor.latest)[None], np.zeros((1, 3)))  # the first call is slow
        self._controller.reset(np.array([0]))
        info = trace_info(subject, rig.name, trial, Ending.STOPPED)
        self._journal = Journal(path, info, self._shapes(monitor.latest), self._rows)
        self.rows_written = 0

    def fly(self) -> Ending:
        self._monitor.read()
        self._estimator = Estimator(self._subject.robot, self._rig.imu, self._monitor.latest)
        self._pace = Pace(self._clock, self._dt)
        self._aim(self._trial.goal)
        for row in range(self._rows):
            self._step(row)
            if self._operator.arrived[0] or self._is_at_goal:
                return Ending.ARRIVED
        return Ending.TIME

    def stand_until(self, is_done: Callable[[], bool]) -> None:
        """Keep the policy balancing at zero command, or with its goal where it stands, unrecorded."""
        self._aim((0.0, 0.0))
        while not is_done():
            self._step(None)

    def _aim(self, goal: tuple[float, float]) -> None:
        if self._senses and self._leash:
            self._senses.aim(goal)

    def _step(self, row: int | None) -> None:
        clock, controller = self._clock, self._controller
        clock.wait(self._pace.due)
        woke = clock.now()
        readings = self._monitor.read() or [self._monitor.latest]
        age, state = clock.wall() - readings[-1].stamp, self._estimator.state(readings[-1])
        command = np.zeros((1, 3)) if row is None else self._operator.command(row, state[None])
        seen = self._senses.read(row) if self._senses else {}
        ages = {f"{name}_age": age for name, age in self._senses.ages.items()} if self._senses else {}
        observation = controller.observe(state[None], command, seen)
        if self._leash and isinstance(task := self._trial.task, Reach):  # by the robot's own reckoning
            rest = seen["goal"][0] if "goal" in seen else state.base_pos_w[:2] - self._trial.goal
            self._is_at_goal = bool(np.linalg.norm(rest) <= task.within)
        observed = clock.now()
        action = controller.infer(observation)
        target, is_valid = controller.decode(action)[0], np.isfinite(action).all()
        done = decided = clock.now()
        try:
            if not is_valid:
                raise Fault("invalid action", "the network gave NaN or infinity")
            if self._leash:
                receipt = self._leash.send(Order(target, by_policy=True))
                target, done = receipt.target, receipt.time
        finally:  # the step that ends a trial is the one most worth having
            if row is not None:
                decision = {"command": command[0], "action": action[0], "target": target, "time": woke}
                timing = {"state_age": age, "observation_time": observed - woke, "inference_time": decided - observed}
                timing |= {"send_time": done - decided, "loop_time": done - self._pace.due}
                self._journal.write(row, self._measured(state, readings) | decision | timing | ages)
                self.rows_written = row + 1
        self._pace.advance()

    def _measured(self, state: State, readings: list[Reading]) -> dict[str, Array | float]:
        values: dict[str, Array | float] = {"joint_pos": state.joint_pos, "joint_vel": state.joint_vel}
        values |= {"base_quat_w": state.base_quat_w, "base_ang_vel_b": state.base_ang_vel_b}
        if odometry := readings[-1].odometry:
            values["base_pos_w"] = state.base_pos_w
            if odometry.lin_vel_b is not None:
                values["base_lin_vel_b"] = frames.rotate_inverse(state.base_quat_w, state.base_lin_vel_w)
        speed = np.array([[reading.joint_vel for reading in readings]])
        if any(reading.torque is None for reading in readings):
            return values | {"joint_speed_peak": np.abs(speed[0]).max(axis=0)}
        torque = np.array([[reading.torque for reading in readings]])
        return values | {k: v[0] for k, v in motor_channels(torque, speed, self._subject.wiring.torque_limit).items()}

    def _shapes(self, reading: Reading) -> Shapes:
        """Of the channels that this rig measures."""
        shapes = {name: np.shape(v) for name, v in self._measured(self._estimator.state(reading), [reading]).items()}
        shapes |= {"command": (3,), "action": self._subject.wiring.driven.shape, "target": reading.joint_pos.shape}
        timed = ["observation_time", "inference_time", "loop_time"]
        timed += ["state_age"] * self._rig.trusts_stamps + ["send_time"] * bool(self._leash)
        timed += [f"{name}_age" for name in self._subject.contract.sensors.oldest]
        return shapes | dict.fromkeys(timed, ())
