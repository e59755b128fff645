"""Small SVG plots from matplotlib, coloured by the page's style sheet so that they follow light and dark."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from io import StringIO
from typing import Any

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator

from harness.frames import Array

WIDTH, HEIGHT = 320, 190
"""In points, which the page shows at about one pixel each."""
ROW_HEIGHT, TOP, BOTTOM, LEFT, RIGHT = 13, 6, 34, 46, 10

_VARIABLES = ("ink", "muted", "line", "fail", "warn", *(f"series-{slot}" for slot in range(8)))
COLOURS = {name: f"#0101{number:02x}" for number, name in enumerate(_VARIABLES)}
"""Stand-ins, each replaced by the CSS variable of its name."""

_STYLE = {
    "svg.fonttype": "none",
    "font.size": 10,
    "text.parse_math": False,  # names are users' text
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.labelcolor": COLOURS["muted"],
    "grid.color": COLOURS["line"],
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.3,
    "path.simplify_threshold": 0.3,
    **{f"{axis}tick.labelcolor": COLOURS["muted"] for axis in "xy"},
    "xtick.bottom": False,
    "ytick.left": False,
    **{f"axes.spines.{side}": False for side in ("left", "right", "top", "bottom")},
}
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))
_SPARE_IN_PATHS = re.compile(r"(?<=\.\d)\d+|\s+(?=[A-Za-z])|(?<=[A-Z]) ")


@dataclass(frozen=True)
class Plot:
    title: str
    note: str
    svg: Markup


class Easel:
    """One figure, used for every plot: making axes and ticks costs several times more than drawing them."""

    def __init__(self) -> None:
        self._figure = Figure(dpi=72, frameon=False)
        self.axes: Axes = self._figure.add_axes((0, 0, 1, 1), frameon=False)
        self.axes.set_autoscale_on(False)

    def line(self, x: Array, y: Array, /, **style: Any) -> None:
        self.axes.add_line(Line2D(x, y, **style))

    def wipe(self) -> None:
        for line in list(self.axes.lines):
            line.remove()
        self.axes.relim()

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
        """Turn what was drawn into a plot, and wipe the axes.

        `y` is a label, or the names of rows at 0, 1, 2... Each axis spans `least` at least, so noise looks flat.
        With `decades`, x holds logarithms.
        """
        axes, (x0, y0, x1, y1) = self.axes, np.nan_to_num(self.axes.dataLim.extents, posinf=0, neginf=0)
        left, height = LEFT, HEIGHT
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=decades))
        axes.xaxis.set_major_formatter(FuncFormatter((lambda x, _: f"{10**x:g}") if decades else _number))
        spans = [1.06 * max(x1 - x0, least), 1.12 * max(y1 - y0, least)]
        if isinstance(y, str):
            axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
            axes.yaxis.set_major_formatter(FuncFormatter(_number))
            if equal:
                shape = (WIDTH - left - RIGHT) / (height - TOP - BOTTOM)
                spans = [max(spans[0], spans[1] * shape), max(spans[1], spans[0] / shape)]
            axes.set_ylim((y0 + y1 - spans[1]) / 2, (y0 + y1 + spans[1]) / 2)
        else:
            names = [name if len(name) <= 20 else f"{name[:9]}…{name[-10:]}" for name in y]
            left, height = (
                14 + round(5.4 * max(map(len, names))),
                round(TOP + BOTTOM + len(y) * self.row_height(len(y))),
            )
            axes.yaxis.set_major_locator(FixedLocator(range(len(y))))
            axes.yaxis.set_major_formatter(FuncFormatter(lambda row, _: names[int(row)]))
            axes.set_ylim(len(y) - 0.5, -0.5)
        axes.set_xlim((x0 + x1 - spans[0]) / 2, (x0 + x1 + spans[0]) / 2)
        svg = self._draw(x, y if isinstance(y, str) else "", left, height)
        self.wipe()
        return Plot(title, note, svg)

    def _draw(self, x: str, y: str, left: int, height: int) -> Markup:
        axes, inner = self.axes, (WIDTH - left - RIGHT, height - TOP - BOTTOM)
        self._figure.set_size_inches(WIDTH / 72, height / 72)
        axes.set_position((left / WIDTH, BOTTOM / height, inner[0] / WIDTH, inner[1] / height))
        axes.set_xlabel(x)
        axes.set_ylabel(y)
        # Placing the labels, and drawing the artists directly, spares matplotlib from measuring every tick twice.
        axes.xaxis.set_label_coords(0.5, -21 / inner[1])
        axes.yaxis.set_label_coords(-34 / inner[0], 0.5)
        text = StringIO()
        renderer = RendererSVG(WIDTH, height, text, metadata=_NO_METADATA)  # type: ignore[no-untyped-call]
        for artist in (axes.xaxis, axes.yaxis, *axes.lines):
            artist.draw(renderer)
        renderer.finalize()  # type: ignore[no-untyped-call]
        return Markup(f'<svg viewBox="0 0 {WIDTH} {height}" role="img">{_compact(text.getvalue())}')


@contextmanager
def easel() -> Iterator[Easel]:
    """Whatever the user's matplotlibrc says, and without changing it for anyone else."""
    style: Any = {**matplotlib.rcParamsDefault, **_STYLE}
    del style["backend"]  # reading it would choose one, by importing pyplot
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text, in its own fonts
        yield Easel()


def _number(value: float, _position: int) -> str:
    return f"{round(value, 9) + 0.0:g}"


def _compact(svg: str) -> str:
    """The body of the picture, without ids, clipping and digits that the page does not need."""
    body = svg[svg.index("</defs>") + len("</defs>") :]
    body = re.sub(r'(?s)<defs>\s*<clipPath.*?</defs>|</?g\b[^>]*>| clip-path="[^"]*"|font[-a-z]*: [^;"]*;? ?', "", body)
    body = re.sub(r'(?<= d=")[^"]*', lambda path: _SPARE_IN_PATHS.sub("", path[0]), body)
    body = re.sub(r"(fill|stroke): #0101(..)", lambda found: f"{found[1]}:var(--{_VARIABLES[int(found[2], 16)]})", body)
    return re.sub(r">\s+<", "><", body)
