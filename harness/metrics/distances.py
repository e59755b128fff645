"""How far apart two traces are. Walking is chaotic, so only the first second is compared point by point."""

import numpy as np

from harness.frames import Array
from harness.metrics.base import EmptyWindow, metric, window
from harness.metrics.gait import steady_contacts
from harness.trace import Trace

SHORT_WINDOW = 1.0
PHASES = 50


def mean_stride(trace: Trace, values: Array, time: Array | None = None) -> Array:
    """(50, n): the mean of (rows, n) values over the steady strides, each from one touchdown to the next.

    The foot is the first; in a trot or a walk that aligns the others too.
    """
    landings = steady_contacts(trace).touchdowns(0)
    if len(landings) < 2:
        raise EmptyWindow
    instants = np.linspace(landings[:-1], landings[1:], PHASES, endpoint=False)
    sampled = [np.interp(instants, trace.time if time is None else time, column) for column in values.T]
    stride: Array = np.mean(sampled, axis=2).T
    return stride


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


@metric("rad", "lower", margin=0.01)
def early_joint_gap(a: Trace, b: Trace) -> float:
    """The RMS difference in joint positions over the first second."""
    end = min(SHORT_WINDOW, a.end_time, b.end_time)
    return _rms(window(a, 0, end).joint_pos - window(b, 0, end).joint_pos)


@metric("rad", "lower", margin=0.01)
def stride_joint_gap(a: Trace, b: Trace) -> float:
    """The RMS difference in joint positions between the two mean strides, aligned at touchdown."""
    return _rms(mean_stride(a, a.joint_pos) - mean_stride(b, b.joint_pos))


@metric("%", "lower", margin=0.03)
def phase_portrait_gap(a: Trace, b: Trace) -> float:
    """The mean distance between the joints' position-speed loops, as a share of the loops' size."""
    loops = np.array([[mean_stride(t, t.joint_pos), mean_stride(t, t.joint_vel)] for t in (a, b)])
    size = np.ptp(loops, axis=2).max(axis=(0, 2))  # of the widest loop, so that still joints do not count
    first, second = loops / size[:, None, None]
    distance = np.linalg.norm(first[:, :, None] - second[:, None], axis=0)
    return float((distance.min(axis=0).mean() + distance.min(axis=1).mean()) / 2)


@metric("%", "lower", margin=0.03)
def contact_pattern_gap(a: Trace, b: Trace) -> float:
    """The share of the mean stride in which a foot is in stance in one trace and not in the other."""

    def pattern(trace: Trace) -> Array:
        found = steady_contacts(trace)
        return mean_stride(trace, found.stance.astype(float), found.time)

    return float(np.abs(pattern(a) - pattern(b)).mean())


@metric("%", "lower", margin=0.03)
def torque_gap(a: Trace, b: Trace) -> float:
    """The RMS difference in torque between the two mean strides, as a share of the RMS torque."""
    first, second = mean_stride(a, a.torque), mean_stride(b, b.torque)
    return _rms(first - second) / _rms(np.array([first, second]))
