"""What a trial of the check-up showed, and one number to rank set-ups by."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from harness import frames
from harness.metrics import arrived, completed, velocity_error
from harness.metrics.base import steady
from harness.metrics.motion import twist
from harness.scenario import Reach
from harness.trace import Trace

MOST_SPEED_ERROR = 0.4
"""As a share of the command."""
TURNING = (0.25, 2.2)
"""The share of a turn or sidestep that must be achieved. It is wide, since sound policies span 0.35 to 1.7."""
MOST_DRIFT = 0.3
"""In m/s or rad/s, on an axis whose command is zero."""
FALL = 10.0
FALL_UNDER_STRAIN = 0.5
COMPLAINT = 0.25
"""What each of these adds to badness."""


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
    def stayed_up(self) -> bool:
        return self.lasted == 1

    @property
    def measures(self) -> tuple[float, ...]:
        return self.error, self.sway, self.wobble, self.tilt, self.shake

    @property
    def summary(self) -> str:
        return (
            self.complaint
            or f"upright, with a tracking error of {self.error:.2f} and {self.wobble:.2f} rad/s of wobble"
        )

    @classmethod
    def of(cls, trace: Trace) -> Reading:
        if trace.ended_early:
            lasted = (trace.end_time - trace.info.dt) / trace.trial.seconds
            return cls(f"{trace.info.ending} at {trace.end_time:.1f} s", lasted)
        part = steady(trace)
        wanted, achieved = part.command[0], twist(part).mean(axis=0)
        if "body_error" in trace.channels:
            errors, complaint = trace.body_error, None if completed(trace) else "it lost its clip"
        elif isinstance(trace.trial.task, Reach):
            errors, complaint = np.array([[velocity_error(trace)]]), None if arrived(trace) else "it did not arrive"
        else:
            errors, complaint = twist(part) - wanted, _complaint(wanted.tolist(), achieved.tolist())
        return cls(
            complaint=complaint,
            lasted=1.0,
            error=float(np.linalg.norm(errors.mean(axis=0))),
            sway=_rms(errors),
            wobble=_rms(part.base_ang_vel_b[:, :2]),
            tilt=_rms(frames.tilt(part.base_quat_w)),
            shake=_rms(np.diff(part.joint_vel, axis=0)) / trace.info.dt,
        )

    @classmethod
    def pooled(cls, readings: Sequence[Reading]) -> Reading:
        """Trials of one scenario fail if over a fifth do, as in the quick tier. Fewer failures add to the error."""
        failed = [reading for reading in readings if reading.complaint]
        share = len(failed) / len(readings)
        if len(readings) == 1:
            return readings[0]
        if 5 * len(failed) > len(readings):
            return cls(f"{len(failed)} of {len(readings)} trials failed, one with: {failed[0].complaint}", 1 - share)
        error, *others = np.mean([each.measures for each in readings if not each.complaint], axis=0).tolist()
        return cls(None, 1.0, error + share, *others)


def badness(readings: Sequence[Reading], strains: Sequence[Reading] = ()) -> float:
    """Lower is better. Training rewards tracking and calm, so the right wiring is about the best at both."""
    if fallen := [reading for reading in readings if not reading.stayed_up]:
        return FALL + sum(2 - reading.lasted for reading in fallen) / len(readings)
    upright = [reading.measures for reading in (*readings, *strains) if reading.stayed_up]
    error, sway, wobble, tilt, shake = np.mean(upright, axis=0)
    unrest = math.log(error + 0.05) + 0.5 * math.log((sway + 0.02) * (wobble + 0.05) * (tilt + 0.03) * (shake + 1))
    complaints, falls = sum(bool(r.complaint) for r in readings), sum(not r.stayed_up for r in strains)
    return unrest + COMPLAINT * complaints + FALL_UNDER_STRAIN * falls


def _complaint(wanted: list[float], achieved: list[float]) -> str | None:
    axes = (("forwards", "m/s"), ("to the left", "m/s"), ("in yaw", "rad/s"))
    shares = ((1 - MOST_SPEED_ERROR, 1 + MOST_SPEED_ERROR), TURNING, TURNING)
    for (axis, unit), (least, most), command, speed in zip(axes, shares, wanted, achieved, strict=True):
        if not (least <= speed / command <= most if command else abs(speed) <= MOST_DRIFT):
            return f"{speed:.2f} {unit} {axis} for a command of {command:.2g}"
    return None


def _rms(values: frames.Array) -> float:
    return float(np.sqrt(np.mean(np.square(values, dtype=float))))
