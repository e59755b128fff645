"""The paper's reward terms, as scores of a trace. They describe a policy and never gate it."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import accumulate

import numpy as np

from harness.frames import GRAVITY, Array, rotate
from harness.metrics.rewards import standing, walking
from harness.metrics.rewards.signals import TOUCHING, Signals, smoothed, swing_progress
from harness.robot import Joint, Robot
from harness.robot.kinematics import Kinematics
from harness.trace import Trace

Term = Callable[[Signals], Array]

WALKING: tuple[Term, ...] = (
    walking.joint_position,
    walking.foot_distance,
    walking.knee_distance,
    walking.foot_slip,
    walking.air_time,
    walking.contact_pattern,
    walking.base_height,
    walking.base_acceleration,
    walking.velocity_match,
    walking.speed_band,
    walking.action_smoothness,
)
STANDING: tuple[Term, ...] = (
    standing.orientation,
    standing.default_pose,
    standing.feet_down,
    standing.collision,
    standing.stability,
    standing.action_change,
)
DEFINITIONS = {term.__name__: str(term.__doc__) for term in (*WALKING, *STANDING)}


def walking_scores(trace: Trace, robot: Robot | None = None) -> dict[str, float]:
    """The mean of each walking term that applies. A trace does not place the knees, so their term needs the robot."""
    applies: dict[Term, bool] = {
        walking.foot_distance: len(trace.info.feet) == 2,
        walking.knee_distance: bool(_knees(robot)),
        walking.contact_pattern: _has_stance_mask(trace),
    }
    return _means((term for term in WALKING if applies.get(term, True)), trace, robot)


def standing_scores(trace: Trace) -> dict[str, float]:
    """The mean of each standing term."""
    return _means(STANDING, trace)


def trace_signals(trace: Trace, robot: Robot | None = None) -> Signals:
    """A row of signals for each row of the trace. Whatever came before the first row is taken to equal it."""
    info, rows = trace.info, np.arange(len(trace))
    earlier = np.maximum(rows[:, None] - np.arange(3), 0)
    velocity = np.column_stack([trace.base_lin_vel_b[:, :2], trace.base_ang_vel_b[:, 2]])
    load = trace.foot_force_w[..., 2] / (info.mass * GRAVITY)
    last_down = np.maximum.accumulate(rows[:, None] * (load > TOUCHING))
    lower, upper = trace.joint_values("lower"), trace.joint_values("upper")
    base_velocity = rotate(trace.base_quat_w, trace.base_lin_vel_b)
    return Signals(
        command=trace.command,
        target_height=info.standing_height,
        base_height=trace.base_height,
        base_quat_w=trace.base_quat_w,
        base_lin_vel_b=trace.base_lin_vel_b,
        base_ang_vel_b=trace.base_ang_vel_b,
        base_acceleration_w=(base_velocity - base_velocity[earlier[:, 1]]) / info.dt,
        smooth_velocity=np.array(list(accumulate(velocity, partial(smoothed, dt=info.dt)))),
        joint_offset=trace.joint_pos - trace.joint_values("default"),
        joint_margin=np.minimum(trace.joint_pos - lower, upper - trace.joint_pos),
        joint_vel=trace.joint_vel,
        effort=trace.torque / trace.joint_values("torque_limit"),
        actions=trace.action[earlier],
        foot_pos_w=trace.foot_pos_w,
        foot_vel_w=trace.foot_vel_w,
        foot_height=trace.foot_height,
        foot_load=load,
        collided=np.asarray(trace.contact_force_peak[:, ~np.isin(info.links, info.feet)].any(axis=1)),
        swing=swing_progress(info.gait if _has_stance_mask(trace) else None, info.feet, trace.time),
        time_in_air=(rows[:, None] - last_down)[earlier[:, 1]] * info.dt,
        knee_gap=_knee_gap(trace, robot),
    )


def _means(terms: Iterable[Term], trace: Trace, robot: Robot | None = None) -> dict[str, float]:
    """NaN for an empty window."""
    signals = trace_signals(trace, robot) if len(trace) else None
    return {term.__name__: float(term(signals).mean()) if signals else np.nan for term in terms}


def _has_stance_mask(trace: Trace) -> bool:
    return trace.info.gait is not None and set(trace.info.feet) <= trace.info.gait.stance.keys()


def _knees(robot: Robot | None) -> list[Joint]:
    """A biped's two knees, or nothing."""
    knees = [joint for joint in robot.joints if "knee" in joint.name.lower()] if robot else []
    return knees if len(knees) == 2 else []


def _knee_gap(trace: Trace, robot: Robot | None) -> Array | float:
    if robot is None or not (knees := _knees(robot)):
        return np.nan
    kinematics = Kinematics(robot, trace.poses)
    left, right = (kinematics.link(knee.link).offset(knee.anchor).pos for knee in knees)
    return np.asarray(np.linalg.norm((left - right)[:, :2], axis=1))
