"""Numbers and paths as people read them."""

import math
import os
import shlex
from pathlib import Path


def quantity(value: float, unit: str) -> str:
    """Three significant digits and the unit. The unit `%` shows a share in percent."""
    if math.isnan(value):
        return "not a number"
    if math.isinf(value):
        return "never" if unit == "s" and value > 0 else "unbounded"
    shown = 100 * value if unit == "%" else value
    digits = f"{shown:.0f}" if abs(shown) >= 100 else f"{round(shown, 5) + 0.0:.3g}"
    return digits + ("%" if unit == "%" else f" {unit}".rstrip())


def shortest(path: Path) -> str:
    return min(str(path.absolute()), os.path.relpath(path), key=len)


def replay_command(trace: Path) -> str:
    return f"harness replay {shlex.quote(shortest(trace))}"
