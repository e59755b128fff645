"""A scenario in a sentence."""

import math

from harness.analysis.margins.axes import SIDES
from harness.scenario import Command, Push, Reach, Trial, Walk

VARIATIONS = {
    "friction": ("friction {:.3g}", 1.0),
    "payload": ("a payload of {:.3g} kg", 1.0),
    "action_delay": ("{:.3g} ms of action delay", 1000.0),
    "observation_delay": ("{:.3g} ms of observation delay", 1000.0),
    "sensor_noise": ("{:.3g} times the standard sensor noise", 1.0),
    "heading": ("a start heading of {:.0f} degrees", 180 / math.pi),
}


def ingredients(trial: Trial) -> list[str]:
    """All that sets a trial apart from standing on level ground."""
    if isinstance(trial.task, Walk):
        found = [f"a command of {words}"] if (words := _command(trial.task)) else []
    elif isinstance(trial.task, Reach):
        found = [f"a goal at {trial.goal}"]
    else:
        found = [f"a path to follow at {trial.task.speed:g} m/s"]
    found += filter(None, [trial.terrain.name or trial.terrain.describe()])
    for name, value in trial.variations.stated().items():
        words, scale = VARIATIONS.get(name, (name + " {:.3g}", 1.0))
        found.append(words.format(value * scale))
    for event in trial.events:
        if isinstance(event, Push):
            side = max(SIDES, key=lambda name: math.dist(SIDES[name], [-part for part in event.velocity]))
            found.append(f"a {math.hypot(*event.velocity):.3g} m/s push {side} at {event.at:g} s")
        elif isinstance(event, Command):
            found.append(f"a change of command to {_command(event) or 'zero'} at {event.at:g} s")
    return found


def _command(command: Walk | Command[float]) -> str:
    parts = {"vx {:g} m/s": command.vx, "vy {:g} m/s": command.vy, "yaw rate {:g} rad/s": command.yaw_rate}
    return " ".join(words.format(value) for words, value in parts.items() if value)
