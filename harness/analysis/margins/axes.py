"""The ways to make a trial harder, each on a ladder of levels from harmless to hopeless."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from harness.frames import Array
from harness.metrics import arrived, velocity_error
from harness.results import Envelope
from harness.scenario import Follow, Push, Reach, Scenario, Terrain, Uniform, terrains
from harness.trace import Trace

RUNGS = 40
OFF_COURSE = 0.3
"""In m/s. Upright is not enough: the robot must still be steerable."""
SIDES = {"from behind": (1, 0), "from the front": (-1, 0), "from the right": (0, 1), "from the left": (0, -1)}


@dataclass(frozen=True)
class Axis:
    name: str
    unit: str
    levels: tuple[float, ...]
    """From the easiest to the hardest, which for friction and weak gains is downwards."""
    scenario: Callable[[float], Scenario]


def tolerated(trace: Trace) -> bool:
    """It stayed up and, unless it was pushed, it arrived or kept its speed."""
    if trace.ended_early:
        return False
    if trace.trial.events or "body_error" in trace.channels:
        return True
    return bool(arrived(trace)) if isinstance(trace.trial.task, Follow | Reach) else velocity_error(trace) <= OFF_COURSE


def axes(envelope: Envelope) -> dict[str, Axis]:
    """Those that apply to this policy, sized to its robot."""
    step_ms = 1000 * envelope.subject.wiring.physics_dt
    delays = tuple(dict.fromkeys(round(round(ms / step_ms) * step_ms, 6) for ms in _ladder(0, 250)))
    pushes = _ladder(0, 12 * math.sqrt(envelope.leg_length))

    def pushed(x: int, y: int) -> Callable[[float], Scenario]:
        """A second is more than a stride, so the pushes land at every phase. A clip is pushed anywhere.

        With common draws, trials of every size and side are the same up to the push, and share that part.
        """
        latest = max(envelope.subject.clip_seconds or 0, 2.5)
        trial = partial(Scenario, envelope.usual_task, seconds=latest + 2.5, common_draws=True)
        return lambda size: trial(events=[Push(Uniform(1.5, latest), (x * size, y * size))])

    def crossing(terrain: Callable[[float], Terrain], metres: float) -> Callable[[float], Scenario]:
        path, heading = Follow(((metres, 0),), envelope.speed), Uniform(-0.1, 0.1)
        seconds = math.ceil(2 * metres / path.speed)
        return lambda size: Scenario(path, terrain=terrain(size), seconds=seconds, heading=heading)

    def gains(scale: float) -> Scenario:
        return envelope.usual(kp_scale=scale, kd_scale=scale)

    found = [
        Axis("action delay", "ms", delays, lambda ms: envelope.usual(action_delay=ms / 1000)),
        Axis("observation delay", "ms", delays, lambda ms: envelope.usual(observation_delay=ms / 1000)),
        Axis("sensor noise", "x standard", _ladder(0, 60), lambda size: envelope.usual(sensor_noise=size)),
        *(Axis(f"push {side}", "m/s", pushes, pushed(*way)) for side, way in SIDES.items()),
        Axis("payload", "kg", _ladder(0, 2.5 * envelope.mass), lambda kg: envelope.usual(payload=kg)),
        Axis("low friction", "", _ratios(1, 0.01), lambda friction: envelope.usual(friction=friction)),
        Axis("weak gains", "x nominal", _ratios(1, 0.15), gains),
        Axis("strong gains", "x nominal", _ratios(1, 8), gains),
    ]
    if envelope.walks:
        hill = crossing(lambda degrees: terrains.hill(degrees, length=1.0) if degrees else Terrain(), 3.6)
        step = crossing(lambda cm: terrains.step(cm / 100, length=1.0) if cm else Terrain(), 2.4)
        found.append(Axis("slope", "degrees", _ladder(0, 45), hill))
        found.append(Axis("step height", "cm", _ladder(0, 80 * envelope.leg_length), step))
    return {axis.name: axis for axis in found}


def _ladder(start: float, end: float) -> tuple[float, ...]:
    """Rungs that widen, so that a small margin is resolved as well as a large one."""
    return _rounded(start + (end - start) * np.linspace(0, 1, RUNGS + 1) ** 1.7)


def _ratios(start: float, end: float) -> tuple[float, ...]:
    return _rounded(np.geomspace(start, end, RUNGS + 1))


def _rounded(levels: Array) -> tuple[float, ...]:
    return tuple(float(f"{level:.3g}") for level in levels)
