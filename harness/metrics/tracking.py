"""How well a policy follows the motion clip that it carries."""

import numpy as np

from harness.metrics.base import metric
from harness.trace import Trace

LOST = 0.25
"""A mean body error past this many metres is another motion; training ends an episode there."""


@metric("%", "higher", margin=0.05)
def completed(trace: Trace) -> bool:
    """Stayed upright, with the tracked bodies never more than 25 cm from the clip on average."""
    return not trace.ended_early and bool(trace.body_error.mean(axis=1).max() < LOST)


@metric("rad", "lower", margin=0.01)
def joint_tracking_error(trace: Trace) -> float:
    """The RMS difference between the joints and the clip's."""
    return float(np.sqrt(((trace.joint_pos - trace.reference_joint_pos) ** 2).mean()))


@metric("m", "lower", margin=0.01)
def body_tracking_error(trace: Trace) -> float:
    """The tracked bodies' mean distance from the clip's, once the anchor's position and heading are aligned."""
    return float(trace.body_error.mean())
