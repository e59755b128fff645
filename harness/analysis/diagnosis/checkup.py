"""A few short trials that tell whether a set-up works, and which of several works best."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from harness import frames
from harness.metrics.base import steady
from harness.metrics.motion import twist
from harness.results import Envelope
from harness.scenario import Scenario, Stand, Task, Walk
from harness.trace import Trace

SECONDS = 4.0
FACING_AWAY = 2.5
"""In rad. A signal that is left in the world frame shows only far from a heading of zero."""
MOST_SPEED_ERROR = 0.4
"""As a share of the command."""
TURNING = (0.25, 2.2)
"""The share of a turn or sidestep that must be achieved. It is wide, since sound policies span 0.35 to 1.7."""
MOST_DRIFT = 0.3
"""In m/s or rad/s, on an axis whose command is zero."""
FALL = 10.0


def checkup(envelope: Envelope, **variations: float) -> dict[str, Scenario]:
    """The trials by name, the most telling first."""

    def trial(task: Task, heading: float = 0.0) -> Scenario:
        seconds = envelope.usual_seconds if envelope.subject.clip_seconds else SECONDS
        return Scenario(task, seconds=seconds, heading=heading, **variations)  # type: ignore[arg-type]

    if not envelope.walks:
        return {"as it starts": trial(envelope.usual_task), "facing away": trial(envelope.usual_task, FACING_AWAY)}
    speed = envelope.speed
    return {
        "turning": trial(Walk(speed, 0, envelope.easy("yaw_rate")[1])),
        "facing away": trial(Walk(speed), FACING_AWAY),
        "diagonally": trial(Walk(speed, envelope.easy("vy")[0])),
        "standing": trial(Stand()),
    }


@dataclass(frozen=True)
class Reading:
    """What one trial of the check-up showed."""

    complaint: str | None
    lasted: float
    """The share of its time."""
    error: float = math.nan
    """From the command, in m/s and rad/s, or from the clip, in m."""
    sway: float = math.nan
    """The RMS of the same error, within strides too."""
    wobble: float = math.nan
    tilt: float = math.nan
    shake: float = math.nan
    """The RMS of the joints' accelerations."""

    @property
    def summary(self) -> str:
        return (
            self.complaint
            or f"upright, with a tracking error of {self.error:.2f} and {self.wobble:.2f} rad/s of wobble"
        )

    @classmethod
    def of(cls, trace: Trace) -> "Reading":
        if trace.ended_early:
            return cls(f"{trace.info.ending} at {trace.end_time:.1f} s", trace.end_time / trace.trial.seconds)
        part = steady(trace)
        wanted, achieved = part.command[0], twist(part).mean(axis=0)
        errors = trace.body_error if "body_error" in trace.channels else twist(part) - wanted
        return cls(
            complaint=None if "body_error" in trace.channels else _complaint(wanted.tolist(), achieved.tolist()),
            lasted=1.0,
            error=float(np.linalg.norm(errors.mean(axis=0))),
            sway=_rms(errors),
            wobble=_rms(part.base_ang_vel_b[:, :2]),
            tilt=_rms(frames.tilt(part.base_quat_w)),
            shake=_rms(np.diff(part.joint_vel, axis=0)) / trace.info.dt,
        )


def badness(readings: Sequence[Reading]) -> float:
    """Lower is better. Training rewards tracking and calm, so the right wiring is about the best at both."""
    if fallen := [reading for reading in readings if reading.lasted < 1]:
        return FALL + sum(2 - reading.lasted for reading in fallen) / len(readings)
    error, sway, wobble, tilt, shake = np.mean([(r.error, r.sway, r.wobble, r.tilt, r.shake) for r in readings], axis=0)
    return math.log(error + 0.05) + 0.5 * math.log((sway + 0.02) * (wobble + 0.05) * (tilt + 0.03) * (shake + 1))


def _complaint(wanted: list[float], achieved: list[float]) -> str | None:
    axes = (("forwards", "m/s"), ("to the left", "m/s"), ("in yaw", "rad/s"))
    shares = ((1 - MOST_SPEED_ERROR, 1 + MOST_SPEED_ERROR), TURNING, TURNING)
    for (axis, unit), (least, most), command, speed in zip(axes, shares, wanted, achieved, strict=True):
        if not (least <= speed / command <= most if command else abs(speed) <= MOST_DRIFT):
            return f"{speed:.2f} {unit} {axis} for a command of {command:.2g}"
    return None


def _rms(values: frames.Array) -> float:
    return float(np.sqrt(np.mean(np.square(values, dtype=float))))
