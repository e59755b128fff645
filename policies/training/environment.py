"""A batch of robots that are commanded, pushed and restarted at random, for ever."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from harness import frames
from harness.contract import Contract, bind
from harness.controller import Inputs, Observer
from harness.engines import ENGINES, JointCommand, Physics, Steps, World
from harness.frames import Array
from harness.metrics.rewards.signals import Signals, should_rest, smoothed, swing_progress
from harness.robot import State, load_robot
from harness.robot.kinematics import Kinematics, standing
from harness.rollout.sensing import STANDARD_BIAS, STANDARD_NOISE, distort, draw_errors
from harness.scenario import Scenario, Stand, Terrain
from policies.training import mirror
from policies.training.commands import draw_commands
from policies.training.recipes import Stage

EPISODE, COMMAND, PUSH = 10.0, 3.0, 3.0
"""The mean seconds between restarts, new commands and pushes."""
FALLEN_HEIGHT, FALLEN_TILT = 0.55, 0.8
CROUCH = 0.01
"""How far below the default pose's height the base is asked to be, in m."""
REMEMBERED_ACTIONS = 6


@dataclass(frozen=True, eq=False)
class Outcome:
    reward: Array
    fell: Array
    interrupted: Array
    """Restarted or given a new command. What follows says nothing about the action just taken."""


class Environment:
    cue_mirror = np.eye(0)
    """Of what the actor is told besides the contract's observation."""

    _command_interval: Array | float = COMMAND

    def __init__(self, contract: Contract, stage: Stage, robots: int, seed: int) -> None:
        self._contract, self._stage, self._random = contract, stage, np.random.default_rng(seed)
        self._robot = robot = load_robot(contract.robot)
        self._wiring = wiring = bind(contract, robot)
        self._dt, self._substeps = contract.control_dt, round(contract.control_dt / stage.physics_dt)
        self._trials = Scenario(Stand(), **stage.variations).trials(robots, seed)  # type: ignore[arg-type]
        worlds = [World(self._terrain(index), trial.variations) for index, trial in enumerate(self._trials)]
        self._engine = ENGINES["mujoco"](robot, Physics(stage.physics_dt, wiring.torque_limit, "implicit"), worlds)
        self._varied = {
            name: np.array([[getattr(trial.variations, name) or 0.0] for trial in self._trials])
            for name in vars(worlds[0].variations)
        }
        joints = len(robot.joints)
        joint_noise = self._varied["joint_noise"] * self._random.uniform(-1, 1, (robots, joints))
        self._starts = standing(robot, wiring.default_pose + joint_noise)
        self._time, self._command = np.zeros(robots), np.zeros((robots, 3))
        self._target_height = np.full(robots, standing(robot, wiring.default_pose).base_pos_w[2] - CROUCH)
        self._actions = np.zeros((robots, REMEMBERED_ACTIONS, joints))
        self._smooth_velocity, self._feet = np.zeros((robots, 3)), np.zeros((robots, 4))
        self._bias = self._errors(STANDARD_BIAS)
        self._restart(np.arange(robots))
        self._observer = Observer(contract.observation, self._inputs(self._engine.state))
        self.truth_mirror = block_diag(
            mirror.of_observation(contract.observation), *(matrix for _, matrix in self._privileged())
        )

    def observe(self) -> tuple[Array, Array]:
        """What the actor sees through its sensors, and the truth that the critic sees."""
        state, varied = self._engine.state, self._varied
        errors = varied["sensor_noise"] * self._errors(STANDARD_NOISE) + varied["sensor_bias"] * self._bias
        truth = [self._observer(self._inputs(state)), *(values for values, _ in self._privileged())]
        return self._observer(self._inputs(distort(state, errors))), np.hstack(truth, dtype=np.float32)

    def step(self, action: Array) -> Outcome:
        engine, wiring, varied = self._engine, self._wiring, self._varied
        self._actions = np.concatenate([action[:, None], self._actions[:, :-1]], axis=1)
        target = wiring.action_offset + wiring.action_scale * self._arrived_actions()
        order = JointCommand(target, varied["kp_scale"] * wiring.kp, varied["kd_scale"] * wiring.kd)
        before = engine.state
        steps = engine.step(order, self._substeps)
        self._time += self._dt
        signals = self._signals(before, steps, Kinematics(self._robot, engine.state))
        self._feet = np.hstack([signals.foot_load.clip(0, 2), 15 * signals.foot_height])
        reward = sum(weight * term(signals) for term, weight in self._stage.rewards.items())
        fell = self._fallen(signals) | steps.diverged
        restarted, commanded = fell | self._finished(), self._happens(self._command_interval)
        self._new_commands(np.flatnonzero(commanded))
        push = self._stage.push * self._random.uniform(-1, 1, (len(fell), 3)) * (1, 1, 0)
        engine.push(push * self._happens(PUSH)[:, None])
        self._restart(np.flatnonzero(restarted))
        return Outcome(np.maximum(reward, 0), fell, restarted | commanded)  # under zero, falling would pay

    def _terrain(self, robot: int) -> Terrain:
        return self._trials[robot].terrain

    def _fallen(self, signals: Signals) -> Array:
        return np.asarray((signals.base_height < FALLEN_HEIGHT) | (frames.tilt(signals.base_quat_w) > FALLEN_TILT))

    def _finished(self) -> Array:
        return self._happens(EPISODE)

    def _arrived_actions(self) -> Array:
        """(robots, physics steps, joints): the action in force after delay, jitter and dropped frames."""
        varied, (jitter, drop) = self._varied, self._random.random((2, len(self._time), 1))
        delay = varied["action_delay"] + varied["jitter"] * jitter + self._dt * (drop < varied["dropped_frames"])
        late = np.rint(delay / self._stage.physics_dt) - np.arange(self._substeps)
        return np.take_along_axis(self._actions, np.ceil(late / self._substeps).astype(int)[..., None], axis=1)

    def _signals(self, before: State, steps: Steps, kinematics: Kinematics) -> Signals:
        robot, state = self._robot, self._engine.state
        soles = [kinematics.lowest_point(foot) for foot in robot.feet]
        foot_pos, foot_vel = (np.stack(part, axis=1) for part in zip(*soles, strict=True))
        lin_vel = frames.rotate_inverse(state.base_quat_w, state.base_lin_vel_w)
        velocity = np.column_stack([lin_vel[:, :2], state.base_ang_vel_b[:, 2]])
        self._smooth_velocity = smoothed(self._smooth_velocity, velocity, self._dt)
        load = steps.contact_force[..., 2].mean(axis=1) / (robot.mass * frames.GRAVITY)
        swing = swing_progress(self._contract.gait, robot.foot_names, self._time)
        lower, upper = robot.joint_values("lower"), robot.joint_values("upper")
        return Signals(
            command=self._command,
            target_height=self._target_height,
            base_height=state.base_pos_w[:, 2],
            base_quat_w=state.base_quat_w,
            base_lin_vel_b=lin_vel,
            base_ang_vel_b=state.base_ang_vel_b,
            base_acceleration_w=(state.base_lin_vel_w - before.base_lin_vel_w) / self._dt,
            smooth_velocity=self._smooth_velocity,
            joint_offset=state.joint_pos - self._wiring.default_pose,
            joint_margin=np.minimum(state.joint_pos - lower, upper - state.joint_pos),
            joint_vel=state.joint_vel,
            effort=steps.torque.mean(axis=1) / self._wiring.torque_limit,
            actions=self._actions[:, :3],
            foot_pos_w=foot_pos,
            foot_vel_w=foot_vel,
            foot_height=foot_pos[..., 2],
            foot_load=load.take(robot.feet, axis=1),
            collided=np.delete(load, robot.feet, axis=1).any(axis=1),
            swing=swing * ~should_rest(self._command, self._smooth_velocity)[:, None],
        )

    def _privileged(self) -> list[tuple[Array, Array]]:
        """What only the critic knows, scaled to about 1, each with its mirror."""
        state, varied = self._engine.state, self._varied
        scales = np.hstack([varied[name] - 1 for name in ("mass_scale", "kp_scale", "kd_scale")])
        return [
            (2 * frames.rotate_inverse(state.base_quat_w, state.base_lin_vel_w), mirror.VECTOR),
            (4 * (self._smooth_velocity - self._command), mirror.VELOCITY),
            (20 * (state.base_pos_w[:, 2] - self._target_height)[:, None], np.eye(1)),
            (self._feet, block_diag(mirror.SWAP, mirror.SWAP)),
            (
                np.column_stack([self._command.any(axis=1), should_rest(self._command, self._smooth_velocity)]),
                np.eye(2),
            ),
            (30 * np.hstack([varied["com_x"], varied["com_y"], varied["com_z"]]), mirror.VECTOR),
            (
                np.hstack([5 * scales, varied["friction"], varied["payload"] / 3, 50 * varied["action_delay"]]),
                np.eye(6),
            ),
        ]

    def _inputs(self, state: State) -> Inputs:
        last, terrains = self._actions[:, 0], [trial.terrain for trial in self._trials]
        return Inputs(self._robot, self._wiring, state, self._command, self._time, last, last, terrains)

    def _errors(self, sizes: tuple[float, ...]) -> Array:
        return draw_errors(self._random, sizes, len(self._time), len(self._robot.joints))

    def _happens(self, mean_interval: Array | float) -> Array:
        return self._random.random(len(self._time)) < self._dt / mean_interval

    def _new_commands(self, robots: Array) -> None:
        self._command[robots] = draw_commands(self._random, self._contract.commands, len(robots))

    def _start_states(self, robots: Array) -> State:
        return self._starts[self._random.integers(len(self._time), size=len(robots))]

    def _restart(self, robots: Array) -> None:
        self._engine.reset(self._start_states(robots), robots)
        for memory in (self._time, self._actions, self._smooth_velocity, self._feet):
            memory[robots] = 0
        self._bias[robots] = draw_errors(self._random, STANDARD_BIAS, len(robots), len(self._robot.joints))
        self._new_commands(robots)
