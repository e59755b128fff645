"""`harness rig serve` at a terminal: typed lines work the remote."""

import math
import os
import select
from collections.abc import Callable
from dataclasses import replace

from harness.errors import unknown
from harness.execution.rig.server import Server
from harness.hardware.unitree.remote import BUTTONS

PRESS_SECONDS = 0.3
HELP = "type VX VY YAW to set the sticks, buttons such as L2+up to press them, or stop"


def serve(server: Server, seconds: float, say: Callable[[str], None], keyboard: int | None = None) -> None:
    """Serve for some seconds of simulation, and say what the hoist does. `keyboard` is a file descriptor."""
    phase, release_at = None, math.inf
    while server.time < seconds:
        server.clock.wait(server.pace.due)
        server.tick()
        if server.hoist.phase is not phase:
            phase = server.hoist.phase
            say(f"{server.time:7.2f} s  {phase}")
        if server.time > release_at:
            server.remote, release_at = replace(server.remote, buttons=frozenset(), stop=False), math.inf
        if keyboard is not None and select.select([keyboard], [], [], 0)[0]:
            typed = os.read(keyboard, 4096).decode(errors="replace")
            keyboard, release_at = keyboard if typed else None, server.time + PRESS_SECONDS
            for line in filter(None, map(str.strip, typed.splitlines())):
                if problem := _obey(server, line):
                    say(problem)


def _obey(server: Server, line: str) -> str | None:
    if line == "stop":
        server.remote = replace(server.remote, stop=True)
    elif line[0].isalpha():
        buttons = frozenset(line.split("+"))
        for button in sorted(buttons - set(BUTTONS)):
            return unknown("button", button, BUTTONS)
        server.remote = replace(server.remote, buttons=buttons)
    else:
        try:
            vx, vy, yaw_rate = map(float, line.replace(",", " ").split())
        except ValueError:
            return HELP
        server.remote = replace(server.remote, velocity=(vx, vy, yaw_rate))
    return None
