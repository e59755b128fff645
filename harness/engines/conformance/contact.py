"""Checks of contact with the terrain."""

from dataclasses import replace

import numpy as np

from harness.engines.base import Engine, JointCommand, Physics
from harness.engines.conformance import oracles
from harness.engines.conformance.bench import DT, Agreement, check, command, model_check, specimen, start
from harness.engines.conformance.dynamics import ALTERED
from harness.engines.world import World
from harness.frames import GRAVITY, UP, from_axis_angle, rotate
from harness.robot import Link, Robot, State
from harness.robot.kinematics import Kinematics, standing
from harness.scenario import Box, Cylinder, Terrain, Variations

PEDESTALS = (Terrain((Box((0, 0, 0.1), (2, 2, 0.2), yaw=0.3),)), Terrain((Cylinder((0, 0, 0.15), 1.0, 0.3),)))


class _Unturning(World):
    """Links with so much inertia that the robot slides like a sled, and neither rolls nor trips."""

    def links(self, robot: Robot) -> list[Link]:
        return [replace(link, inertia=np.full(3, 1000.0)) for link in robot.links]


def _upright(robot: Robot, height: float = 0.0) -> State:
    state = standing(robot, np.clip(0, robot.joint_values("lower"), robot.joint_values("upper")))
    state.base_pos_w[2] += height
    return state


def _stiff(robot: Robot) -> JointCommand:
    is_slide = np.array([joint.kind == "slide" for joint in robot.joints])
    return command(robot, kp=np.where(is_slide, 20_000, 200), kd=np.where(is_slide, 200, 3))


@model_check
def total_mass(engine: type[Engine], robot: Robot) -> Agreement:
    """In a landing, the contact forces' impulse is the robot's mass times its change in velocity."""
    state, steps, links = _upright(robot), 200, ALTERED.links(robot)
    state.base_lin_vel_w[:] = 0.3, -0.2, -0.5
    with start(engine, robot, state, ALTERED) as simulator:
        impulse = simulator.step(command(robot, 40, 0, state.joint_pos), steps).contact_force.sum(axis=(0, 1, 2)) * DT
        _, velocity = oracles.centre_of_mass(robot, links, simulator.state[0])
    change = velocity - state.base_lin_vel_w + UP * GRAVITY * steps * DT
    return Agreement.relative(impulse, sum(link.mass for link in links) * change, 0.02)


@model_check
def foot_friction(engine: type[Engine], robot: Robot) -> Agreement:
    """Tipped onto a corner of one foot and shoved, the robot drags with the friction that its file gives that foot."""
    state, frictions = _upright(robot), [robot.links[foot].sole.friction or 0.0 for foot in robot.feet]
    state.base_quat_w[:] = from_axis_angle((0.6, 0.8, 0), 0.05)
    state.base_pos_w[2] -= min(Kinematics(robot, state).lowest_point(foot)[0][2] for foot in robot.feet)
    with start(engine, robot, state, _Unturning()) as simulator:
        simulator.step(command(robot), 60)
        simulator.push(np.array([[1 + 2 * max(frictions), 0, 0]]))
        drag, _, load = simulator.step(command(robot), 150).contact_force[0][:, robot.feet].sum(axis=0).T
    return Agreement.of(-drag.sum() / load.sum(), load @ frictions / load.sum(), 0.05, "")


@check
def standing_force(engine: type[Engine]) -> Agreement:
    """Standing, the feet alone carry the weight."""
    robot = specimen("crawler")
    with start(engine, robot, _upright(robot), ALTERED) as simulator:
        force = simulator.step(_stiff(robot), 1000).contact_force[0, -200:].mean(axis=0)
    weight = sum(link.mass for link in ALTERED.links(robot)) * GRAVITY
    return Agreement.relative([force[list(robot.feet)].sum(axis=0), force.sum(axis=0)], [UP * weight] * 2, 0.01)


@check
def rests_on_terrain(engine: type[Engine]) -> Agreement:
    """Trials of one batch rest on a box, a cylinder and the plane; so does a foot that collides through a pair."""
    errors = []
    for robot in specimen("crawler"), specimen("paired_block"):
        heights, worlds = np.array([0.2, 0.3, 0.0]), [*map(World, PEDESTALS), World()]
        states, hold = [_upright(robot, height) for height in heights], _stiff(robot)
        with engine(robot, Physics(DT, np.full(len(robot.joints), np.inf)), worlds) as simulator:
            simulator.reset(State(np.array([s.qpos for s in states]), np.array([s.qvel for s in states])))
            simulator.step(JointCommand(hold.position, hold.kp.repeat(3, 0), hold.kd.repeat(3, 0)), 500)
            kinematics = Kinematics(robot, simulator.state)
            errors += [kinematics.lowest_point(foot)[0][:, 2] - heights for foot in robot.feet]
    return Agreement.of(errors, 0, 0.003, "m")


@check
def sliding_friction(engine: type[Engine]) -> Agreement:
    """A block slows at mu g, whether mu is its own or the trial's, by priority or by pair, on any terrain."""
    measured, expected = [], []
    for robot in specimen("block"), specimen("paired_block"):
        for friction, terrain, height in ((None, Terrain(), 0), (0.15, Terrain(), 0), (0.7, PEDESTALS[0], 0.2)):
            world = World(terrain, Variations(friction=friction))
            with start(engine, robot, _upright(robot, height), world) as simulator:
                simulator.step(command(robot), 200)
                origin, speed = simulator.state.base_pos_w[0, 0], 1.2
                simulator.push(np.array([[speed, 0, 0]]))
                simulator.step(command(robot), 1000)
                measured.append(speed**2 / (2 * GRAVITY * (simulator.state.base_pos_w[0, 0] - origin)))
            expected.append(friction or 0.4)
    return Agreement.of(np.divide(measured, expected), 1, 0.05, "%")


@check
def diagonal_friction(engine: type[Engine]) -> Agreement:
    """Friction is the same between the world's axes as along them."""
    robot, direction = specimen("paired_block"), np.array([1, 1, 0]) / np.sqrt(2)
    world = World(variations=Variations(friction=0.4))
    with start(engine, robot, _upright(robot), world) as simulator:
        simulator.step(command(robot), 100)
        simulator.push(1.2 * direction[None])
        speed = simulator.step(command(robot), 200).state.base_lin_vel_w[0, -1] @ direction
    return Agreement.relative((1.2 - speed) / (200 * DT), 0.4 * GRAVITY, 0.05)


@check
def restitution(engine: type[Engine]) -> Agreement:
    """A block leaves the ground at the trial's share of the speed at which it lands, whenever in a step that is."""
    robot, world, shares = specimen("block"), World(variations=Variations(restitution=0.6)), []
    for height in 0.02, 0.0205, 0.021:
        state = _upright(robot, height)
        state.base_lin_vel_w[2] = -1.5
        with start(engine, robot, state, world) as simulator:
            speed = simulator.step(command(robot), 30).state.base_lin_vel_w[0, :, 2]
        shares.append(speed.max() / -speed.min())
    return Agreement.of(shares, 0.6, 0.1, "")


@check
def spinning_friction(engine: type[Engine]) -> Agreement:
    """A ball that spins on the spot is slowed by its weight times its spinning friction."""
    robot, inertia, spin = specimen("top"), 0.05, 5.0
    state = _upright(robot)
    state.base_ang_vel_b[2] = spin
    with start(engine, robot, state) as simulator:
        speed = simulator.step(command(robot), 600).state.base_ang_vel_b[0, :, 2]
    return Agreement.relative(inertia * (speed[199] - speed[599]) / (400 * DT), robot.mass * GRAVITY * 0.005, 0.05)


@check
def holds_on_a_slope(engine: type[Engine]) -> Agreement:
    """A block stays on a slope that its friction can hold, and slides down a steeper one at g (sin - mu cos)."""
    robot, speeds, expected = specimen("block"), [], []
    for pitch in 0.3, 0.5:
        slope, state = Box((0, 0, 1), (4, 2, 0.2), pitch=pitch), _upright(robot)
        state.base_pos_w[:] = slope.center + rotate(slope.quat, state.base_pos_w + 0.1 * UP)
        state.base_quat_w[:] = slope.quat
        with start(engine, robot, state, World(Terrain((slope,)))) as simulator:
            downhill = simulator.step(command(robot), 500).state.base_lin_vel_w[0, -100:, 0] / np.cos(pitch)
        speeds.append(downhill.mean())
        expected.append(max(0, GRAVITY * (np.sin(pitch) - 0.4 * np.cos(pitch)) * 450 * DT))
    return Agreement.of(speeds, expected, 0.03, "m/s")


@check
def self_collision(engine: type[Engine]) -> Agreement:
    """Links that the file lets collide stop each other, and pass through a link that it does not."""
    robot = specimen("tongs")
    with start(engine, robot, _upright(robot, 1.0), fixed_base=True) as simulator:
        simulator.step(command(robot, torque=np.array([10.0, 10.0, 0.0])), 400)
        return Agreement.of(simulator.state.joint_pos[0], [0.1, 0.1, 0.0], 0.002, "m")


@check
def identical_repeat(engine: type[Engine]) -> Agreement:
    """A trial gives the same bits alone, among other trials, after a reset and, where the engine can, after a fork."""
    robot, random = specimen("crawler"), np.random.default_rng(0)
    hold, targets, state = _stiff(robot), random.uniform(-0.05, 0.05, (300, len(robot.joints))), _upright(robot)
    runs = []
    for worlds in [World()], [ALTERED, World(PEDESTALS[0]), World(variations=Variations(friction=0.3)), World()]:
        count = len(worlds)
        with engine(robot, Physics(DT, np.full(len(robot.joints), 50.0)), worlds) as simulator:
            for _ in range(2):
                simulator.reset(State(np.tile(state.qpos, (count, 1)), np.tile(state.qvel, (count, 1))))
                steps = simulator.step(JointCommand(targets, hold.kp.repeat(count, 0), hold.kd.repeat(count, 0)), 300)
                runs.append(np.hstack([steps.state.qpos[-1].ravel(), steps.contact_force[-1].ravel()]))
    if engine.can_fork:
        with engine(robot, Physics(DT, np.full(len(robot.joints), 50.0)), [World()] * 2) as simulator:
            simulator.reset(State(np.tile(state.qpos, (2, 1)), np.tile(state.qvel, (2, 1))))
            gains = hold.kp.repeat(2, 0), hold.kd.repeat(2, 0)
            before = simulator.step(JointCommand(targets[:200], *gains), 200, np.array([0]))
            simulator.fork(0, np.array([1]))
            after = simulator.step(JointCommand(targets[200:], *gains), 100, np.array([1]))
            parts = before.state.qpos[0], after.state.qpos[1], before.contact_force[0], after.contact_force[1]
            runs.append(np.hstack([part.ravel() for part in parts]))
    return Agreement.of(runs, runs[0], 0, "")
