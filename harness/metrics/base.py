"""A metric: a pure function of a trace, with a unit and a definition."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from inspect import getdoc
from typing import Any, Literal, overload

import numpy as np

from harness.trace import Trace

STEADY_SHARE = 0.6

Better = Literal["lower", "higher"]
Function = Callable[..., float | Mapping[str, float]]


@dataclass(frozen=True)
class Metric:
    """Call it on a trace for its value, or with options alone for a variant, as in `recovery_time(after=PUSH)`.

    A function that returns one value for each joint or foot is read at its worst one.
    """

    name: str
    unit: str
    """`%` is a share, held from 0 to 1 and shown in percent."""
    definition: str
    function: Function
    better: Better | None = None
    margin: float = 0.0
    """The least worsening that counts as a regression against a baseline."""

    @overload
    def __call__(self, trace: Trace, /, *others: Trace) -> float: ...
    @overload
    def __call__(self, /, **options: Any) -> Metric: ...
    def __call__(self, /, *traces: Trace, **options: Any) -> float | Metric:
        if traces:
            return self.read(*traces)[0]
        shown = ", ".join(f"{key}={value}" for key, value in options.items())
        return replace(self, name=f"{self.name}({shown})", function=partial(self.function, **options))

    def read(self, *traces: Trace) -> tuple[float, str | None]:
        """The value, and the joint or foot that it belongs to. An empty window gives NaN."""
        try:
            with np.errstate(invalid="ignore", divide="ignore"):
                value = self.function(*traces)
        except EmptyWindow:
            return np.nan, None
        if not isinstance(value, Mapping):
            return float(value), None
        if not value:
            return np.nan, None
        worst = (np.argmin if self.better == "higher" else np.argmax)(list(value.values()))  # NaN comes first
        part = list(value)[worst]
        return float(value[part]), part


class EmptyWindow(Exception):  # noqa: N818
    """There is nothing to measure. The metric's value is NaN, which fails any check."""


def metric(unit: str, better: Better | None = None, margin: float = 0.0) -> Callable[[Function], Metric]:
    """Make a metric of a function. The first line of its docstring is the definition."""

    def make(function: Function) -> Metric:
        definition = (getdoc(function) or "").partition("\n")[0]
        return Metric(function.__name__, unit, definition, function, better, margin)

    return make


def as_metric(function: Metric | Function) -> Metric:
    return function if isinstance(function, Metric) else metric("")(function)


def window(trace: Trace, start: float, end: float = np.inf) -> Trace:
    part = trace.window(start, end)
    if len(part) < 2:
        raise EmptyWindow
    return part


def steady(trace: Trace) -> Trace:
    """The last 60% of a trial, by when the start has been forgotten."""
    return window(trace, (1 - STEADY_SHARE) * trace.end_time)
