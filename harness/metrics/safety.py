"""Risks to the hardware. Each is read at its worst joint among those that the policy drives."""

import numpy as np

from harness.frames import GRAVITY, Array
from harness.metrics.base import metric, steady, window
from harness.scenario import Switch
from harness.trace import NotMeasured, Trace

HEAT_WINDOW = 4.0
ASSUMED_RATING = 0.5
"""The share of its peak torque that a motor is taken to hold, where the contract gives no `rated_torque`."""
CHATTER_HZ = 15.0
AT_STOP = 0.005
"""Within this many radians of the end of its range, a joint is on its stop."""


def _by_joint(trace: Trace, values: Array, known: Array | None = None, needs: str = "") -> dict[str, float]:
    """Joints whose `known` value is not finite are left out."""
    usable = np.ones(len(values), bool) if known is None else np.isfinite(known)
    found = {j.name: float(v) for j, v, ok in zip(trace.info.joints, values, usable, strict=True) if j.driven and ok}
    if not found:
        raise NotMeasured(f"neither the robot nor the contract states {needs}")
    return found


def _share_of_torque_limit(trace: Trace, torque: Array) -> dict[str, float]:
    limit = trace.joint_values("torque_limit")
    return _by_joint(trace, torque / limit, limit, "torque limits")


@metric("%", "lower", margin=0.02)
def torque_saturation(trace: Trace) -> dict[str, float]:
    """The share of the time that a motor spends at its torque limit."""
    return _by_joint(trace, trace.saturation.mean(axis=0), trace.joint_values("torque_limit"), "torque limits")


@metric("%", "lower", margin=0.05)
def peak_torque(trace: Trace) -> dict[str, float]:
    """The largest torque at any physics step, as a share of the motor's limit."""
    return _share_of_torque_limit(trace, trace.torque_peak.max(axis=0))


@metric("%", "lower", margin=0.03)
def heat_load(trace: Trace) -> dict[str, float]:
    """The RMS torque over the worst 4 s, as a share of the rated torque or else of half the limit."""
    span = min(len(trace), round(HEAT_WINDOW / trace.info.dt))
    heat = np.cumsum(np.pad(trace.torque_rms.astype(float) ** 2, ((1, 0), (0, 0))), axis=0)
    rating = trace.joint_values("rated_torque")
    rating = np.where(np.isnan(rating), ASSUMED_RATING * trace.joint_values("torque_limit"), rating)
    worst = np.sqrt((heat[span:] - heat[:-span]).max(axis=0) / span)
    return _by_joint(trace, worst / rating, rating, "torque limits")


@metric("rad/s", "lower", margin=0.5)
def peak_joint_speed(trace: Trace) -> dict[str, float]:
    """The largest joint speed at any physics step."""
    return _by_joint(trace, trace.joint_speed_peak.max(axis=0))


@metric("%", "lower", margin=0.05)
def speed_limit_use(trace: Trace) -> dict[str, float]:
    """The largest joint speed at any physics step, as a share of that joint's limit."""
    limit = trace.joint_values("speed_limit")
    return _by_joint(trace, trace.joint_speed_peak.max(axis=0) / limit, limit, "speed limits")


@metric("%", "lower", margin=0.02)
def time_on_stops(trace: Trace) -> dict[str, float]:
    """The share of the time that a joint spends at an end of its range."""
    lower, upper = trace.joint_values("lower"), trace.joint_values("upper")
    stopped = (trace.joint_pos <= lower + AT_STOP) | (trace.joint_pos >= upper - AT_STOP)
    return _by_joint(trace, stopped.mean(axis=0), lower, "joint ranges")


@metric("%", "lower", margin=0.005)
def torque_chatter(trace: Trace) -> dict[str, float]:
    """The RMS of a motor's torque above 15 Hz, as a share of its limit, over the last 60% of the trial."""
    part = steady(trace)
    torque = part.torque.astype(float)
    spectrum = np.fft.rfft(np.vstack([torque, torque[::-1]]), axis=0)  # mirrored, so that the ends meet
    spectrum[np.fft.rfftfreq(2 * len(part), part.info.dt) < CHATTER_HZ] = 0
    between_rows = (np.fft.irfft(spectrum, axis=0) ** 2).mean(axis=0)
    within_rows = np.maximum(part.torque_rms.astype(float) ** 2 - torque**2, 0).mean(axis=0)
    return _share_of_torque_limit(trace, np.sqrt(between_rows + within_rows))


@metric("rad", "lower", margin=0.003)
def servo_error(trace: Trace) -> float:
    """The RMS gap between the driven joints and their targets, over the last 60% of the trial."""
    part, driven = steady(trace), trace.joint_values("driven") > 0
    return float(np.sqrt(((part.target - part.joint_pos)[:, driven] ** 2).mean()))


@metric("W/kg", "lower", margin=0.5)
def peak_power(trace: Trace) -> float:
    """The largest mechanical power of all driving motors together, for each kg of robot."""
    return float(trace.power_peak.max()) / trace.info.mass


@metric("", "lower", margin=0.02)
def cost_of_transport(trace: Trace) -> float:
    """The motors' positive work over weight times distance, over the last 60% of the trial."""
    part = steady(trace)
    work = np.maximum(part.torque[:-1] * np.diff(part.joint_pos, axis=0), 0).sum()
    distance = np.linalg.norm(part.base_pos_w[-1, :2] - part.base_pos_w[0, :2])
    return float(work / (trace.info.mass * GRAVITY * distance))


@metric("%", "lower", margin=0.05)
def handover_jump(trace: Trace) -> dict[str, float]:
    """The torque step that the first target asks for, from a stand in the default pose, as a share of the limit."""
    jump = np.abs(trace.target[0] - trace.joint_values("default"))
    return _share_of_torque_limit(trace, trace.joint_values("kp") * jump)


@metric("%", "lower", margin=0.05)
def switch_jump(trace: Trace) -> dict[str, float]:
    """The largest torque step that a switch of policies asks for, as a share of the limit."""
    dt, switches = trace.info.dt, [event.at for event in trace.trial.events if isinstance(event, Switch)]
    jumps = [np.abs(np.diff(window(trace, at - dt, at + dt).target, axis=0)).max(axis=0) for at in switches]
    return _share_of_torque_limit(trace, trace.joint_values("kp") * np.max(jumps, axis=0)) if jumps else {}
