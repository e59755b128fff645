"""Listen to a robot, and decide whether it may be armed. No motor command is sent."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from harness.execution.rig.fit import signals_needed, unbounded
from harness.execution.rig.senses import Receiver
from harness.hardware.link import Link
from harness.hardware.monitor import Brief, Monitor
from harness.hardware.signals import Fault, Reading
from harness.rollout import Subject


@dataclass(frozen=True)
class Preflight:
    facts: dict[str, str]
    unusable: list[str]
    """Why the policy cannot even be computed from this rig."""
    unsafe: list[str]
    """Why it must not be armed."""


def preflight(subject: Subject, brief: Brief, link: Link, monitor: Monitor, senses: Receiver | None) -> Preflight:
    try:
        monitor.listen()
        if senses:
            senses.listen()
    except Fault as fault:
        return Preflight({}, [str(fault)], [])
    reading, rig = monitor.latest, brief.rig
    signals = _signals(reading)
    facts = {
        "robot": "the harness's simulator" if link.is_served() else rig.kind,
        "state": f"{monitor.rate:.0f} Hz, "
        + (f"{1000 * monitor.age:.1f} ms old" if rig.trusts_stamps else "of unknown age"),
        "signals": ", ".join(["joints", "IMU", *signals]),
    }
    facts |= {name: f"{1000 * age:.0f} ms old" for name, age in senses.ages.items()} if senses else {}
    unusable = [
        f"the policy observes {signal}, which this rig does not measure"
        for signal in signals_needed(subject)
        if signal not in signals
    ]
    if rig.kind == "hardware" and link.is_served():
        unusable.append("the rig file says hardware, but the robot is `harness rig serve`")
    return Preflight(facts, unusable, [*_trips(monitor), *unbounded(brief), *_doubts(brief, link, monitor, signals)])


def _signals(reading: Reading) -> list[str]:
    odometry = reading.odometry
    carried = {
        "torque": reading.torque,
        "the base's position": odometry,
        "the base's linear velocity": odometry and odometry.lin_vel_b,
        "temperature": reading.temperature if np.any(reading.temperature) else None,  # all zero is no sensor
        "battery": reading.battery,
        "remote": reading.remote,
    }
    return [name for name, value in carried.items() if value is not None]


def _trips(monitor: Monitor) -> list[str]:
    found = []
    for check in (partial(monitor.check_health, []), monitor.check_posture):
        try:
            check()
        except Fault as fault:
            found.append(str(fault))
    return found


def _doubts(brief: Brief, link: Link, monitor: Monitor, signals: list[str]) -> list[str]:
    rig, position, found = brief.rig, monitor.latest.joint_pos, []
    if monitor.rate * brief.control_dt < 0.9:
        found.append(f"state comes at {monitor.rate:.0f} Hz, slower than the policy's {1 / brief.control_dt:g} Hz")
    outside = np.maximum(brief.lower - position, position - brief.upper) > rig.limits.target_margin
    if outside.any():
        found.append(
            f"far out of range, as if miscalibrated or mismapped: {', '.join(np.compress(outside, brief.joints))}"
        )
    if rig.kind == "hardware":
        found += [
            f"nothing comes from the {name}; to go without that trip, list it under `unmonitored`"
            for name in ("temperature", "battery", "remote")
            if name not in signals and name not in rig.unmonitored
        ]
    elif not rig.is_local and not link.is_served():
        found.append("the rig file says simulated, but the robot is on a network and is not `harness rig serve`")
    return found + link.objections()
