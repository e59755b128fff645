"""Whether a trial succeeded."""

import numpy as np

from harness.frames import Array
from harness.metrics.base import metric
from harness.scenario import Follow
from harness.trace import Ending, Trace


@metric("%", "higher", margin=0.05)
def upright(trace: Trace) -> bool:
    """Never tilted past 60 degrees, sank under 40% of its height, gave an invalid action or broke a rule of Reach."""
    return not trace.ended_early


@metric("m", "lower", margin=0.05)
def path_deviation(trace: Trace) -> float:
    """The base's largest distance from the path that it was to follow."""
    task = trace.trial.task
    return float(_distance_to_path(trace.base_pos_w[:, :2], task.path).max()) if isinstance(task, Follow) else np.nan


@metric("%", "higher", margin=0.05)
def arrived(trace: Trace, within: float = np.inf) -> bool:
    """Reached its goal or the end of its path in time and upright, never further from a path than `within` metres."""
    return trace.info.ending is Ending.ARRIVED and not path_deviation(trace) > within


@metric("s", "lower", margin=0.3)
def time_to_goal(trace: Trace) -> float:
    """Until it arrived; infinite if it never did."""
    return trace.end_time if trace.info.ending is Ending.ARRIVED else np.inf


def _distance_to_path(points: Array, path: Array) -> Array:
    """The last leg runs on past its end, since arrival is noticed a moment late."""
    starts, legs = path[:-1], np.diff(path, axis=0)
    offsets = points[:, None] - starts
    reach = np.append(np.ones(len(legs) - 1), np.inf)
    along = np.clip((offsets * legs).sum(axis=-1) / (legs**2).sum(axis=-1), 0, reach)
    distance: Array = np.linalg.norm(offsets - along[..., None] * legs, axis=-1).min(axis=1)
    return distance
