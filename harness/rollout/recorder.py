"""Turn a batch's control steps into one trace for each trial."""

from functools import lru_cache

import numpy as np

from harness import frames
from harness.controller import Decision
from harness.engines import Physics, Steps
from harness.frames import Array
from harness.robot import Robot, State
from harness.robot.kinematics import Kinematics
from harness.rollout.subject import Subject
from harness.rollout.tracking import tracking_channels
from harness.scenario import Trial
from harness.trace import Ending, Trace, TraceInfo
from harness.trace.trace import JointInfo

AT_LIMIT = 0.999


class Recorder:
    def __init__(self, robot: Robot, engine: str, physics: Physics, rows: int) -> None:
        self._engine, self._physics, self._rows = engine, physics, rows
        self._feet = list(robot.feet)
        self._buffers: dict[str, Array] = {}

    def record(self, row: int, state: State, command: Array, decision: Decision, steps: Steps) -> None:
        """Keep the state before a control step, what was decided, and the means and peaks within it."""
        torque, speed, force = steps.torque, steps.state.joint_vel, steps.contact_force
        squared_force = force[..., 0] ** 2 + force[..., 1] ** 2 + force[..., 2] ** 2
        limit = self._physics.torque_limit
        if self._physics.torque_speed:
            least, most = self._physics.torque_range(np.hstack([state.joint_vel[:, None], speed[:, :-1]]))
            limit = np.where(torque < 0, -least, most)
        values = {
            "qpos": state.qpos,
            "qvel": state.qvel,
            "command": command,
            "action": decision.action,
            "target": decision.target,
            **motor_channels(torque, speed, limit),
            "contact_force_peak": np.sqrt(squared_force.max(axis=1)),
            "foot_force_w": force.take(self._feet, axis=2).sum(axis=1) / force.shape[1],
            "foot_contact": squared_force.take(self._feet, axis=2) > 0,
        }
        for name, value in values.items():
            if row == 0:
                dtype = bool if value.dtype == bool else np.float32
                self._buffers[name] = np.empty((len(value), self._rows, *value.shape[1:]), dtype)
            self._buffers[name][:, row] = value

    def recorded(self, trials: Array, rows: slice) -> tuple[Array, Array]:
        """Some trials' poses and peak contact forces."""
        return self._buffers["qpos"][trials, rows], self._buffers["contact_force_peak"][trials, rows]

    def trace(self, index: int, subject: Subject, trial: Trial, rows: int, ending: Ending) -> Trace:
        robot = subject.robot
        channels = {name: buffer[index, :rows].copy() for name, buffer in self._buffers.items()}
        state = State(channels.pop("qpos").astype(float), channels.pop("qvel").astype(float))
        kinematics = Kinematics(robot, state)
        soles = [kinematics.lowest_point(foot) for foot in robot.feet]
        foot_pos, foot_vel = (np.stack(part, axis=1) for part in zip(*soles, strict=True))
        derived = {
            "base_pos_w": state.base_pos_w,
            "base_quat_w": state.base_quat_w,
            "base_lin_vel_b": frames.rotate_inverse(state.base_quat_w, state.base_lin_vel_w),
            "base_ang_vel_b": state.base_ang_vel_b,
            "base_height": state.base_pos_w[:, 2] - trial.terrain.height(state.base_pos_w),
            "joint_pos": state.joint_pos,
            "joint_vel": state.joint_vel,
            "foot_pos_w": foot_pos,
            "foot_vel_w": foot_vel,
            "foot_height": foot_pos[..., 2] - trial.terrain.height(foot_pos),
        }
        if subject.clip:
            derived |= tracking_channels(subject, subject.clip, state)
        info = trace_info(subject, self._engine, trial, ending)
        return Trace(info, channels | {name: value.astype(np.float32) for name, value in derived.items()})


def motor_channels(torque: Array, speed: Array, limit: Array) -> dict[str, Array]:
    """The means and peaks of one control step, from its (trials, samples, joints) torques and speeds."""
    effort, count = np.abs(torque), torque.shape[1]
    return {
        "torque": torque.sum(axis=1) / count,
        "torque_rms": np.sqrt((torque * torque).sum(axis=1) / count),
        "torque_peak": effort.max(axis=1),
        "saturation": (effort >= AT_LIMIT * limit).sum(axis=1) / count,
        "joint_speed_peak": np.abs(speed).max(axis=1),
        "power_peak": np.maximum(torque * speed, 0).sum(axis=2).max(axis=1),
    }


def trace_info(subject: Subject, engine: str, trial: Trial, ending: Ending) -> TraceInfo:
    robot = subject.robot
    return TraceInfo(
        trial=trial,
        engine=engine,
        ending=ending,
        dt=subject.contract.control_dt,
        mass=robot.mass,
        standing_height=subject.standing_height,
        joints=_joint_infos(subject),
        links=tuple(link.name for link in robot.links),
        feet=tuple(robot.foot_names),
        gait=subject.contract.gait,
        sensors=subject.contract.sensors if subject.perceives else None,
    )


@lru_cache(maxsize=1)
def _joint_infos(subject: Subject) -> tuple[JointInfo, ...]:
    wiring = subject.wiring
    return tuple(
        JointInfo(
            name=joint.name,
            driven=index in wiring.driven,
            default=wiring.default_pose[index],
            kp=wiring.kp[index],
            kd=wiring.kd[index],
            lower=joint.lower,
            upper=joint.upper,
            torque_limit=wiring.torque_limit[index],
            rated_torque=None if np.isnan(wiring.rated_torque[index]) else wiring.rated_torque[index],
            speed_limit=joint.speed_limit,
        )
        for index, joint in enumerate(subject.robot.joints)
    )
