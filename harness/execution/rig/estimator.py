"""From what a robot measures to the state that the controller and the metrics expect."""

import numpy as np

from harness import frames
from harness.frames import Array
from harness.hardware.signals import Reading
from harness.robot import Robot, State
from harness.robot.kinematics import Kinematics, Motion, at_rest, standing
from harness.rollout import Subject
from harness.rollout.loop import FALLEN_HEIGHT, FALLEN_TILT
from harness.trace import Trace


def imu_motion(robot: Robot, imu: str, state: State) -> Motion:
    return Kinematics(robot, state).frame(robot.frame(imu))


class Estimator:
    """The world is where the trial starts: the robot stands over the origin and faces along x, as in an engine.

    Without odometry the base stays at the start, with no linear velocity. Neither is then recorded.
    """

    def __init__(self, robot: Robot, imu: str, start: Reading) -> None:
        self._robot, self._imu = robot, imu
        quat = self._oriented(start).base_quat_w
        self._unturn = _unturn(quat)
        self._origin = standing(robot, start.joint_pos).base_pos_w
        self._first = start.odometry
        if self._first:
            self._unturn_odometry = self._unturn if self._first.quat is None else _unturn(self._first.quat)

    def state(self, reading: Reading) -> State:
        state, odometry = self._oriented(reading), reading.odometry
        state.base_quat_w[:] = frames.multiply(self._unturn, state.base_quat_w)
        state.base_pos_w[:] = self._origin
        if odometry and self._first:
            state.base_pos_w[:] += frames.rotate(self._unturn_odometry, odometry.pos - self._first.pos)
            if odometry.lin_vel_b is not None:
                state.base_lin_vel_w[:] = frames.rotate(state.base_quat_w, odometry.lin_vel_b)
        return state

    def _oriented(self, reading: Reading) -> State:
        """The IMU may be mounted askew, or beyond a waist joint, whose motion is then taken out."""
        state = at_rest(reading.joint_pos)
        state.joint_vel[:] = reading.joint_vel
        mount = imu_motion(self._robot, self._imu, state)
        quat = frames.multiply(reading.imu_quat / np.linalg.norm(reading.imu_quat), frames.conjugate(mount.quat))
        state.base_ang_vel_b[:] = frames.rotate(mount.quat, reading.gyro) - mount.ang_vel
        state.base_quat_w[:] = quat
        return state


def first_fallen_row(subject: Subject, trace: Trace) -> int | None:
    """By the IMU and the encoders alone: the base's height is taken above its lowest foot."""
    state = at_rest(trace.joint_pos)
    state.base_quat_w[:] = trace.base_quat_w
    kinematics = Kinematics(subject.robot, state)
    height = -np.min([kinematics.lowest_point(foot)[0][:, 2] for foot in subject.robot.feet], axis=0)
    rows = np.flatnonzero(has_fallen(subject, height, state.base_quat_w))
    return int(rows[0]) if len(rows) else None


def has_fallen(subject: Subject, height: Array, quat: Array) -> Array:
    fallen: Array = (height < FALLEN_HEIGHT * subject.standing_height) | (frames.tilt(quat) > FALLEN_TILT)
    return fallen


def _unturn(quat: Array) -> Array:
    return frames.conjugate(frames.facing(quat))
