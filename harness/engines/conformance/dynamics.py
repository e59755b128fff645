"""Checks in free flight."""

import numpy as np

from harness import frames
from harness.engines.base import Engine
from harness.engines.conformance import oracles
from harness.engines.conformance.bench import DT, Agreement, check, command, model_check, specimen, start
from harness.engines.world import World
from harness.frames import GRAVITY, UP
from harness.robot import Robot
from harness.robot.kinematics import Kinematics
from harness.scenario import Variations

ALTERED = World(
    variations=Variations(mass_scale=1.2, base_mass_scale=0.8, payload=3.0, com_x=0.05, com_z=-0.04, armature_scale=2.0)
)


@model_check
def link_poses(engine: type[Engine], robot: Robot) -> Agreement:
    """Every link is where the joint angles put it, and turned as they turn it."""
    state = oracles.aloft(robot)
    with start(engine, robot, state) as simulator:
        (pos,), (quat,) = simulator.link_poses()
    expected = [Kinematics(robot, state).link(index) for index in range(len(robot.links))]
    corner = np.ones(3)
    wanted = [motion.pos + frames.rotate(motion.quat, corner) for motion in expected]
    return Agreement.of(pos + frames.rotate(quat, corner), wanted, 1e-4, "m")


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
def joint_accelerations(engine: type[Engine], robot: Robot) -> Agreement:
    """Known torques accelerate the joints as the mass matrix says, armature included."""
    measured, expected = [], []
    for seed, world in enumerate((World(), ALTERED)):
        state = oracles.aloft(robot, seed)
        torque = np.random.default_rng(seed).choice([-1, 1], len(robot.joints)) * 200.0
        with start(engine, robot, state, world, dt=1e-4) as simulator:
            simulator.step(command(robot, torque=torque))
            measured.append(simulator.state.joint_vel[0] / 1e-4)
        springs = robot.joint_values("stiffness") * (robot.joint_values("spring_rest") - state.joint_pos)
        net = torque + springs - np.sign(measured[-1]) * robot.joint_values("friction")
        armature = world.armature(robot) + 1e-4 * robot.joint_values("damping") * robot.implicit_damping
        inertia = oracles.mass_matrix(robot, world.links(robot), armature, state)
        expected.append(np.linalg.solve(inertia, np.concatenate([np.zeros(6), net]))[6:])
    return Agreement.relative(measured, expected, 0.01)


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
    return Agreement.of(read, expected, 0.02, "rad/s and m/s")
