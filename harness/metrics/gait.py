"""How the feet meet the ground. All are measured over the last 60% of the trial unless they say otherwise."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np

from harness.frames import GRAVITY, rotate_inverse
from harness.metrics.base import metric, steady
from harness.metrics.contacts import Contacts, contacts, intended_swing
from harness.trace import NotMeasured, Trace

LOADED = 0.25
"""A foot is planted once it carries this much of its even share of the weight."""
BUMP = 0.02
"""The least force on another link that counts as contact, in body weights."""


def steady_contacts(trace: Trace) -> Contacts:
    return contacts(trace).since(steady(trace).time[0])


def _by_foot(trace: Trace, values: Iterable[float]) -> dict[str, float]:
    return dict(zip(trace.info.feet, values, strict=True))


def foot_frequencies(trace: Trace) -> list[float]:
    """One over each foot's mean time between touchdowns, or 0 with fewer than three."""
    found = steady_contacts(trace)
    landings = [found.touchdowns(foot) for foot in range(len(trace.info.feet))]
    return [(len(times) - 1) / (times[-1] - times[0]) if len(times) >= 3 else 0.0 for times in landings]


@metric("Hz")
def step_frequency(trace: Trace) -> float:
    """Cadence: touchdowns per second, summed over the feet."""
    return sum(foot_frequencies(trace))


@metric("%")
def duty_factor(trace: Trace) -> float:
    """The share of the time that a foot is in stance, averaged over the feet."""
    return float(steady_contacts(trace).stance.mean())


@metric("%")
def double_support(trace: Trace) -> float:
    """The share of the time with more than half of the feet in stance."""
    return float((steady_contacts(trace).stance.mean(axis=1) > 0.5).mean())


@metric("%", "higher", margin=0.1)
def alternation(trace: Trace) -> dict[str, float]:
    """The share of the worst foot's swings in the middle of which another foot is down; 0 if it never swings."""
    found = steady_contacts(trace)

    def supported(foot: int) -> float:
        middles = np.searchsorted(found.time, [(start + end) / 2 for start, end in found.swings(foot)])
        return float(found.stance[middles].any(axis=1).mean()) if len(middles) else 0.0

    return _by_foot(trace, map(supported, range(len(trace.info.feet))))


@metric("%", "lower", margin=0.03)
def gait_asymmetry(trace: Trace) -> float:
    """The difference between the duty factors of the left feet and the right feet."""
    part, duty = steady(trace), steady_contacts(trace).stance.mean(axis=0)
    side = rotate_inverse(part.base_quat_w[:, None], part.foot_pos_w - part.base_pos_w[:, None])[..., 1]
    right, left = np.array_split(duty[np.argsort(side.mean(axis=0))], 2)
    return float(abs(left.mean() - right.mean()))


@metric("%", "higher", margin=0.03)
def stance_match(trace: Trace) -> dict[str, float]:
    """The share of the time that the worst foot is where the contract's stance mask wants it."""
    gait, found = trace.info.gait, steady_contacts(trace)
    if gait is None:
        raise NotMeasured("the contract has no `gait`")
    wanted = np.isnan(intended_swing(gait, list(gait.stance), found.time))
    return {
        foot: float((found.stance[:, trace.info.feet.index(foot)] == wanted[:, index]).mean())
        for index, foot in enumerate(gait.stance)
    }


@metric("m", "higher", margin=0.01)
def foot_spacing(trace: Trace) -> dict[str, float]:
    """The mean horizontal distance between the two feet that keep closest."""
    places, feet = steady(trace).foot_pos_w[..., :2], trace.info.feet
    return {
        f"{feet[one]} and {feet[other]}": float(np.linalg.norm(places[:, one] - places[:, other], axis=1).mean())
        for one, other in combinations(range(len(feet)), 2)
    }


@metric("m", "higher", margin=0.004)
def foot_clearance(trace: Trace) -> dict[str, float]:
    """How high the lowest-stepping foot rises in its median swing; for a foot that never swings, at all."""
    found, highest = steady_contacts(trace), steady(trace).foot_height.max(axis=0)

    def clearance(foot: int) -> float:
        rows = [np.searchsorted(trace.time, swing) for swing in found.swings(foot)]
        peaks = [trace.foot_height[first : last + 1, foot].max(initial=0) for first, last in rows]
        return float(np.median(peaks) if peaks else max(highest[foot], 0))

    return _by_foot(trace, map(clearance, range(len(highest))))


@metric("%", "lower", margin=0.03)
def foot_drag(trace: Trace) -> dict[str, float]:
    """The share of its travel that the worst foot covers while in stance."""
    part = steady(trace)
    in_stance = contacts(trace).stance.reshape(trace.foot_contact.shape)[-len(part) :].all(axis=1)
    speed = np.linalg.norm(part.foot_vel_w[..., :2], axis=-1)
    return _by_foot(trace, (speed * in_stance).sum(axis=0) / speed.sum(axis=0))


@metric("m/s", "lower", margin=0.02)
def foot_slip(trace: Trace) -> dict[str, float]:
    """The mean speed of the worst foot over the ground while it carries weight."""
    part = steady(trace)
    loaded = part.foot_force_w[..., 2] > LOADED * trace.info.mass * GRAVITY / len(trace.info.feet)
    planted = loaded & part.foot_contact[:, 0]  # the speed is that at the start of the row
    speed = np.linalg.norm(part.foot_vel_w[..., :2], axis=-1)
    return _by_foot(trace, (speed * planted).sum(axis=0) / np.maximum(planted.sum(axis=0), 1))


@metric("body weights", "lower", margin=0.1)
def touchdown_force(trace: Trace) -> dict[str, float]:
    """The hardest-landing foot's vertical force, averaged over 20 ms, in the 100 ms after its median touchdown.

    A rigid engine's peak over one physics step grows as the step shrinks; the mean over 20 ms does not.
    """
    found, span = steady_contacts(trace), max(1, round(0.02 / trace.info.dt))

    def typical(foot: int) -> float:
        force = np.convolve(trace.foot_force_w[:, foot, 2], np.ones(span) / span, "same")
        rows = (found.touchdowns(foot) / trace.info.dt).astype(int) - trace.first_row
        peaks = [force[row : row + round(0.1 / trace.info.dt) + 1].max() for row in rows]
        return float(np.median(peaks)) / (trace.info.mass * GRAVITY) if peaks else 0.0

    return _by_foot(trace, map(typical, range(len(trace.info.feet))))


@metric("%", "lower", margin=0.02)
def body_contact(trace: Trace) -> dict[str, float]:
    """The share of the whole trial in which the worst link, other than a foot, touches the terrain."""
    touching = (trace.contact_force_peak > BUMP * trace.info.mass * GRAVITY).mean(axis=0)
    return {link: share for link, share in zip(trace.info.links, touching, strict=True) if link not in trace.info.feet}


@metric("%", "higher", margin=0.05)
def untouched(trace: Trace) -> bool:
    """No link other than a foot ever touched the terrain."""
    return body_contact(trace) == 0
