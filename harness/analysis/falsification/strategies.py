"""Hypothesis strategies for what a policy claims to handle. Each shrinks towards the nominal case."""

import math
from collections.abc import Callable

from hypothesis import strategies as st

from harness.analysis.margins.axes import SIDES
from harness.results import Envelope
from harness.scenario import Command, Push, Reach, Scenario, Terrain, Walk
from harness.scenario import terrains as ready

GRADES = 8
"""Each range is cut into this many steps, so that shrinking ends soon and on round numbers."""
TERRAINS: dict[str, Callable[[float], Terrain]] = {
    "slope": ready.hill,
    "step_height": ready.step,
    "roughness": ready.rough,
    "stair_height": ready.stairs,
}


def between(nominal: float, low: float, high: float) -> st.SearchStrategy[float]:
    """`nominal`, or a step from it towards either end."""
    grades = [grade / GRADES for grade in range(1, GRADES + 1)]
    steps = [nominal + grade * (end - nominal) for grade in grades for end in (high, low)]
    return _graded([nominal, *(min(max(float(f"{step:.3g}"), low), high) for step in steps)])


def _graded(values: list[float]) -> st.SearchStrategy[float]:
    return st.sampled_from(list(dict.fromkeys(values)))


def commands(envelope: Envelope) -> st.SearchStrategy[Walk | Reach]:
    if not envelope.walks:
        return st.just(envelope.usual_task)
    return st.builds(Walk, *(between(0.0, *claimed) for claimed in (envelope.vx, envelope.vy, envelope.yaw_rate)))


def moments(envelope: Envelope) -> st.SearchStrategy[float]:
    """Times that cover a stride, or a clip, and leave time to fall."""
    latest = envelope.subject.clip_seconds or 3.0
    return between(min(2.0, latest / 4), min(2.0, latest / 4), latest)


def pushes(envelope: Envelope) -> st.SearchStrategy[Push[float]]:
    def push(size: float, way: tuple[int, int], at: float) -> Push[float]:
        return Push(at, (way[0] * size, way[1] * size))

    sizes = between(0.0, 0.0, envelope.push).filter(bool)
    return st.builds(push, sizes, st.sampled_from(list(SIDES.values())), moments(envelope))


def changes_of_command(envelope: Envelope) -> st.SearchStrategy[Command[float]]:
    def change(walk: Walk, at: float) -> Command[float]:
        return Command(at, walk.vx, walk.vy, walk.yaw_rate)

    return st.builds(change, commands(envelope), moments(envelope)) if envelope.walks else st.nothing()


def terrains(envelope: Envelope) -> st.SearchStrategy[Terrain]:
    """Level ground, or a terrain that the contract claims, up to the claimed size."""
    claimed = {make: getattr(envelope.claims, name) for name, make in TERRAINS.items() if envelope.walks}
    sized = [between(0.0, 0.0, most).filter(bool).map(make) for make, most in claimed.items() if most]
    return st.one_of(st.just(Terrain()), *sized)


@st.composite
def variations(draw: st.DrawFn, envelope: Envelope) -> dict[str, float]:
    """`Scenario`'s keywords for those that differ from the nominal. The two delays share the claimed one."""
    low, high = envelope.friction
    action_delay = draw(between(0.0, 0.0, envelope.delay))
    drawn = {
        "action_delay": action_delay,
        "observation_delay": min(draw(between(0.0, 0.0, envelope.delay)), round(envelope.delay - action_delay, 6)),
        "friction": draw(st.none() | between(min(1.0, high), low, high)),
        "payload": draw(between(0.0, 0.0, envelope.payload)),
        "sensor_noise": draw(between(0.0, 0.0, envelope.sensor_noise)),
        "heading": draw(st.sampled_from([0.0, math.pi / 2, math.pi])),
    }
    return {name: value for name, value in drawn.items() if value}


@st.composite
def scenarios(draw: st.DrawFn, envelope: Envelope) -> Scenario:
    """A command, perhaps a change of it and a push, on a terrain and with variations, all inside the envelope."""
    task, terrain, varied = draw(commands(envelope)), draw(terrains(envelope)), draw(variations(envelope))
    events = [draw(st.none() | strategy(envelope)) for strategy in (pushes, changes_of_command)]
    if terrain.shapes:  # it is claimed head on and at an easy speed, and lies along x
        task, events = envelope.walk, events[:1]
        varied.pop("heading", None)
    seconds = envelope.usual_seconds
    return Scenario(task, seconds=seconds, terrain=terrain, events=filter(None, events), **varied)  # type: ignore[arg-type]
