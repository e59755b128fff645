"""What the controller is told about the state: late, noisy and biased, in the same way in every engine."""

from collections.abc import Sequence

import numpy as np

from harness import frames
from harness.frames import Array
from harness.robot import State
from harness.scenario import Trial

# Half-widths of uniform errors in roll and pitch (rad), joint positions (rad), the base's linear velocity
# (m/s), the gyro (rad/s) and joint speeds (rad/s).
STANDARD_NOISE = (0.02, 0.01, 0.05, 0.1, 0.5)
STANDARD_BIAS = (0.01, 0.01, 0.02, 0.01, 0.0)


def draw_errors(random: np.random.Generator, sizes: Sequence[float], rows: int, joints: int) -> Array:
    """(rows, 8 + 2 joints) errors for `distort`, of the sizes of `STANDARD_NOISE` or `STANDARD_BIAS`."""
    half_widths = np.repeat(sizes, (2, joints, 3, 3, joints))
    errors: Array = random.uniform(-1, 1, (rows, len(half_widths))) * half_widths
    return errors


def distort(state: State, errors: Array) -> State:
    """The state as sensors with these (trials, ...) errors report it. Errors of zero change no bit."""
    joints = state.joint_pos.shape[-1]
    sensed = State(state.qpos.copy(), state.qvel + errors[:, 2 + joints :])
    sensed.joint_pos[:] += errors[:, 2 : 2 + joints]
    tipped = np.tile(frames.IDENTITY, (len(errors), 1))
    tipped[:, 1:3] = errors[:, :2] / 2
    tipped /= np.linalg.norm(tipped, axis=1, keepdims=True)
    sensed.base_quat_w[:] = frames.multiply(state.base_quat_w, tipped)
    return sensed


class Proprioception:
    def __init__(self, trials: Sequence[Trial], start: State, rows: int, physics_dt: float) -> None:
        self._delay = np.array([round(trial.variations.observation_delay / physics_dt) for trial in trials])
        self.depth = int(self._delay.max()) + 1
        """How many of the latest physics steps it needs."""
        self._recent = State(*(np.repeat(part[:, None], self.depth, axis=1) for part in (start.qpos, start.qvel)))
        self._errors = None
        if any(trial.variations.sensor_noise or trial.variations.sensor_bias for trial in trials):
            joints = start.joint_pos.shape[-1]
            self._errors = np.stack([_errors(trial, rows, joints) for trial in trials], axis=1)

    def record(self, states: State) -> None:
        """Take in the (trials, steps, ...) states of the latest physics steps."""
        if self.depth > states.qpos.shape[1]:
            states = State(np.hstack([self._recent.qpos, states.qpos]), np.hstack([self._recent.qvel, states.qvel]))
        self._recent = states[:, -self.depth :]

    def read(self, row: int, trials: Array) -> State:
        state = self._recent[trials, -1 - self._delay[trials]]
        return state if self._errors is None else distort(state, self._errors[row, trials])


def _errors(trial: Trial, rows: int, joints: int) -> Array:
    noise = draw_errors(trial.random("sensor noise"), STANDARD_NOISE, rows, joints)
    bias = draw_errors(trial.random("sensor bias"), STANDARD_BIAS, 1, joints)
    return np.asarray(trial.variations.sensor_noise * noise + trial.variations.sensor_bias * bias)
