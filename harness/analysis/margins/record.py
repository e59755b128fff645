"""Margins as they are saved and shown."""

import math
from collections.abc import Iterable
from typing import Literal

from harness.analysis.attachments import Attachment
from harness.results.record import Record
from harness.results.wording import quantity


class Rung(Record):
    level: float
    successes: int
    trials: int


class Margin(Record):
    """The hardest level of one axis that at least 80% of trials tolerate."""

    axis: str
    engine: str
    unit: str
    value: float
    """NaN if even the easiest level is not tolerated."""
    interval: tuple[float, float]
    """At 95%, easiest first. An end that lies off the ladder is NaN on the easy side and infinite on the hard one."""
    ladder: tuple[float, float]
    """The easiest and the hardest level that could be tried."""
    recovery: tuple[float, float] | None = None
    """If the response is not monotonic: a level that fails, and a harder one that succeeds."""
    rungs: tuple[Rung, ...]
    simulated_seconds: float

    @property
    def sign(self) -> int:
        """1 if a higher level is harder, and -1 if a lower one is."""
        return 1 if self.ladder[1] > self.ladder[0] else -1

    @property
    def amount(self) -> str:
        if math.isnan(self.value):
            return "none"
        shown = quantity(self.value, self.unit)
        return f"{shown} or {'more' if self.sign > 0 else 'less'}" if self.value == self.ladder[1] else shown

    @property
    def spread(self) -> str:
        easy, hard = ("none" if math.isnan(end) else f"{end:g}" for end in self.interval)
        return f"{easy} to {f'past {self.ladder[1]:g}' if math.isinf(self.interval[1]) else hard}"

    @property
    def note(self) -> str:
        if self.recovery:
            fails, succeeds = (quantity(level, self.unit) for level in self.recovery)
            return f"not monotonic: it fails at {fails}, yet succeeds at {succeeds}"
        return f"it fails even at {quantity(self.ladder[0], self.unit)}" if math.isnan(self.value) else ""

    def against(self, earlier: Margin) -> Literal["worse", "better", "same"]:
        """A change counts only if the intervals do not overlap."""

        def hardness(margin: Margin) -> list[float]:
            return [-math.inf if math.isnan(end) else margin.sign * end for end in margin.interval]

        (low, high), (old_low, old_high) = hardness(self), hardness(earlier)
        return "worse" if high <= old_low else "better" if low >= old_high else "same"


class Margins(Attachment):
    name = "margins"

    margins: tuple[Margin, ...]
    baseline: tuple[Margin, ...] = ()

    @classmethod
    def merged(cls, parts: Iterable[Margins]) -> Margins:
        """With one margin for each axis and engine: the last."""
        parts = list(parts)
        now = {(m.axis, m.engine): m for part in parts for m in part.margins}
        before = {(m.axis, m.engine): m for part in parts for m in part.baseline}
        return cls(margins=tuple(now.values()), baseline=tuple(before.values()))

    def parts(self) -> list[tuple[Margins, str]]:
        """Each margin alone, with a name to attach it under, so that a later search replaces only its own."""
        pairs = [(margin, tuple(filter(None, [self.earlier(margin)]))) for margin in self.margins]
        return [(Margins(margins=(m,), baseline=old), f"{m.engine}-{m.axis.replace(' ', '_')}") for m, old in pairs]

    def earlier(self, margin: Margin) -> Margin | None:
        return next((m for m in self.baseline if (m.axis, m.engine) == (margin.axis, margin.engine)), None)

    @property
    def worse(self) -> list[Margin]:
        return [m for m in self.margins if (earlier := self.earlier(m)) and m.against(earlier) == "worse"]
