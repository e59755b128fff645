"""Turn a batch's control steps into one trace for each trial."""

from functools import cached_property, lru_cache

import numpy as np

from harness import frames
from harness.controller import Decision
from harness.engines import Physics, Steps
from harness.frames import Array
from harness.robot import Robot, State
from harness.robot.feet import shared_soles
from harness.robot.kinematics import Kinematics
from harness.rollout.subject import Subject
from harness.rollout.tracking import tracking_channels
from harness.scenario import Trial
from harness.trace import Ending, Trace, TraceInfo
from harness.trace.trace import JointInfo

AT_LIMIT = 0.999
CHUNK = 2048
"""Rows whose kinematics are worked out together, which is as many as stay in the processor's cache."""


class Recorder:
    """Each simulated row is stored once, one after another, however many trials share it."""

    def __init__(
        self, robot: Robot, engine: str, physics: Physics, rows: int, trials: int = 1, base_only: bool = False
    ) -> None:
        self._robot, self._engine, self._physics, self._base_only = robot, engine, physics, base_only
        self._feet, self._shared_soles = list(robot.feet), shared_soles(robot)
        self._buffers: dict[str, Array] = {}
        self._stored, self._where = 0, np.zeros((trials, rows), int)

    def record(
        self, row: int, state: State, command: Array, decision: Decision, steps: Steps, place: Array | int = 0
    ) -> None:
        """Keep the state before a control step and what was done in it. `place` gives each trial's row of these."""
        values = {"qpos": state.qpos, "qvel": state.qvel, "command": command}
        if not self._base_only:
            values |= {"action": decision.action, "target": decision.target, **self._forces(state, steps)}
        stored = slice(self._stored, self._stored + len(command))
        for name, value in values.items():
            if row == 0:
                dtype = bool if value.dtype == bool else np.float32
                self._buffers[name] = np.empty((self._where.size, *value.shape[1:]), dtype)
            self._buffers[name][stored] = value
        self._where[:, row], self._stored = stored.start + place, stored.stop

    def _forces(self, state: State, steps: Steps) -> dict[str, Array]:
        """The means and peaks within a control step."""
        torque, speed, force = steps.torque, steps.state.joint_vel, steps.contact_force
        force = force.copy() if self._shared_soles else force
        for shin, foot in self._shared_soles.items():  # which of the two an engine picks for a step is chance
            force[:, :, foot] += force[:, :, shin]
            force[:, :, shin] = 0
        squared_force = force[..., 0] ** 2 + force[..., 1] ** 2 + force[..., 2] ** 2
        limit = self._physics.torque_limit
        if self._physics.torque_speed:
            least, most = self._physics.torque_range(np.hstack([state.joint_vel[:, None], speed[:, :-1]]))
            limit = np.where(torque < 0, -least, most)
        return {
            **motor_channels(torque, speed, limit),
            "contact_force_peak": np.sqrt(squared_force.max(axis=1)),
            "foot_force_w": force.take(self._feet, axis=2).sum(axis=1) / force.shape[1],
            "foot_contact": squared_force.take(self._feet, axis=2) > 0,
        }

    def recorded(self, trials: Array, rows: slice) -> tuple[Array, Array]:
        """Some trials' poses and peak contact forces."""
        where = self._where[trials, rows]
        return self._buffers["qpos"][where], self._buffers["contact_force_peak"][where]

    @cached_property
    def _soles(self) -> Array:
        """(2, stored rows, feet, 3): the position and the velocity of each foot's lowest point."""
        soles = np.empty((2, self._stored, len(self._feet), 3))
        for start in range(0, self._stored, CHUNK):
            chunk = slice(start, min(start + CHUNK, self._stored))
            state = State(*(self._buffers[name][chunk].astype(float, "F") for name in ("qpos", "qvel")))
            kinematics = Kinematics(self._robot, state)
            for index, foot in enumerate(self._feet):
                soles[:, chunk, index] = kinematics.lowest_point(foot)
        return soles

    def trace(self, index: int, subject: Subject, trial: Trial, rows: int, ending: Ending) -> Trace:
        """Once everything is recorded."""
        where = self._where[index, :rows]
        channels = {name: buffer.take(where, axis=0) for name, buffer in self._buffers.items()}
        state = State(channels.pop("qpos").astype(float), channels.pop("qvel").astype(float))
        derived = {
            "base_pos_w": state.base_pos_w,
            "base_quat_w": state.base_quat_w,
            "base_lin_vel_b": frames.rotate_inverse(state.base_quat_w, state.base_lin_vel_w),
            "base_ang_vel_b": state.base_ang_vel_b,
            "base_height": state.base_pos_w[:, 2] - trial.terrain.height(state.base_pos_w),
            "joint_pos": state.joint_pos,
            "joint_vel": state.joint_vel,
        }
        if not self._base_only:
            position, velocity = self._soles.take(where, axis=1)
            height = position[..., 2] - trial.terrain.height(position)
            derived |= {"foot_pos_w": position, "foot_vel_w": velocity, "foot_height": height}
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
