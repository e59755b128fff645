"""Small SVG plots from matplotlib, coloured by the page's style sheet so that they follow light and dark."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from io import StringIO
from typing import Any

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox, BboxTransform

from harness.frames import Array
from harness.report.rendering import render

WIDTH, HEIGHT = 320, 190
"""In points, which the page shows at about one pixel each."""
ROW_HEIGHT, TOP, BOTTOM, LEFT, RIGHT = 13, 6, 34, 46, 10

_VARIABLES = ("ink", "muted", "fail", "warn", *(f"series-{slot}" for slot in range(8)))
COLOURS = {name: f"#0101{number:02x}" for number, name in enumerate(_VARIABLES)}
"""Stand-ins, each replaced by the CSS variable of its name."""

_STYLE = {"lines.linewidth": 1.3, "path.simplify_threshold": 0.3}
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))
_SPARE_IN_PATHS = re.compile(r"(?<=\.\d)\d+|\s+(?=[A-Za-z])|(?<=[A-Z]) ")


@dataclass(frozen=True)
class Plot:
    title: str
    note: str
    svg: Markup


class Easel:
    """matplotlib scales the axes and draws the lines. Its own ticks are slow, so a template draws those."""

    def __init__(self) -> None:
        self.wipe()

    def wipe(self) -> None:
        self._lines: list[Line2D] = []
        self.extent = Bbox.null()
        """Of the lines so far."""

    def line(self, x: Array, y: Array, /, **style: Any) -> None:
        self._lines.append(line := Line2D(x, y, **style))
        self.extent.update_from_path(line.get_path(), ignore=False)

    @staticmethod
    def row_height(rows: int) -> float:
        return max(ROW_HEIGHT, (HEIGHT - TOP - BOTTOM) / rows)

    def finish(
        self,
        title: str,
        x: str,
        y: str | Sequence[str],
        note: str = "",
        *,
        equal: bool = False,
        least: float = 0.1,
        decades: bool = False,
    ) -> Plot:
        """Turn what was drawn into a plot, and wipe the easel.

        `y` is a label, or the names of rows at 0, 1, 2... Each axis spans `least` at least, so noise looks flat.
        With `decades`, x holds logarithms.
        """
        x0, y0, x1, y1 = np.nan_to_num(self.extent.extents, posinf=0, neginf=0)
        spans = np.array([1.06 * max(x1 - x0, least), 1.12 * max(y1 - y0, least)])
        left, height, middle = LEFT, HEIGHT, np.array([x0 + x1, y0 + y1]) / 2
        if isinstance(y, str):
            size = np.array([WIDTH - left - RIGHT, height - TOP - BOTTOM])
            spans = size * (spans / size).max() if equal else spans
            rows = _ticks(middle[1], spans[1])
        else:
            rows = {row: name if len(name) <= 20 else f"{name[:9]}…{name[-10:]}" for row, name in enumerate(y)}
            left = 14 + round(5.4 * max(map(len, rows.values())))
            height = round(TOP + BOTTOM + len(y) * self.row_height(len(y)))
            middle[1], spans[1] = (len(y) - 1) / 2, -len(y)
        inner = Bbox([[left, BOTTOM], [WIDTH - RIGHT, height - TOP]])
        to_points = BboxTransform(Bbox([middle - spans / 2, middle + spans / 2]), inner)
        svg = render(
            "plot.html",
            size=(WIDTH, height),
            sides=(left, TOP, WIDTH - RIGHT, height - BOTTOM),
            labels=(x, y if isinstance(y, str) else ""),
            columns=[
                (to_points.transform((at, 0))[0], text) for at, text in _ticks(middle[0], spans[0], decades).items()
            ],
            rows=[(height - to_points.transform((0, at))[1], text) for at, text in rows.items()],
            lines=self._drawn(to_points, height),
        )
        self.wipe()
        return Plot(title, note, svg)

    def _drawn(self, to_points: BboxTransform, height: int) -> Markup:
        text = StringIO()
        renderer = RendererSVG(WIDTH, height, text, metadata=_NO_METADATA)  # type: ignore[no-untyped-call]
        for line in self._lines:
            line.set_transform(to_points)
            line.draw(renderer)
        renderer.finalize()  # type: ignore[no-untyped-call]
        return Markup(_compact(text.getvalue()))


@contextmanager
def easel() -> Iterator[Easel]:
    """Whatever the user's matplotlibrc says, and without changing it for anyone else."""
    style: Any = {**matplotlib.rcParamsDefault, **_STYLE}
    del style["backend"]  # reading it would choose one, by importing pyplot
    with matplotlib.rc_context(style):
        yield Easel()


def _ticks(middle: float, span: float, decades: bool = False) -> dict[float, str]:
    """Round values within a range, each with its label."""
    values = MaxNLocator(5, steps=[1, 2, 5, 10], integer=decades).tick_values(middle - span / 2, middle + span / 2)
    return {at: f"{10**at if decades else round(at, 9) + 0.0:g}" for at in values if abs(at - middle) <= span / 2}


def _compact(svg: str) -> str:
    """The body of the picture, without the groups and digits that the page does not need."""
    body = re.sub(r"</?g\b[^>]*>", "", svg[svg.index("</defs>") + len("</defs>") : svg.rindex("</svg>")])
    body = re.sub(r'(?<= d=")[^"]*', lambda path: _SPARE_IN_PATHS.sub("", path[0]), body)
    body = re.sub(r"(fill|stroke): #0101(..)", lambda found: f"{found[1]}:var(--{_VARIABLES[int(found[2], 16)]})", body)
    return re.sub(r">\s+<", "><", body)
