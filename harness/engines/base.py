"""The interface that every engine implements."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from typing import ClassVar, Self

import numpy as np

from harness.contract import PDMode
from harness.engines.drive import RUNAWAY_SPEED, torque_range
from harness.engines.world import World
from harness.errors import SetupError
from harness.frames import Array
from harness.robot import Feature, Robot, State


@dataclass(frozen=True, eq=False)
class Physics:
    """The settings that the trials of one batch share."""

    dt: float
    torque_limit: Array
    pd: PDMode = "explicit"
    fixed_base: bool = False
    torque_speed: tuple[Array, Array] | None = None
    """For each joint, the speeds at which its driving torque starts to fall and at which it reaches zero."""

    def torque_range(self, speed: Array) -> tuple[Array, Array]:
        """The least and the most torque of each motor at these joint speeds. Braking is never reduced."""
        return torque_range(self.torque_limit, self.torque_speed, speed)


@dataclass(frozen=True, eq=False)
class JointCommand:
    """torque = kp (position - q) + kd (velocity - dq) + torque, clipped to the limit at every physics step.

    Gains are (trials, joints). The others broadcast to (trials, steps, joints), so they can change at any
    step of a call; to change the gains too, step once per call.
    """

    position: Array
    kp: Array
    kd: Array
    velocity: Array | float = 0.0
    torque: Array | float = 0.0

    def bias(self, steps: int) -> Array:
        """The part of the torque that does not depend on the state, (trials, steps, joints)."""
        bias = self.kp[:, None] * self.position + (self.kd[:, None] * self.velocity + self.torque)
        return np.broadcast_to(bias, (len(self.kp), steps, self.kp.shape[1]))


@dataclass(frozen=True, eq=False)
class Steps:
    """Every physics step of one call. Trials that were not stepped keep their state and have no forces."""

    state: State
    """(trials, steps, ...), after each step."""
    torque: Array
    """(trials, steps, joints), from the motors."""
    contact_force: Array
    """(trials, steps, links, 3), from the terrain on each link, in the world frame."""
    diverged: Array
    """(trials,), true where the engine gave up or its numbers blew up."""

    def of(self, trials: Array | slice) -> Steps:
        return Steps(self.state[trials], self.torque[trials], self.contact_force[trials], self.diverged[trials])

    def during(self, steps: slice) -> Steps:
        """A view of some of the steps."""
        return Steps(self.state[:, steps], self.torque[:, steps], self.contact_force[:, steps], self.diverged)


class Engine(ABC):
    """A batch of independent simulations of one robot. Joints and links are in the robot's order.

    A trial's results must not depend on the rest of its batch.
    """

    package: ClassVar[str]
    """The distribution whose version a run records."""
    install: ClassVar[str] = "pip install legged-harness"
    """The command that installs it."""
    batch_size: ClassVar[int]
    """How many trials are worth stepping together."""
    step_cost: ClassVar[float]
    """The rough time of a physics step relative to MuJoCo's, to balance the workers."""
    features: ClassVar[frozenset[Feature]] = frozenset()
    most_links: ClassVar[float] = np.inf
    has_restitution: ClassVar[bool] = True
    can_fork: ClassVar[bool] = False
    """Whether a trial can take over another's whole state, and go on bit for bit as that one would."""
    known_failures: ClassVar[Mapping[str, str]] = {}
    """The conformance checks that it cannot pass, each with the reason. Every report shows the reasons."""

    def __init__(self, robot: Robot, physics: Physics, worlds: Sequence[World]) -> None:
        self.robot, self.physics, self.worlds = robot, physics, worlds
        trials, joints = len(worlds), len(robot.joints)
        self.state = State(np.zeros((trials, 7 + joints)), np.zeros((trials, 6 + joints)))
        """The present state, (trials, ...). Read it; change it only through `reset`, `fork` and `push`."""

    @classmethod
    def version(cls) -> str:
        """The installed version. If there is none, raises a `SetupError` that says how to install one."""
        try:
            return version(cls.package)
        except PackageNotFoundError:
            raise cls.missing() from None

    @classmethod
    def missing(cls) -> SetupError:
        return SetupError(f"{cls.__name__} is not installed. Install it with: {cls.install}")

    @classmethod
    def cannot_hold(cls, robot: Robot) -> str | None:
        """Why this robot cannot run here, if it cannot."""
        lacking: list[str] = sorted(robot.features - cls.features)
        if len(robot.links) > cls.most_links:
            lacking.append(f"more than {cls.most_links} links")
        return f"the robot has {' and '.join(lacking)}, which this engine cannot hold" if lacking else None

    @classmethod
    def not_honoured(cls, robot: Robot) -> list[str]:
        """What this engine leaves out of the robot's model, or only approximates."""
        return list(dict.fromkeys(cls.known_failures.values()))

    def reset(self, state: State, trials: Array | None = None) -> None:
        """Start the given trials, by default all, from `state`, which has a row for each of them."""
        trials = np.arange(len(self.worlds)) if trials is None else trials
        self.state.qpos[trials], self.state.qvel[trials] = state.qpos, state.qvel
        self._reset(trials)

    def fork(self, leader: int, trials: Array) -> None:
        """Put these trials, which have the leader's world, where the leader is. Only if `can_fork`."""
        self.state.qpos[trials], self.state.qvel[trials] = self.state.qpos[leader], self.state.qvel[leader]
        self._fork(leader, trials)

    def push(self, velocity_w: Array) -> None:
        """Add (trials, 3) velocities to the whole robot."""
        self.state.base_lin_vel_w[:] += velocity_w
        self._set_base_velocity(np.flatnonzero(velocity_w.any(axis=1)))

    def step(self, command: JointCommand, steps: int = 1, trials: Array | None = None) -> Steps:
        """Advance the given trials, by default all, by some physics steps."""
        count, now = len(self.worlds), self.state
        by_step = (  # in memory, which halves the time of a mean or a peak over the steps
            np.repeat(now.qpos[None], steps, axis=0),
            np.repeat(now.qvel[None], steps, axis=0),
            np.zeros((steps, count, len(self.robot.joints))),
            np.zeros((steps, count, len(self.robot.links), 3)),
        )
        qpos, qvel, torque, contact_force = (values.swapaxes(0, 1) for values in by_step)
        result = Steps(State(qpos, qvel), torque, contact_force, np.zeros(count, dtype=bool))
        self._step(command, np.arange(count) if trials is None else trials, result)
        result.diverged[:] |= ~(np.abs(result.state.qvel[:, -1]).max(axis=1) < RUNAWAY_SPEED)
        if (lost := result.diverged).any():  # keep NaN out of everything downstream
            result.state.qpos[lost], result.state.qvel[lost] = now.qpos[lost, None], now.qvel[lost, None]
            result.torque[lost] = result.contact_force[lost] = 0
        self.state = State(result.state.qpos[:, -1].copy(), result.state.qvel[:, -1].copy())
        return result

    @abstractmethod
    def link_poses(self) -> tuple[Array, Array]:
        """The engine's own positions (trials, links, 3) and orientations (trials, links, 4) of the links."""

    @abstractmethod
    def _reset(self, trials: Array) -> None:
        """Put these trials in `self.state`, with no memory of what came before."""

    def _fork(self, leader: int, trials: Array) -> None:
        """Copy all that the engine remembers of the leader, such as its solver's warm start."""
        raise NotImplementedError

    @abstractmethod
    def _set_base_velocity(self, trials: Array) -> None:
        """Give these trials the base velocity in `self.state`, and keep the joints' speeds."""

    @abstractmethod
    def _step(self, command: JointCommand, trials: Array, result: Steps) -> None:
        """Step these trials, and fill in their rows of `result`."""

    def close(self) -> None:  # noqa: B027
        """Release whatever the engine holds outside Python."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
