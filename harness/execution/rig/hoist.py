"""A simulated robot on a hoist, which is worked as an operator would work it."""

from contextlib import ExitStack
from dataclasses import replace
from enum import StrEnum

import numpy as np

from harness.engines import ENGINES, JointCommand, Steps, World
from harness.hardware.rigfile import Simulator
from harness.hardware.signals import MotorCommand
from harness.robot import State
from harness.robot.kinematics import standing
from harness.rollout import Subject
from harness.rollout.loop import physics_of

CLEARANCE = 0.25
"""How high the robot hangs, as a share of its standing height."""
STILL_SECONDS, LIMP_SECONDS = 0.2, 0.1


class Phase(StrEnum):
    HANGING = "hanging"
    STEADIED = "lowered, and steadied"
    FREE = "let go"


class Hoist:
    """Deploy programs ramp to a pose, hold it and then start the policy, so the commands tell when to let go.

    The robot is lowered once its targets are still, let go when they move again, and caught when it goes limp.
    """

    def __init__(self, subject: Subject, simulator: Simulator, world: World, start: State) -> None:
        self._subject, self._simulator, self._world, self._start = subject, simulator, world, start
        physics, engine = physics_of(subject), ENGINES[simulator.engine]
        with ExitStack() as stack:
            self._held = stack.enter_context(engine(subject.robot, replace(physics, fixed_base=True), [world]))
            self._free = stack.enter_context(engine(subject.robot, physics, [world]))
            self.close = stack.pop_all().close
        self.catches, self._strength = True, subject.robot.joint_values("strength")
        self._command, self._unchanged = MotorCommand.damping(subject.wiring.kd), 0.0
        self._hang()

    def step(self, command: MotorCommand | None, steps: int) -> Steps:
        """Advance under a new command, or else under the last, as a real motor is assumed to."""
        if command:
            moved = command.is_stiff and not np.array_equal(command.position, self._command.position)
            if moved or command.is_stiff != self._command.is_stiff:
                self._unchanged = 0.0
            self._command = command
        self._work()
        self._unchanged += steps * self.engine.physics.dt
        position, velocity = self._command.values[:2]
        torque, kp, kd = self._strength * self._command.values[2:]
        return self.engine.step(JointCommand(position[None, None], kp[None], kd[None], velocity, torque), steps)

    @property
    def command(self) -> MotorCommand:
        return self._command

    def _work(self) -> None:
        if not self._command.is_stiff:
            if self.phase is not Phase.HANGING and self.catches and self._unchanged > LIMP_SECONDS:
                self._hang()
        elif self.phase is Phase.HANGING:
            if self._simulator.let_go == "at_once":
                self._lower(Phase.FREE)
            elif self._unchanged > STILL_SECONDS:
                self._lower(Phase.STEADIED)
        elif self.phase is Phase.STEADIED and self._unchanged == 0:
            self._lower(Phase.FREE)

    def _hang(self) -> None:
        state = State(self._start.qpos.copy(), self._start.qvel)
        state.base_pos_w[:, 2] += CLEARANCE * self._subject.standing_height
        self.phase, self.engine = Phase.HANGING, self._held
        self.engine.reset(state)

    def _lower(self, phase: Phase) -> None:
        state = standing(self._subject.robot, self.engine.state.joint_pos, self._world.variations.heading)
        state.base_pos_w[:, 2] += self._world.terrain.height(state.base_pos_w)
        self.phase, self.engine = phase, self._free if phase is Phase.FREE else self._held
        self.engine.reset(state)
