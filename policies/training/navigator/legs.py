"""The environment of the navigator's legs: the walker's, with quicker commands, a crouch and uneven ground."""

from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag

from harness import frames
from harness.contract import Commands, Contract
from harness.engines import Steps
from harness.frames import Array
from harness.metrics.rewards.signals import Signals
from harness.robot import State
from harness.robot.kinematics import Kinematics
from harness.scenario import Terrain
from policies.training import mirror
from policies.training.commands import draw_commands
from policies.training.environment import COMMAND, FALLEN_TILT, Environment, Outcome
from policies.training.navigator.ground import RELIEF, RELIEF_MIRROR, UNDER_BASE, Ground, relief
from policies.training.navigator.plane import flattened, pose_of
from policies.training.recipes import Stage

COMMANDS = Commands(vx=(-0.4, 1.15), vy=(-0.45, 0.45), yaw_rate=(-1.8, 1.8))
ONWARD = (0.5, -0.15, -0.5), (1.25, 0.15, 0.5)
"""The range of the commands that are mostly forward, as on the way to a goal."""
SWERVES, SWERVE_INTERVAL = ((-0.4, -0.35, -2.2), (1.25, 0.35, 2.2)), 0.6
"""The range of a restless robot's commands, and the mean seconds between them."""

# A full crouch takes the top of the head from 1.33 m to 1.02 m. More lean would put the hips at their limit.
DROP, LEAN = 0.3, 0.2
BEND = np.tile([-1.17, 0, 0, 1.52, -0.55, 0], 2)
CROUCH_SCALE = 2.0
CROUCH_RATE = 3.0
"""In full crouches a second."""
CROUCHED_LIFT = 0.6
"""The share of the usual foot lift that bent knees leave room for."""

SCAN_PERIOD = 0.1
RELIEF_BLUR, RELIEF_NOISE = 0.03, 0.015

HEEL, TOE, STRIDE = -0.09, 0.14, 0.45
UNEVEN_STRICTNESS = 0.4
"""The share of the error in height that counts on uneven ground."""
LAST_EDGE = 3.9


def crouch_shift(contract: Contract) -> Array:
    """What a full crouch adds to the walker's observation. The legs see and act relative to their crouch."""
    shifts = {"joint_position": BEND, "last_action": crouch_action(contract), "euler_angles": np.array([0, LEAN, 0])}
    terms = contract.observation.terms
    return np.hstack([shifts.get(t.term, np.zeros(len(mirror.TERMS[t.term]))) * np.array(t.scale) for t in terms])


def crouch_action(contract: Contract) -> Array:
    return np.asarray(BEND / np.asarray(contract.action.scale))


class Legs(Environment):
    cue_mirror = block_diag(1, RELIEF_MIRROR)
    """The depth of the crouch, and the relief."""

    def __init__(self, contract: Contract, stage: Stage, robots: int, seed: int) -> None:
        self._ground = Ground(stage.terrains, robots)
        self._crouch, self._wanted_crouch = np.zeros((2, robots, 1))
        self._poses = np.zeros((robots, round((stage.latency[1] + SCAN_PERIOD) / contract.control_dt) + 1, 2), complex)
        """Newest first."""
        self._latency = np.linspace(*stage.latency, robots)
        self._restless = self._ground.is_flat & (np.arange(robots) < stage.restless * robots)
        self._command_interval = np.where(self._restless, SWERVE_INTERVAL, COMMAND)
        self._shift, self._bend = crouch_shift(contract).astype(np.float32), crouch_action(contract)
        super().__init__(contract, stage, robots, seed)
        self._full_height = self._target_height.copy()

    @property
    def state(self) -> State:
        return self._engine.state

    def observe(self) -> tuple[Array, Array]:
        seen, truth = super().observe()
        shift = self._crouch * self._shift
        truth[:, : len(self._shift)] -= shift
        return np.hstack([seen - shift, CROUCH_SCALE * self._crouch, self._seen_relief()], dtype=np.float32), truth

    def step(self, action: Array) -> Outcome:
        self._target_height = self._full_height - DROP * self._crouch[:, 0]
        outcome = super().step(action + self._crouch * self._bend)
        self._crouch += (self._wanted_crouch - self._crouch).clip(-CROUCH_RATE * self._dt, CROUCH_RATE * self._dt)
        self._poses = np.hstack([pose_of(self.state)[:, None], self._poses[:, :-1]])
        return outcome

    def _seen_relief(self) -> Array:
        """As late as a scan, and blurred and noisy as the eyes' estimate is."""
        age = np.minimum(self._latency + self._time % SCAN_PERIOD, self._time)
        pose = self._poses[np.arange(len(age)), (age / self._dt).astype(int)]
        heights = np.mean([self._ground.heights(pose, RELIEF + shift) for shift in (-RELIEF_BLUR, RELIEF_BLUR)], axis=0)
        return relief(heights + self._random.uniform(-RELIEF_NOISE, RELIEF_NOISE, heights.shape))

    def _terrain(self, robot: int) -> Terrain:
        return self._ground.terrains[robot]

    def _fallen(self, signals: Signals) -> Array:
        sunk = signals.base_height < 0.65 * signals.target_height
        return np.asarray(sunk | signals.collided | (frames.tilt(signals.base_quat_w) > FALLEN_TILT))

    def _finished(self) -> Array:
        crossed = np.abs(self.state.base_pos_w[:, :2]).max(axis=1) > LAST_EDGE
        return np.asarray(super()._finished() | (crossed & ~self._ground.is_flat))

    def _signals(self, before: State, steps: Steps, kinematics: Kinematics) -> Signals:
        """With heights from the ground below, and posture from the crouch."""
        signals, crouch = super()._signals(before, steps, kinematics), self._crouch
        too_high = signals.base_height - self._level() - self._target_height
        foot_height = signals.foot_height - self._under_feet(kinematics, signals.swing)
        return replace(
            signals,
            base_height=self._target_height + too_high * np.where(self._ground.is_flat, 1, UNEVEN_STRICTNESS),
            base_quat_w=frames.multiply(signals.base_quat_w, frames.from_axis_angle((0, 1, 0), -LEAN * crouch[:, 0])),
            joint_offset=signals.joint_offset - crouch * BEND,
            actions=signals.actions - (crouch * self._bend)[:, None],
            foot_height=foot_height / (1 - (1 - CROUCHED_LIFT) * crouch),
        )

    def _level(self) -> Array:
        return np.asarray(self._ground.heights(pose_of(self.state), UNDER_BASE).mean(axis=1))

    def _under_feet(self, kinematics: Kinematics, swing: Array) -> Array:
        """The highest ground under each foot, or in the rest of its swing."""
        facing = pose_of(self.state)[:, 1]
        toes = TOE + STRIDE * np.where(swing > 0, 1 - swing, 0) ** 2
        poses = [np.column_stack([flattened(kinematics.link(foot).pos), facing]) for foot in self._robot.feet]
        spans = [np.linspace(HEEL, toe, 5, axis=1) for toe in toes.T]
        return np.column_stack([self._ground.heights(*foot).max(axis=1) for foot in zip(poses, spans, strict=True)])

    def _privileged(self) -> list[tuple[Array, Array]]:
        velocity, error, (height, same), *rest = super()._privileged()
        return [
            velocity,
            error,
            (height - 20 * self._level()[:, None], same),
            *rest,
            (CROUCH_SCALE * np.hstack([self._crouch, self._wanted_crouch]), np.eye(2)),
            (relief(self._ground.heights(pose_of(self.state), RELIEF - 0.2)), RELIEF_MIRROR),
        ]

    def _new_commands(self, robots: Array) -> None:
        random, count, is_flat = self._random, len(robots), self._ground.is_flat[robots, None]
        onward, anywhere = random.uniform(*ONWARD, (count, 3)), draw_commands(random, COMMANDS, count)
        self._command[robots] = np.where(random.random((count, 1)) < np.where(is_flat, 0.35, 0.9), onward, anywhere)
        self._wanted_crouch[robots] = random.uniform(-2, 2.5, (count, 1)).clip(0, 1) * is_flat
        restless, (low, high) = robots[self._restless[robots]], np.array(SWERVES)
        self._command[restless] = low + (high - low) * random.uniform(-0.3, 1.3, (len(restless), 3)).clip(0, 1)
        self._wanted_crouch[restless] = restless[:, None] % 5 == 0

    def _start_states(self, robots: Array) -> State:
        """In the middle of the tile, at any heading."""
        starts = super()._start_states(robots)
        starts.base_quat_w[:] = frames.from_axis_angle(frames.UP, self._random.uniform(-np.pi, np.pi, len(robots)))
        starts.base_pos_w[:, :2] = self._random.uniform(-0.25, 0.25, (len(robots), 2))
        self._crouch[robots], self._poses[robots] = 0, pose_of(starts)[:, None]
        starts.base_pos_w[:, 2] += self._ground.heights(self._poses[:, 0], np.zeros(1))[robots, 0]
        return starts
