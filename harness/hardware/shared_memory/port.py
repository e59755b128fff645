"""Play a robot's driver on this computer."""

import fcntl
from collections.abc import Sequence
from contextlib import ExitStack

import numpy as np

from harness.hardware.clock import Clock
from harness.hardware.link import Port
from harness.hardware.rigfile import Rig
from harness.hardware.shared_memory.messages import COMMAND, STATE, Has
from harness.hardware.shared_memory.segment import Segment, path_of
from harness.hardware.shared_memory.senses import layouts
from harness.hardware.signals import Fault, MotorCommand, Reading


class SharedMemoryPort(Port):
    def __init__(self, rig: Rig, joints: Sequence[str], clock: Clock) -> None:
        super().__init__(rig, joints, clock)
        assert rig.shared_memory
        self._path, self._state = path_of(rig.shared_memory), np.zeros((), STATE)
        self._owned, self._is_writing = ExitStack(), False
        if self._path.exists() and Segment(self._path).is_served and self._lock():
            self._path.unlink()  # a simulator that was killed left it behind

    def _lock(self) -> bool:
        """A simulator holds a lock on its file for as long as it lives."""
        try:
            fcntl.flock(self._owned.enter_context(self._path.open("rb")), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def open_writer(self) -> None:
        segment = Segment.create(self._path, self.joints, {"state": STATE, "command": COMMAND} | layouts(self.sensors))
        self._is_writing = self._lock()
        self._owned.callback(self._path.unlink, missing_ok=True)
        self._states, self._commands = segment.channel("state", STATE), segment.channel("command", COMMAND)

    def publish(self, reading: Reading) -> None:
        state, count, odometry, remote = self._state, len(self.joints), reading.odometry, reading.remote
        state["stamp"] = state["odometry_stamp"] = reading.stamp
        state["has"] = Has.TORQUE | Has.TEMPERATURE | Has.BATTERY | Has.ODOMETRY * bool(odometry)
        state["imu_quat"], state["gyro"], state["acceleration"] = reading.imu_quat, reading.gyro, reading.acceleration
        state["position"][:count], state["velocity"][:count] = reading.joint_pos, reading.joint_vel
        state["torque"][:count], state["temperature"][:count] = reading.torque, reading.temperature
        state["battery"] = reading.battery
        if odometry:
            state["base_pos"], state["base_quat"] = odometry.pos, odometry.quat
            state["base_lin_vel"] = odometry.lin_vel_b
        if remote:
            state["has"] |= Has.REMOTE.value
            state["velocity_command"], state["stop"] = remote.velocity, remote.stop
        self._states.write(state)

    def take(self) -> MotorCommand | None:
        try:
            for _, message in self._commands.read(most=1):
                return MotorCommand(message["values"][:, : len(self.joints)].astype(float))
        except Fault:
            self.rejected += 1
        return None

    def has_rival(self) -> bool:
        return self._states.has_news() if self._is_writing else self._path.exists()

    def close(self) -> None:
        self._owned.close()
