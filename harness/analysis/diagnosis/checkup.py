"""A few short trials that tell whether a set-up works, and which of several works best."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from harness import frames
from harness.metrics import completed
from harness.metrics.base import steady
from harness.metrics.motion import twist
from harness.results import Envelope
from harness.scenario import Push, Scenario, Stand, Task, Walk, terrains
from harness.trace import Trace

SECONDS = 4.0
FACING_AWAY = 2.5
"""In rad. A signal that is left in the world frame shows only far from a heading of zero."""
APPROACHES = {"head on": 0.0, "from the right": 0.1, "from the left": -0.1}
"""Headings. A scan that is laid out wrongly shows only on uneven ground, and not in every trial."""
MOST_SPEED_ERROR = 0.4
"""As a share of the command."""
TURNING = (0.25, 2.2)
"""The share of a turn or sidestep that must be achieved. It is wide, since sound policies span 0.35 to 1.7."""
MOST_DRIFT = 0.3
"""In m/s or rad/s, on an axis whose command is zero."""
STRAIGHT, STAIRS = "facing away", "on stairs"
FALL = 10.0
FALL_UNDER_STRAIN = 0.5
COMPLAINT = 0.25
"""What each of these adds to badness."""


def checkup(envelope: Envelope, **variations: Any) -> dict[str, Scenario]:
    """The trials by name, the most telling first. They ask for no more than the contract claims."""
    trial = partial(_trial, envelope, **variations)
    if not envelope.walks:
        return {"as it starts": trial(envelope.usual_task), STRAIGHT: trial(envelope.usual_task, heading=FACING_AWAY)}
    speed = envelope.speed
    trials = {
        "turning": trial(Walk(speed, 0, envelope.easy("yaw_rate")[1])),
        STRAIGHT: trial(Walk(speed), heading=FACING_AWAY),
        "diagonally": trial(Walk(speed, envelope.easy("vy")[0])),
        "standing": trial(Stand()),
    }
    height = envelope.claims.stair_height
    if height and any(term.term == "height_scan" for term in envelope.subject.contract.terms):
        climb = partial(trial, Walk(speed), terrain=terrains.stairs(height), seconds=2 * SECONDS)
        trials |= {f"{STAIRS}, {way}": climb(heading=heading) for way, heading in APPROACHES.items()}
    return trials


def run_off(envelope: Envelope) -> dict[str, Scenario]:
    """Harder trials, to rank corrections that pass. One that only makes up for a fault tends to give out here."""
    hard = 2 * envelope.push
    pushes = [Push(1.0, (0, hard)), Push(2.2, (-hard, 0))]
    trials = {"pushed": _trial(envelope, envelope.usual_task, events=pushes, sensor_noise=1.0)}
    if envelope.walks:
        (back, _), (_, left), (clockwise, _) = map(envelope.easy, ("vx", "vy", "yaw_rate"))
        trials["backwards"] = _trial(envelope, Walk(back, left, clockwise))
        trials["at full speed"] = _trial(envelope, Walk(envelope.vx[1]))
    return trials


def _trial(envelope: Envelope, task: Task, /, **details: Any) -> Scenario:
    if envelope.walks and isinstance(task, Walk):
        task = Walk(*np.clip((task.vx, task.vy, task.yaw_rate), *envelope.subject.contract.commands.bounds()).tolist())
    details.setdefault("seconds", envelope.usual_seconds if envelope.subject.clip_seconds else SECONDS)
    return Scenario(task, **details)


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
    def summary(self) -> str:
        return (
            self.complaint
            or f"upright, with a tracking error of {self.error:.2f} and {self.wobble:.2f} rad/s of wobble"
        )

    @classmethod
    def of(cls, trace: Trace) -> "Reading":
        if trace.ended_early:
            lasted = (trace.end_time - trace.info.dt) / trace.trial.seconds
            return cls(f"{trace.info.ending} at {trace.end_time:.1f} s", lasted)
        part = steady(trace)
        wanted, achieved = part.command[0], twist(part).mean(axis=0)
        if "body_error" in trace.channels:
            errors, complaint = trace.body_error, None if completed(trace) else "it lost its clip"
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


def badness(readings: Sequence[Reading], strains: Sequence[Reading] = ()) -> float:
    """Lower is better. Training rewards tracking and calm, so the right wiring is about the best at both."""
    if fallen := [reading for reading in readings if not reading.stayed_up]:
        return FALL + sum(2 - reading.lasted for reading in fallen) / len(readings)
    upright = [(r.error, r.sway, r.wobble, r.tilt, r.shake) for r in (*readings, *strains) if r.stayed_up]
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
