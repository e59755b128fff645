"""Signs that a log's clock, units or order of joints are not what its mapping says."""

from collections.abc import Iterator

import numpy as np

from harness.frames import Array
from harness.trace import Trace

MOST_ROWS = 100_000
SPAN = 0.02
"""Seconds over which a change of position is set against the speed, so that noise and jitter average out."""
CLOCK_TOLERANCE = 0.03
QUICKEST_MOTION = 0.25
"""In seconds. Rows that are a fair share of this apart miss some of the motion, which widens the tolerance."""
LEAST_MOTION = 0.02
"""In rad, as a standard deviation."""
RELATED = 0.9
MOST_ANGLE = 2.5 * np.pi


def doubts(trace: Trace) -> Iterator[str]:
    """Of a long log, the stretch in which the joints move most is examined."""
    starts = range(0, len(trace), MOST_ROWS)
    first = max(starts, key=lambda start: trace.joint_pos[start : start + MOST_ROWS : 50].std(axis=0).sum())
    part = trace.window(first * trace.info.dt, (first + MOST_ROWS) * trace.info.dt)
    names = np.array([joint.name for joint in trace.info.joints])
    moves = part.joint_pos.std(axis=0) > LEAST_MOTION
    if (widest := float(np.abs(part.joint_pos).max())) > MOST_ANGLE:
        yield f"Joint positions reach {widest:.3g} rad. Unless that joint is a wheel, check the unit of joint_pos."
    if "joint_vel" in part.channels and moves.any():
        yield from _against_speeds(part, names, moves)
    if "target" in part.channels and moves.any():
        ratio = np.median(part.target.std(axis=0)[moves] / part.joint_pos.std(axis=0)[moves])
        if ratio > 20:
            yield f"The targets move {ratio:.3g} times as far as the joints. Check the unit of target."


def _against_speeds(part: Trace, names: Array, moves: Array) -> Iterator[str]:
    dt = part.info.dt
    span = max(1, round(SPAN / dt))
    speed = part.joint_vel.astype(float)
    travel = np.cumsum(speed, axis=0) - speed / 2  # by trapezoids, with a row as the unit of time
    gaps = np.cumsum(part.gap)
    whole = gaps[span:] == gaps[:-span]
    implied, moved = ((values[span:] - values[:-span])[whole] for values in (travel, part.joint_pos))
    if len(moved) < 10 * span:
        return
    products, energy = (implied * moved).sum(axis=0), (implied**2).sum(axis=0)
    agreement = products / np.sqrt(np.maximum(energy * (moved**2).sum(axis=0), 1e-30))
    if (unrelated := moves & (agreement < 0.3)).any():
        yield (
            f"The speeds do not follow the positions at {', '.join(names[unrelated])}. "
            "Check the columns, order and signs of joint_vel."
        )
    if (related := moves & (agreement > RELATED)).any():
        # The ratio of the two sizes, unlike a regression, is not lowered by a filter's lag.
        period = np.sqrt((moved[:, related] ** 2).sum() / energy[related].sum())
        if abs(period / dt - 1) > CLOCK_TOLERANCE + dt / QUICKEST_MOTION:
            yield (
                f"The timestamps disagree with the velocities: rows are {1000 * dt:.3g} ms apart by the clock, and "
                f"{1000 * period:.3g} ms ({1 / period:.3g} Hz) by how far the joints move at their recorded speed. "
                "Either `time` or the unit of joint_vel is wrong."
            )
