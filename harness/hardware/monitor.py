"""The trips: everything in a robot's readings that must stop it."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from harness.frames import Array
from harness.hardware.link import Link
from harness.hardware.rigfile import Rig
from harness.hardware.signals import Fault, Reading

DISCOVERY_SECONDS = 5.0
LISTEN_PERIOD, LEAST_HEARD = 0.01, 20


@dataclass(frozen=True, eq=False)
class Brief:
    """All that the watchdog knows of the rig, the robot and the policy. Arrays are in the robot's order."""

    rig: Rig
    joints: tuple[str, ...]
    lower: Array
    upper: Array
    torque_limit: Array
    kp: Array
    kd: Array
    imu_up: Array
    """The vertical in the IMU's frame, when the robot stands."""
    control_dt: float

    @property
    def damping(self) -> Array:
        """A light joint that is stable under the policy's kd may not be under a larger one."""
        return np.where(self.kd > 0, np.minimum(self.kd, self.rig.damping), self.rig.damping)


class Monitor:
    """Reads a link. Its checks raise `Fault`."""

    def __init__(self, link: Link, brief: Brief) -> None:
        self._link, self._clock, self._brief, self._limits = link, link.clock, brief, brief.rig.limits
        self._changed: dict[str, tuple[Hashable, float]] = {}
        self._remote_heard: float | None = None
        self.latest: Reading
        self.age = 0.0
        """How old the latest new measurement was when it was read, going by its stamp."""
        self.rate = 0.0
        """The usual number of new readings a second, while it listened."""

    def listen(self) -> None:
        """Wait for the robot, and then hear it out for the rig's `listen_seconds`."""
        clock, started = self._clock, self._clock.now()
        while not (readings := self._link.read()):
            if clock.now() - started > DISCOVERY_SECONDS:
                raise Fault("no state", f"nothing came in {DISCOVERY_SECONDS:g} s; check the link and the robot")
            clock.wait(clock.now() + LISTEN_PERIOD)
        self.latest, stamps, started = readings[-1], dict[float, float](), clock.now()
        while clock.now() - started < self._brief.rig.listen_seconds or len(stamps) < LEAST_HEARD:
            clock.wait(clock.now() + LISTEN_PERIOD)
            stamps |= {reading.tick: reading.stamp for reading in self.read()}
        self.rate = 1 / max(float(np.median(np.diff(list(stamps.values())))), 1e-6)

    def read(self) -> list[Reading]:
        """The new readings, if the link is sound. Staleness goes by arrival and tick, never by DDS's liveliness."""
        readings = self._link.read()
        for reading in readings:
            if reading.sender != self.latest.sender:
                raise Fault("two robots", "state comes from a second sender")
            measured = [reading.joint_pos, reading.joint_vel, reading.imu_quat, reading.gyro]
            if not np.isfinite(np.concatenate(measured)).all() or abs(reading.imu_quat @ reading.imu_quat - 1) > 0.1:
                raise Fault("corrupt state", "a value is not finite, or the IMU's quaternion is not of unit length")
            if reading.tick != self.latest.tick:
                self.age = self._clock.wall() - reading.stamp
            self.latest = reading
        limits, latest = self._limits, self.latest
        self._expect_change("stale state", "no new state", latest.tick, limits.state_timeout)
        if latest.odometry:
            self._expect_change("stale odometry", "no new position", latest.odometry.tick, limits.sensor_timeout)
        return readings

    def check_health(self, readings: list[Reading]) -> None:
        """What stops even a robot that hangs limp. The stop button counts however briefly it was pressed."""
        latest, limits, rig, now = self.latest, self._limits, self._brief.rig, self._clock.now()
        if self._link.has_rival():
            raise Fault("second commander", "another program is sending commands")
        if any(reading.remote and reading.remote.stop for reading in (*readings, latest)):
            raise Fault("stop button", "the operator pressed it")
        if latest.remote:
            self._remote_heard = now
        elif self._remote_heard is not None and now - self._remote_heard > limits.remote_timeout:
            raise Fault("lost remote", f"silent for {limits.remote_timeout:g} s")
        if latest.motor_errors is not None and latest.motor_errors.any():
            joint = latest.motor_errors.argmax()
            raise Fault("motor error", f"{self._brief.joints[joint]} reports {latest.motor_errors[joint]:#x}")
        self._hold("heat", latest.temperature, limits.temperature, "°C")
        self._hold("heat", latest.winding_temperature, limits.winding_temperature, "°C in its winding")
        if "battery" not in rig.unmonitored and latest.battery is not None and not latest.battery >= limits.battery:
            raise Fault("battery", f"at {latest.battery:.0f}%, under {limits.battery:g}%")
        if rig.trusts_stamps and abs(self.age) > limits.state_timeout:
            raise Fault("state age", f"{1000 * self.age:.0f} ms, past {1000 * limits.state_timeout:g} ms")

    def check_posture(self) -> None:
        """What stops a robot that is being driven."""
        latest, limits = self.latest, self._limits
        w, x, y, z = latest.imu_quat.tolist()
        up = np.array([2 * (x * z - w * y), 2 * (y * z + w * x), w * w - x * x - y * y + z * z])
        if (tilt := np.arccos(min(1, max(-1, up @ self._brief.imu_up)))) > limits.tilt:
            raise Fault("tilt", f"{tilt:.2f} rad, past {limits.tilt:g}")
        if (rate := np.abs(latest.gyro).max()) > limits.body_rate:
            raise Fault("speed", f"the body turns at {rate:.1f} rad/s, past {limits.body_rate:g}")
        self._hold("speed", np.abs(latest.joint_vel), limits.joint_speed, "rad/s")

    def check_sensors(self, policy_is_running: bool) -> None:
        """Under a policy no sensor repeats itself exactly. On the hoist, one may."""
        latest, timeout = self.latest, self._limits.sensor_timeout if policy_is_running else None
        self._expect_change("frozen sensor", "the IMU has not changed", latest.gyro.tobytes(), timeout)
        joints = latest.joint_pos.tobytes(), latest.joint_vel.tobytes()
        self._expect_change("frozen sensor", "no joint has changed", joints, timeout)

    def _expect_change(self, cause: str, lack: str, value: Hashable, timeout: float | None) -> None:
        now = self._clock.now()
        before, since = self._changed.get(lack, (None, now))
        if value != before or timeout is None:
            self._changed[lack] = value, now
        elif now - since > timeout:
            raise Fault(cause, f"{lack} for {1000 * (now - since):.0f} ms")

    def _hold(self, cause: str, by_joint: Array | None, limit: float, unit: str) -> None:
        if by_joint is not None and not by_joint.max() <= limit:
            joint = by_joint.argmax()
            raise Fault(cause, f"{self._brief.joints[joint]} is at {by_joint[joint]:.4g} {unit}, past {limit:g}")
