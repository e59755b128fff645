"""Numbers as people read them."""

import math


def quantity(value: float, unit: str) -> str:
    """Three significant digits and the unit. The unit `%` shows a share in percent."""
    if math.isnan(value):
        return "not a number"
    if math.isinf(value):
        return "never" if unit == "s" and value > 0 else "unbounded"
    shown = 100 * value if unit == "%" else value
    digits = f"{shown:.0f}" if abs(shown) >= 100 else f"{round(shown, 5) + 0.0:.3g}"
    return digits + ("%" if unit == "%" else f" {unit}".rstrip())
