"""A trace: channels sampled at the control rate, and what is needed to read them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np
from pydantic import ConfigDict

from harness.contract.schema import Gait
from harness.contract.sensors import Sensors
from harness.errors import HarnessError
from harness.files import Schema
from harness.frames import Array, rotate
from harness.robot import State
from harness.scenario import Trial
from harness.trace.readings import Held

FORMAT = 1


class NotMeasured(HarnessError):  # noqa: N818
    """A channel that this trace's source could not measure."""


class Ending(StrEnum):
    TIME = "ran its time"
    ARRIVED = "arrived"
    FELL = "fell"
    INVALID_ACTION = "the network gave NaN or infinity"
    DIVERGED = "the simulation diverged"
    STOPPED = "was stopped by the rig"
    COLLIDED = "collided"
    OFF_PILLARS = "fell between the pillars"
    STALLED = "did not move"
    FEET_TOO_CLOSE = "crossed its feet"

    @property
    def is_early(self) -> bool:
        """Whether it cuts a trial short. That counts against the policy in every metric."""
        return self not in (Ending.TIME, Ending.ARRIVED)


class JointInfo(Schema):
    """Limits are infinite where unknown. `rated_torque` is None where the contract states none.

    In a recording, a default or a gain that is unknown or changes is NaN.
    """

    model_config = ConfigDict(allow_inf_nan=True, ser_json_inf_nan="strings")

    name: str
    driven: bool
    default: float
    kp: float
    kd: float = np.nan
    lower: float
    upper: float
    torque_limit: float
    rated_torque: float | None
    speed_limit: float


class LogInfo(Schema):
    """Where a recording came from."""

    file: str
    fixed_base: bool
    notes: tuple[str, ...] = ()
    """What importing changed or left out."""
    warnings: tuple[str, ...] = ()
    """Signs that the log or its mapping is wrong."""


class TraceInfo(Schema):
    model_config = ConfigDict(allow_inf_nan=True, ser_json_inf_nan="strings")

    format: int = FORMAT
    trial: Trial | None
    """None for a recording, whose mass and standing height are NaN."""
    engine: str
    ending: Ending
    dt: float
    """Seconds between rows."""
    mass: float
    """The nominal robot's."""
    standing_height: float
    joints: tuple[JointInfo, ...]
    links: tuple[str, ...]
    feet: tuple[str, ...]
    gait: Gait | None = None
    log: LogInfo | None = None
    sensors: Sensors | None = None
    """What the trace's `readings` came from."""


class _Channel:
    def __set_name__(self, _owner: type, name: str) -> None:
        self._name = name

    def __get__(self, trace: Trace, _owner: type) -> Array:
        if trace is None:
            return self
        if self._name not in trace.channels:
            raise NotMeasured(f"{trace.info.engine} does not measure {self._name}")
        return trace.channels[self._name]


@dataclass(frozen=True, eq=False)
class Trace:
    """Row k holds the true state at time k * dt, what was decided then, and the forces until the next row.

    A channel that was not measured is absent, and reading it raises `NotMeasured`.
    """

    info: TraceInfo
    channels: Mapping[str, Array]
    first_row: int = 0
    """Where a window starts in its whole trace."""
    readings: Mapping[str, Held] = field(default_factory=dict)
    """What the contract's sensors gave the policy, by name."""

    base_pos_w = _Channel()
    base_quat_w = _Channel()
    base_lin_vel_b = _Channel()
    base_ang_vel_b = _Channel()
    base_height = _Channel()
    """Above the ground beneath it."""
    joint_pos = _Channel()
    joint_vel = _Channel()
    command = _Channel()
    """vx, vy and yaw rate, as given; before any clamp in the controller."""
    action = _Channel()
    """The network's raw output, in the contract's order."""
    target = _Channel()
    torque = _Channel()
    """The mean over the control step."""
    torque_rms = _Channel()
    torque_peak = _Channel()
    """The largest magnitude at any physics step, as for the other peaks."""
    saturation = _Channel()
    """The share of physics steps at the torque limit."""
    joint_speed_peak = _Channel()
    power_peak = _Channel()
    """(rows,): the mechanical power of all motors that are driving."""
    contact_force_peak = _Channel()
    """(rows, links): from the terrain."""
    foot_force_w = _Channel()
    """(rows, feet, 3): the mean over the control step."""
    foot_contact = _Channel()
    """(rows, physics steps, feet): whether the terrain pushes on the foot."""
    foot_pos_w = _Channel()
    """(rows, feet, 3): the lowest point of each foot."""
    foot_vel_w = _Channel()
    """(rows, feet, 3): the velocity of that point of the foot."""
    foot_height = _Channel()
    """(rows, feet): above the ground beneath it."""
    reference_joint_pos = _Channel()
    """(rows, joints): the clip's, for a policy that tracks one; the default pose at joints that it does not drive."""
    body_error = _Channel()
    """(rows, tracked bodies): the distance from the clip, once that is moved to the anchor's xy and yaw."""
    anchor_error = _Channel()
    """(rows,): the anchor's distance from the clip, which stays where the trial started."""

    # Only rigs have these. Each is (rows,), in seconds; docs/hardware.md defines them.
    state_age = _Channel()
    observation_time = _Channel()
    inference_time = _Channel()
    send_time = _Channel()
    loop_time = _Channel()
    goal_age = _Channel()
    grid_age = _Channel()
    height_map_age = _Channel()
    depth_age = _Channel()

    # Only recordings have these.
    kp = _Channel()
    kd = _Channel()
    """(rows, joints), where the gains change; otherwise they are in `info.joints`."""
    target_vel = _Channel()
    feedforward = _Channel()
    """The rest of the motors' command, where it is not zero throughout."""
    observation = _Channel()
    """The network's input, as the deploy program built it."""
    gap = _Channel()
    """(rows,): true where the log fell silent, so that the row is filled in and not measured."""

    def __len__(self) -> int:
        return len(self.joint_pos)

    @property
    def trial(self) -> Trial:
        if self.info.trial is None:
            raise NotMeasured("a recording has no trial")
        return self.info.trial

    @property
    def time(self) -> Array:
        return (self.first_row + np.arange(len(self))) * self.info.dt

    @property
    def end_time(self) -> float:
        return (self.first_row + len(self)) * self.info.dt

    @property
    def ended_early(self) -> bool:
        return self.info.ending.is_early

    @property
    def poses(self) -> State:
        """The robot's poses, with zero velocity, for kinematics and drawing."""
        qpos = np.concatenate([self.base_pos_w, self.base_quat_w, self.joint_pos], axis=1, dtype=float)
        return State(qpos, np.zeros((len(self), qpos.shape[1] - 1)))

    @property
    def states(self) -> State:
        """The robot's poses and velocities."""
        linear = rotate(self.base_quat_w, self.base_lin_vel_b)
        return State(self.poses.qpos, np.hstack([linear, self.base_ang_vel_b, self.joint_vel], dtype=float))

    def seen(self, sensor: str, row: int | None = None) -> Array:
        """A sensor's flattened reading in one row, or in every row."""
        if sensor not in self.readings:
            raise NotMeasured(f"the policy has no {sensor}")
        return self.readings[sensor].at(self.first_row + (np.arange(len(self)) if row is None else row))

    def joint_values(self, attribute: str) -> Array:
        """One number of every joint, such as `torque_limit`; NaN for None."""
        return np.array([getattr(joint, attribute) for joint in self.info.joints], dtype=float)

    def window(self, start: float, end: float = np.inf) -> Trace:
        """The rows from `start` up to `end`, in seconds since the trial began."""
        first, last = np.searchsorted(self.time, np.array([start, end]) - 1e-6 * self.info.dt)
        channels = {name: values[first:last] for name, values in self.channels.items()}
        return replace(self, channels=channels, first_row=self.first_row + int(first))
