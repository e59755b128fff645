"""Drive a robot whose driver runs on this computer."""

from collections.abc import Sequence

import numpy as np

from harness.errors import SetupError
from harness.frames import Array
from harness.hardware.clock import Clock
from harness.hardware.link import Link
from harness.hardware.rigfile import Rig
from harness.hardware.shared_memory.messages import COMMAND, STATE, Has
from harness.hardware.shared_memory.segment import Segment, path_of
from harness.hardware.signals import MotorCommand, Odometry, Reading, Remote


class SharedMemoryLink(Link):
    def __init__(self, rig: Rig, joints: Sequence[str], clock: Clock) -> None:
        super().__init__(rig, joints, clock)
        assert rig.shared_memory
        path = path_of(rig.shared_memory)
        try:
            self._segment = Segment(path)
        except FileNotFoundError:
            raise SetupError(f"{path}: the shared memory does not exist. Start the robot's driver first.") from None
        if sorted(theirs := self._segment.joints) != sorted(joints):
            differing = ", ".join(sorted(set(theirs) ^ set(joints)))
            raise SetupError(f"{path}: the driver and the robot's file do not have the same joints: {differing}.")
        self._index = np.array([theirs.index(name) for name in joints])
        self._states, self._commands = self._segment.channel("state", STATE), self._segment.channel("command", COMMAND)
        self._has_heard_rival = False

    def read(self) -> list[Reading]:
        return [self._reading(*message) for message in self._states.read()]

    def _reading(self, sender: int, state: Array) -> Reading:
        def vector(name: str) -> Array:
            return state[name].astype(float)

        def by_joint(name: str) -> Array:
            return state[name].take(self._index).astype(float)

        has, stamp, odometry = int(state["has"]), float(state["stamp"]), None
        if has & Has.ODOMETRY:
            odometry = Odometry(float(state["odometry_stamp"]), *map(vector, ("base_pos", "base_quat", "base_lin_vel")))
        remote = Remote(tuple(state["velocity_command"].tolist()), stop=bool(state["stop"]))
        return Reading(
            tick=stamp,
            stamp=stamp,
            joint_pos=by_joint("position"),
            joint_vel=by_joint("velocity"),
            imu_quat=vector("imu_quat"),
            gyro=vector("gyro"),
            acceleration=vector("acceleration"),
            torque=by_joint("torque") if has & Has.TORQUE else None,
            odometry=odometry,
            temperature=by_joint("temperature") if has & Has.TEMPERATURE else None,
            motor_errors=state["error"].take(self._index),
            battery=float(state["battery"]) if has & Has.BATTERY else None,
            remote=remote if has & Has.REMOTE or remote.stop else None,
            sender=sender,
        )

    def open_writer(self) -> None:
        self._command = np.zeros((), COMMAND)

    def write(self, command: MotorCommand) -> None:
        self._command["stamp"], self._command["values"][:, self._index] = self.clock.wall(), command.values
        self._has_heard_rival |= self._commands.has_news()
        self._commands.write(self._command)

    def has_rival(self) -> bool:
        heard, self._has_heard_rival = self._has_heard_rival, False
        return self._commands.has_news() or heard

    def is_served(self) -> bool:
        return self._segment.is_served

    def close(self) -> None:
        """The mapping goes with the last array that views it."""
