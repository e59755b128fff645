"""A recording, bound to the robot that it is set against."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from harness import frames
from harness.contract.binding import joint_indices
from harness.engines import Physics
from harness.errors import NotApplicable, SetupError, unknown
from harness.frames import Array
from harness.robot import Robot, State
from harness.robot.kinematics import Kinematics, at_rest
from harness.rollout import Subject
from harness.rollout.loop import physics_of
from harness.trace import Trace

STANCE_BAND = 0.005
"""Without a record of contacts, a foot this close to the lowest, in m, is taken to be on the ground."""
BASE_SPAN = 0.01
"""Seconds either way over which a tracked base's velocity is taken."""


@dataclass(frozen=True, eq=False)
class Experiment:
    """Arrays that it returns are in the robot's order of joints. A subject supplies what the recording lacks."""

    name: str
    trace: Trace
    robot: Robot
    subject: Subject | None = None

    def __post_init__(self) -> None:
        joint_indices(self.robot, self.joint_names)
        for foot in set(self.trace.info.feet) - set(self.robot.foot_names):
            raise SetupError(unknown("foot", foot, self.robot.foot_names))

    @property
    def joint_names(self) -> list[str]:
        return [joint.name for joint in self.trace.info.joints]

    @cached_property
    def joints(self) -> Array:
        """The robot's index of each recorded joint."""
        return joint_indices(self.robot, self.joint_names)

    @property
    def feet(self) -> list[int]:
        """The place among the robot's feet of each recorded foot."""
        return [self.robot.foot_names.index(name) for name in self.trace.info.feet]

    @property
    def fixed_base(self) -> bool:
        return bool(self.trace.info.log and self.trace.info.log.fixed_base)

    @cached_property
    def limbs(self) -> Array:
        """For each joint, the link by which its limb hangs from the base. On a fixed base, limbs are independent."""

        def root(link: int) -> int:
            return link if (parent := self.robot.links[link].parent) <= 0 else root(parent)

        is_separate = self.fixed_base and not self.robot.features
        return np.array([root(joint.link) * is_separate for joint in self.robot.joints])

    @cached_property
    def physics(self) -> Physics:
        own = Physics(self.robot.timestep, self.robot.joint_values("torque_limit"))
        return replace(physics_of(self.subject) if self.subject else own, fixed_base=self.fixed_base)

    @property
    def notes(self) -> list[str]:
        """What is assumed in place of what the recording lacks."""
        notes = []
        if others := [name for name in self.robot.joint_names if name not in self.joint_names]:
            how = "held as the contract says" if self.subject else "left limp"
            notes.append(f"Not recorded, and so {how}: {', '.join(others)}.")
        if self.subject and any(np.isnan(self._recorded_gain(name, np.array([0]))).any() for name in ("kp", "kd")):
            notes.append("The recording has no gains, so they are the contract's.")
        lacking = {"joint_vel": "Joint speeds are differences of positions."}
        if self.fixed_base:
            lacking["base_quat_w"] = "The fixed base is taken to be upright."
        elif "base_pos_w" not in self.trace.channels:
            lacking["base_lin_vel_b"] = "The base's velocity comes from the feet on the ground, which must not slip."
        return notes + [note for channel, note in lacking.items() if channel not in self.trace.channels]

    def require(self, purpose: str, *channels: str) -> None:
        if missing := [name for name in channels if name not in self.trace.channels]:
            raise NotApplicable(f"{purpose} needs {' and '.join(missing)}, which the recording {self.name} lacks")

    def check_replayable(self) -> None:
        self.require("a replay", "target", *(() if self.fixed_base else ("base_quat_w", "base_ang_vel_b")))
        coupled = np.isin(self.limbs, self.limbs[self.joints]) & self.robot.joint_values("actuated").astype(bool)
        coupled[self.joints] = False
        if self.subject is None and coupled.any():
            raise SetupError(
                f"{self.name} lacks {', '.join(np.array(self.robot.joint_names)[coupled])}, which move the recorded "
                "joints. Record them too, or pass --policy so that its contract says how they are held."
            )

    def gain(self, name: str, rows: Array) -> Array:
        """(rows, joints): `kp` or `kd`."""
        own = getattr(self.subject.wiring, name) if self.subject else np.zeros(len(self.robot.joints))
        recorded = self._recorded_gain(name, rows)
        if self.subject is None and np.isnan(recorded).any():
            raise SetupError(f"{self.name} has no {name}. Give it in the mapping, or pass --policy for the contract's.")
        return self._spread(np.where(np.isnan(recorded), own[self.joints], recorded), own)

    def at(self, channel: str, rows: Array) -> Array:
        """(..., joints): a channel of the joints at some rows. Positions default to the pose, and the rest to 0."""
        lower, upper = self.robot.joint_values("lower"), self.robot.joint_values("upper")
        pose = self.subject.wiring.default_pose if self.subject else np.clip(0, lower, upper)
        rest = pose if channel in ("joint_pos", "target") else 0 * pose
        if channel in self.trace.channels:
            return self._spread(self.trace.channels[channel][rows], rest)
        if channel == "joint_vel":
            return self._spread(self._rate_of("joint_pos", rows, 1), rest)
        return np.broadcast_to(rest, (*rows.shape, len(rest)))

    def state(self, rows: Array) -> State:
        """Over the origin: well above the ground on a fixed base, and otherwise with its lowest foot on it."""
        channels, state = self.trace.channels, at_rest(self.at("joint_pos", rows))
        state.joint_vel[:] = self.at("joint_vel", rows)
        if "base_quat_w" in channels:
            state.base_quat_w[:] = channels["base_quat_w"][rows]
        if self.fixed_base:
            state.base_pos_w[:, 2] = 1 + sum(np.linalg.norm(link.pos) for link in self.robot.links)
            return state
        if "base_ang_vel_b" in channels:
            state.base_ang_vel_b[:] = channels["base_ang_vel_b"][rows]
        kinematics = Kinematics(self.robot, state)
        positions, velocities = map(np.array, zip(*map(kinematics.lowest_point, self.robot.feet), strict=True))
        heights = positions[..., 2]
        stance = heights < heights.min(axis=0) + STANCE_BAND
        if "foot_contact" in channels:
            touching = np.zeros_like(stance)
            touching[self.feet] = channels["foot_contact"][rows, 0].T
            stance = np.where(touching.any(axis=0), touching, stance)
        state.base_pos_w[:, 2] = -heights.min(axis=0)
        if "base_lin_vel_b" in channels:
            state.base_lin_vel_w[:] = frames.rotate(state.base_quat_w, channels["base_lin_vel_b"][rows])
        elif "base_pos_w" in channels:
            state.base_lin_vel_w[:] = self._rate_of("base_pos_w", rows, round(BASE_SPAN / self.trace.info.dt) or 1)
        else:
            state.base_lin_vel_w[:] = -(velocities * stance[..., None]).sum(axis=0) / stance.sum(axis=0)[:, None]
        return state

    def stretches(self, *, steady_gains: bool) -> Array:
        """(stretches, 2): where each run of rows with no gap, and no change of gains, starts and stops."""
        channels = self.trace.channels
        gap = channels.get("gap", np.zeros(len(self.trace), dtype=bool))
        changes = gap[1:] != gap[:-1]
        for name in channels.keys() & ({"kp", "kd"} if steady_gains else set()):
            changes = changes | (channels[name][1:] != channels[name][:-1]).any(axis=1)
        edges = np.r_[0, np.flatnonzero(changes) + 1, len(gap)]
        return np.stack([edges[:-1], edges[1:]], axis=1).compress(~gap[edges[:-1]], axis=0)

    def _rate_of(self, channel: str, rows: Array, span: int) -> Array:
        values = self.trace.channels[channel]
        before, after = np.maximum(rows - span, 0), np.minimum(rows + span, len(values) - 1)
        return np.asarray((values[after] - values[before]) / (self.trace.info.dt * (after - before)[..., None]))

    def _recorded_gain(self, name: str, rows: Array) -> Array:
        if name in self.trace.channels:
            return np.asarray(self.trace.channels[name][rows])
        return np.tile(self.trace.joint_values(name), (len(rows), 1))

    def _spread(self, values: Array, rest: Array) -> Array:
        whole = np.tile(rest.astype(float), (*values.shape[:-1], 1))
        whole[..., self.joints] = values
        return whole
