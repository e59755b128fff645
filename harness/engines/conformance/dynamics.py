"""Checks in free flight."""

import numpy as np

from harness import frames
from harness.engines.base import Engine
from harness.engines.conformance import oracles
from harness.engines.conformance.bench import DT, Agreement, check, command, model_check, specimen, start
from harness.engines.world import World
from harness.frames import GRAVITY, UP, Array
from harness.robot import Robot
from harness.robot.inertia import mass_matrix
from harness.robot.kinematics import Kinematics
from harness.scenario import Variations

INSTANT = 1e-4
"""A step too short for the pose to change."""
ALTERED = World(
    variations=Variations(mass_scale=1.2, base_mass_scale=0.8, payload=3.0, com_x=0.05, com_z=-0.04, armature_scale=2.0)
)


@model_check
def link_poses(engine: type[Engine], robot: Robot) -> Agreement:
    """Every link is where the joint angles put it, and turned as they turn it, at the start and after moving."""
    state, corner, errors = oracles.aloft(robot), np.ones(3), []
    state.qvel[:] = 0.5
    with start(engine, robot, state) as simulator:
        for _ in range(2):
            (pos,), (quat,) = simulator.link_poses()
            motions = map(Kinematics(robot, simulator.state[0]).link, range(len(robot.links)))
            errors.append(pos + frames.rotate(quat, corner) - [m.pos + frames.rotate(m.quat, corner) for m in motions])
            simulator.step(command(robot), 10)
    return Agreement.of(errors, 0, 1e-4, "m")


@model_check
def centre_of_mass(engine: type[Engine], robot: Robot) -> Agreement:
    """A tumbling robot's centre of mass falls on a parabola; no other point of it does."""
    state, steps = oracles.aloft(robot), 300
    state.base_ang_vel_b[:] = 2.0, -1.0, 1.5
    with start(engine, robot, state, ALTERED) as simulator:
        simulator.step(command(robot, kp=5, position=state.joint_pos), steps)
        reached, _ = oracles.centre_of_mass(robot, ALTERED.links(robot), simulator.state[0])
    position, velocity = oracles.centre_of_mass(robot, ALTERED.links(robot), state)
    time = steps * DT
    return Agreement.of(reached, position + velocity * time - UP * GRAVITY * time * (time + DT) / 2, 0.002, "m")


@model_check
def link_inertia(engine: type[Engine], robot: Robot) -> Agreement:
    """Known torques turn the base as the links' masses and inertias say."""
    measured, expected = _accelerations(engine, robot)
    return Agreement.relative(measured[:, 3:6], expected[:, 3:6], 0.05)


@model_check
def joint_accelerations(engine: type[Engine], robot: Robot) -> Agreement:
    """Known torques accelerate the joints as the mass matrix says, armature included."""
    measured, expected = _accelerations(engine, robot)
    return Agreement.relative(measured[:, 6:], expected[:, 6:], 0.01)


def _accelerations(engine: type[Engine], robot: Robot) -> tuple[Array, Array]:
    """Measured and expected, for the robot as it is and as a trial might alter it."""
    measured, expected = [], []
    for seed, world in enumerate((World(), ALTERED)):
        state = oracles.aloft(robot, seed)
        torque = np.random.default_rng(seed).choice([-1, 1], len(robot.joints)) * 200.0
        with start(engine, robot, state, world, dt=INSTANT) as simulator:
            simulator.step(command(robot, torque=torque))
            measured.append(simulator.state.qvel[0] / INSTANT)
        springs = robot.joint_values("stiffness") * (robot.joint_values("spring_rest") - state.joint_pos)
        net = torque + springs - np.sign(measured[-1][6:]) * robot.joint_values("friction")
        armature = world.armature(robot) + INSTANT * robot.joint_values("damping") * robot.implicit_damping
        inertia = mass_matrix(robot, world.links(robot), armature, state)
        inertia[:6, :6] += robot.base_armature * np.eye(6)
        expected.append(np.linalg.solve(inertia, np.concatenate([np.zeros(6), net])))
    return np.array(measured), np.array(expected)


@check
def armature_against_friction(engine: type[Engine]) -> Agreement:
    """The armature also resists forces that arise in the engine's solver, as those of friction and contact do."""
    robot, speeds = specimen("crawler"), []
    state = oracles.aloft(robot)
    state.joint_vel[:] = 2.0
    for rubbing in robot, specimen("crawler", joint_friction=1.0):
        with start(engine, rubbing, state, dt=INSTANT) as simulator:
            speeds.append(simulator.step(command(robot)).state.joint_vel[0, 0])
    response = np.linalg.inv(mass_matrix(robot, robot.links, robot.joint_values("armature"), state))[6:, 6:]
    return Agreement.relative((speeds[0] - speeds[1]) / INSTANT, response.sum(axis=1), 0.01)


@check
def free_fall(engine: type[Engine]) -> Agreement:
    """After a second it falls at 9.81 m/s and has kept its sideways speed: there is no drag."""
    robot = specimen("crawler")
    state = oracles.aloft(robot)
    state.base_lin_vel_w[:] = 3.0, -2.0, 0.0
    with start(engine, robot, state) as simulator:
        simulator.step(command(robot), round(1 / DT))
        return Agreement.of(simulator.state.qvel[0], [3, -2, -GRAVITY] + [0] * (3 + len(robot.joints)), 2e-3, "m/s")


@check
def push_adds_momentum(engine: type[Engine]) -> Agreement:
    """A push changes the velocity of the whole robot's centre of mass by just that much."""
    robot, push = specimen("crawler"), np.array([0.4, -0.7, 0.0])
    state = oracles.aloft(robot)
    state.base_ang_vel_b[:], state.joint_vel[:] = (1.0, 0.5, -1.0), 0.5
    with start(engine, robot, state) as simulator:
        simulator.push(push[None])
        simulator.step(command(robot), 10)
        _, after = oracles.centre_of_mass(robot, robot.links, simulator.state[0])
    _, before = oracles.centre_of_mass(robot, robot.links, state)
    return Agreement.of(after - before, push - UP * GRAVITY * 10 * DT, 1e-3, "m/s")


@check
def imu_at_a_rotated_pose(engine: type[Engine]) -> Agreement:
    """A gyro and a velocimeter on a turned, moving link read how the engine's own poses of that link change."""
    robot = specimen("crawler")
    state, imu = oracles.aloft(robot), robot.frame("imu")
    state.qvel[:] = np.random.default_rng(1).uniform(-1, 1, state.qvel.shape)
    poses = []
    with start(engine, robot, state) as simulator:
        for steps in 1, 5:
            simulator.step(command(robot), steps)
            (pos,), (quat,) = simulator.link_poses()
            site = pos[imu.link] + frames.rotate(quat[imu.link], imu.pos)
            poses.append((site, frames.multiply(quat[imu.link], imu.quat), Kinematics(robot, simulator.state[0])))
    (pos0, quat0, first), (pos1, quat1, second) = poses
    turn = frames.multiply(frames.conjugate(quat0), quat1)
    expected = np.array([2 * turn[1:] * np.sign(turn[0]), frames.rotate_inverse(quat0, pos1 - pos0)]) / (5 * DT)
    motions = first.frame(imu), second.frame(imu)
    read = np.mean([frames.rotate_inverse(m.quat, np.array([m.ang_vel, m.lin_vel])) for m in motions], axis=0)
    return Agreement.of(read, expected, 0.02, "SI")
