"""Checks of motors and joints, on a pendulum with a fixed base."""

from typing import Any

import numpy as np

from harness.engines.base import Engine, JointCommand, Steps
from harness.engines.conformance.bench import DT, Agreement, check, command, specimen, start
from harness.frames import GRAVITY
from harness.robot import Robot
from harness.robot.kinematics import at_rest

INERTIA = 2 * 0.5**2 + 0.01 + 0.1
"""The bob's, about the hinge, and the armature."""
WEIGHT_TORQUE = 2 * GRAVITY * 0.5


def _swing(
    engine: type[Engine],
    robot: Robot,
    order: JointCommand,
    steps: int,
    angle: float = 0,
    speed: float = 0,
    **physics: Any,
) -> Steps:
    state = at_rest(np.array([angle]))
    state.base_pos_w[2], state.joint_vel[0] = 2.0, speed
    with start(engine, robot, state, fixed_base=True, **physics) as simulator:
        return simulator.step(order, steps)


@check
def pendulum_period(engine: type[Engine]) -> Agreement:
    """Small swings take 2 pi sqrt(I / m g l), with the armature in I."""
    robot = specimen("pendulum")
    angle = _swing(engine, robot, command(robot), 3000, angle=0.02).state.joint_pos[0, :, 0]
    crossings = np.flatnonzero(np.diff(np.sign(angle)))
    return Agreement.relative(2 * DT * np.diff(crossings).mean(), 2 * np.pi * np.sqrt(INERTIA / WEIGHT_TORQUE), 0.003)


@check
def joint_law(engine: type[Engine]) -> Agreement:
    """Position, velocity and feed-forward torque, all changing at every step, give the clipped PD torque."""
    robot = specimen("pendulum")
    position, velocity, torque = np.random.default_rng(0).uniform(-1, 1, (3, 1, 50, 1))
    order = command(robot, 20, 3, position, velocity=velocity, torque=5 * torque)
    steps = _swing(engine, robot, order, 50, torque_limit=np.array([12.0]))
    before = np.pad([steps.state.joint_pos, steps.state.joint_vel], ((0, 0), (0, 0), (1, 0), (0, 0)))[:, :, :-1]
    law = np.clip(20 * (position - before[0]) + 3 * (velocity - before[1]) + 5 * torque, -12, 12)
    felt = INERTIA * (steps.state.joint_vel - before[1]) / DT + WEIGHT_TORQUE * np.sin(before[0])
    return Agreement.of([steps.torque, felt], [law, law], 0.05, "Nm")


@check
def implicit_pd(engine: type[Engine]) -> Agreement:
    """A kd that would be unstable if explicit slows the joint by 1 / (1 + kd dt / I) in a step."""
    robot, kd = specimen("pendulum"), 3 * INERTIA / DT
    steps = _swing(engine, robot, command(robot, kd=kd), 1, speed=1, pd="implicit")
    return Agreement.of(steps.state.joint_vel, 1 / 4, 0.005, "rad/s")


@check
def implicit_pd_settles(engine: type[Engine]) -> Agreement:
    """An implicit motor comes to rest where its spring, or else its torque limit, balances gravity."""
    robot, angle = specimen("pendulum"), 0.4
    needed = WEIGHT_TORQUE * np.sin(angle)
    held = _swing(engine, robot, command(robot, 200, 20, angle + needed / 200), 1000, 0.3, pd="implicit")
    limit: dict[str, Any] = {"pd": "implicit", "torque_limit": np.array([needed])}
    clipped = _swing(engine, robot, command(robot, 200, 20, 0.9), 300, angle, **limit)
    return Agreement.of([steps.state.joint_pos[0, -1] for steps in (held, clipped)], angle, 0.005, "rad")


@check
def passive_pd(engine: type[Engine]) -> Agreement:
    """In passive mode kd takes the place of the joint's own damping, outside the torque limit."""
    robot = specimen("pendulum", joint_damping=1.0)
    steps = _swing(engine, robot, command(robot, kd=5), 1, speed=1, pd="passive", torque_limit=np.array([0.1]))
    return Agreement.relative((1 - steps.state.joint_vel[0, 0]) / DT, [5 / INERTIA], 0.02)


@check
def joint_friction(engine: type[Engine]) -> Agreement:
    """Dry friction takes its torque off a moving joint's."""
    robot = specimen("pendulum", joint_friction=0.5)
    steps = _swing(engine, robot, command(robot, torque=2.0), 1, speed=1)
    return Agreement.of(INERTIA * (steps.state.joint_vel - 1) / DT, 1.5, 0.02, "Nm")


@check
def joint_limit(engine: type[Engine]) -> Agreement:
    """A joint that is driven into its stop stays there."""
    robot = specimen("pendulum")
    steps = _swing(engine, robot, command(robot, kd=5, torque=15.0), 1500)
    return Agreement.of(steps.state.joint_pos[0, -1], 1.0, 0.01, "rad")


@check
def torque_speed_limit(engine: type[Engine]) -> Agreement:
    """Halfway from the knee to the no-load speed a motor drives with half of its torque, and brakes with all."""
    robot = specimen("pendulum")
    motor: dict[str, Any] = {"torque_limit": np.array([10.0]), "torque_speed": (np.array([1.0]), np.array([3.0]))}
    torques = [_swing(engine, robot, command(robot, torque=ask), 2, speed=2, **motor).torque[0, 0] for ask in (50, -50)]
    return Agreement.of(torques, [[5], [-10]], 1e-3, "Nm")
