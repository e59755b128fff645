"""From templates to one self-contained page. Every value is escaped unless it is `Markup`."""

import math
import re
import shlex
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from harness.report.findings import changes
from harness.report.outline import BLOCKING, column, in_words
from harness.results.checks import WORDS, describe
from harness.results.wording import quantity

KNOWN_ENGINES = ("mujoco", "pybullet", "physx", "gazebo")
SLOTS = 8
PAST = {"<": "from", "<=": "over", ">": "at or under", ">=": "under"}
"""Where a value misses a limit that it must be in this relation to."""


def colour_slots(names: Iterable[str]) -> dict[str, int]:
    """The built-in engines keep their colours from one report to the next."""
    others = list(dict.fromkeys(name for name in names if name not in KNOWN_ENGINES))
    spare = range(len(KNOWN_ENGINES), SLOTS)
    return {name: slot for slot, name in enumerate(KNOWN_ENGINES)} | {
        name: spare[number % len(spare)] for number, name in enumerate(others)
    }


def render(template: str, **context: object) -> Markup:
    return Markup(_environment().get_template(template).render(context))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {
        "quantity": quantity,
        "describe": describe,
        "column": column,
        "past": PAST.get,
        "spaced": _spaced,
    }
    environment.filters |= {"quoted": shlex.quote, "changes": changes, "in_words": in_words, "prose": _prose}
    environment.globals |= {"static": _static, "scale": _scale, "WORDS": WORDS, "BLOCKING": BLOCKING}
    return environment


def _static(name: str) -> Markup:
    return Markup((files(__package__) / "static" / name).read_text(encoding="utf-8"))


def _prose(text: str) -> Markup:
    """Escaped, with what is in backticks set as code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _spaced(text: str, metric: str | None = None) -> str:
    """With a metric's name as words."""
    name, _, _ = (metric or text).partition("(")
    return text.replace(name, name.replace("_", " "))


def _scale(*values: float | None) -> list[float | None]:
    """Where each value lies, in percent, on a bar that holds zero and all of them with room to spare."""
    finite = [0.0, *(value for value in values if value is not None and math.isfinite(value))]
    low, span = min(finite), (max(finite) - min(finite)) or 1.0
    return [
        None if value is None or math.isnan(value) else round(min(max(4 + 92 * (value - low) / span, 0), 100), 1)
        for value in values
    ]
