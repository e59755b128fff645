"""Recordings beside each engine: a section of a run's report, and the page of `harness log compare`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from harness.analysis.transfer.gap import Gap
from harness.analysis.verify import Parity
from harness.report.figure import COLOURS, Easel, Plot, easel
from harness.report.rendering import colour_slots, render

if TYPE_CHECKING:
    from harness.report.page import Context, Report


@dataclass(frozen=True)
class Panel:
    """One recording, with its gap in each engine."""

    gaps: list[Gap]
    plots: list[Plot]


def section(report: Report) -> Context | None:
    gaps = Gap.attached(report.folder)
    return {"panels": _panels(gaps, report.easel, colour_slots(report.run.engines))} if gaps else None


def _panels(gaps: Sequence[Gap], blank: Easel, slots: Mapping[str, int]) -> list[Panel]:
    groups = [[gap for gap in gaps if gap.recording == name] for name in dict.fromkeys(g.recording for g in gaps)]
    return [Panel(group, list(_plots(group, blank, slots))) for group in groups]


def recordings_html(gaps: Sequence[Gap], parities: Sequence[Parity] = ()) -> str:
    slots = colour_slots(gap.engine for gap in gaps)
    with easel() as blank:
        return render("recordings.html", panels=_panels(gaps, blank, slots), parities=parities, slots=slots)


def _plots(gaps: Sequence[Gap], blank: Easel, slots: Mapping[str, int]) -> Iterator[Plot]:
    for first in gaps[0].curves:
        lines = [(COLOURS["ink"], first.recorded)]
        for gap in gaps:
            colour = COLOURS[f"series-{slots.get(gap.engine, 7)}"]
            lines += [(colour, curve.simulated) for curve in gap.curves if curve.title == first.title]
        for lane, (colour, points) in enumerate(lines):
            x, y = map(np.array, points)
            if isinstance(first.y, str):
                blank.line(x, y, color=colour, linewidth=1.1 if lane else 1.6, alpha=0.85 if lane else 1)
            else:
                pitch = 0.7 / len(lines)
                width = 0.85 * pitch * blank.row_height(len(first.y))
                y = y + (lane - (len(lines) - 1) / 2) * pitch
                blank.line(x, y, color=colour, linewidth=width, solid_capstyle="butt")
        if np.isfinite(blank.extent.extents).all():  # a foot that never lands leaves nothing to draw
            yield blank.finish(first.title, first.x, first.y, first.note, equal=first.y == "y (m)")
        blank.wipe()
