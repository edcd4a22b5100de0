"""What all figures share."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from os.path import commonprefix
from pathlib import Path
from textwrap import fill
from typing import Any, BinaryIO, cast

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator

from crossbf.errors import InputError
from crossbf.records import format_bf
from crossbf.report.figures.fonts import families, known_characters
from crossbf.report.figures.given_axes import GivenAxes
from crossbf.report.wording import printable

# Okabe and Ito's colours. Lines also differ by dash and marker, so that colour is never alone.
BLUE, ORANGE, GREEN, PINK, SKY, AMBER, INK, GREY = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#56B4E9", "#E69F00", "#222222", "#777777"),
)
COLOURS = (BLUE, ORANGE, GREEN, PINK, SKY, AMBER, INK)
# In inches: the width of a journal's page of text.
WIDTH = 7.0
_DASHES = ("-", "--", "-.", ":")
_MARKERS = "os^Dv"
_DPI = 150
_MAX_TICKS = 12
# In natural logs, roughly. A shorter axis of Bayes factors has ticks at 3 as well as at 10.
_FOUR_DECADES = 9
_GIVEN_AXES: ContextVar[Axes | None] = ContextVar("axes", default=None)

_SETTINGS: dict[Any, Any] = {
    **dict.fromkeys(("text.color", "xtick.color", "ytick.color"), INK),
    **dict.fromkeys(("axes.labelcolor", "axes.edgecolor"), INK),
    "axes.axisbelow": True,
    "grid.color": ".8",
    "patch.edgecolor": "white",
    "patch.force_edgecolor": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.titlesize": 11,
    "figure.titlesize": 11,
    "font.size": 10,
    "font.family": families(),
    "legend.frameon": False,
    "legend.fontsize": 9,
    "pdf.fonttype": 42,
    "ps.fonttype": 42,  # or a PDF embeds its font a second time, for the minus sign
    # Users' labels may hold dollar signs.
    "text.parse_math": False,
}


@contextmanager
def styled() -> Iterator[None]:
    """Draw in crossbf's style, and leave the user's own settings as they were."""
    with mpl.rc_context(_SETTINGS):
        yield


def new_figure(height: float = 3.8) -> Figure:
    """Make an empty figure of the common width, and of this height in inches."""
    if (axes := _GIVEN_AXES.get()) is not None:
        return cast(Figure, GivenAxes(axes))
    return Figure(figsize=(WIDTH, height), layout="constrained")


def new_panels(figure: Figure, count: int, n_columns: int, **shared: Any) -> list[Axes]:
    """Divide a figure into so many panels, row by row. Any `shared` axes are as in `subplots`."""
    grid = figure.subplots(math.ceil(count / n_columns), n_columns, squeeze=False, **shared).ravel()
    for spare in grid[count:]:
        spare.remove()
    return list(grid[:count])


def in_axes(axes: Axes, draw: Callable[[], object]) -> Figure:
    """Draw a figure in a caller's own axes, and return the figure that those are in."""
    if not isinstance(axes, Axes):
        raise InputError(f"ax must be one Matplotlib Axes; got {type(axes).__name__}.")
    token = _GIVEN_AXES.set(axes)
    try:
        draw()
    finally:
        _GIVEN_AXES.reset(token)
    return axes.figure.figure  # the whole one, also from a subfigure


@styled()
def save(figure: Figure, stem: Path) -> None:
    """Write a figure as PNG and as PDF, to `stem` with each ending."""
    figure.set_dpi(_DPI)
    # With a layout engine in place, savefig would draw each file twice.
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    figure.savefig(stem.with_suffix(".png"), dpi=_DPI)
    figure.savefig(stem.with_suffix(".pdf"), dpi=_DPI, metadata={"CreationDate": None})


@styled()
def save_png(figure: Figure, file: BinaryIO) -> None:
    """Write a figure to an open file."""
    figure.savefig(file, format="png", dpi=_DPI)


@styled()
def notice(text: str) -> Figure:
    """Make a figure of a sentence, to stand in for one that cannot be drawn."""
    figure = new_figure(1.0)
    figure.text(0.5, 0.5, fill(text, 85), ha="center", va="center", color=GREY)
    return figure


def legible(text: str) -> str:
    """Spell a character that no installed font has by its code, in place of an empty box."""
    return "".join(c if ord(c) in known_characters() else f"<{ord(c):X}>" for c in printable(text))


def short(label: str, width: int = 32) -> str:
    """Shorten a label to `width` characters, by leaving out its middle."""
    text = legible(label)
    return text if len(text) <= width else f"{text[: width // 2]}…{text[1 - width // 2 :]}"


def distinct(labels: Iterable[str], width: int = 32) -> list[str]:
    """Shorten labels so that they still differ: by showing where they part, or by numbers."""
    whole = list(map(legible, labels))
    start = max(len(commonprefix(whole)) - width // 4, 0)  # noqa: RUF071
    for shown in (
        [short(text, width) for text in whole],
        [_excerpt(text, start, width) for text in whole],
    ):
        if len(set(shown)) == len(set(whole)):
            return shown
    return [f"{i}. {short(text, width)}" for i, text in enumerate(whole, start=1)]


def _excerpt(text: str, start: int, width: int) -> str:
    before = "…" if start else ""
    after = "…" if len(text) > start + width else ""
    return f"{before}{text[start : start + width]}{after}"


def wrapped(text: str, width: int = 80) -> str:
    """Break a title into at most three lines of this width."""
    return fill(legible(text), width, max_lines=3, placeholder=" …")


def name_rows(axes: Axes, labels: Sequence[str]) -> None:
    """Label the rows at 0, 1, 2 and so on, from the top down."""
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)


def name_levels(axes: Axes, levels: Sequence[str], room: float) -> None:
    """Label the x axis with a factor's levels, slanted if they take more characters than `room`."""
    ticks = range(0, len(levels), math.ceil(len(levels) / _MAX_TICKS))
    labels = distinct([levels[i] for i in ticks], 24)
    if sum(map(len, labels)) > room:
        axes.set_xticks(ticks, labels, rotation=40, ha="right")
    else:
        axes.set_xticks(ticks, labels)


def dodge(index: int, count: int, width: float) -> float:
    """Give the shift of one of `count` series, which spreads them evenly over this `width`."""
    return width * ((index + 0.5) / count - 0.5)


def line_style(index: int) -> dict[str, Any]:
    """Give the colour, dashes and marker of a figure's line with this index."""
    return {
        "color": COLOURS[index % len(COLOURS)],
        "linestyle": _DASHES[index % len(_DASHES)],
        "marker": _MARKERS[index % len(_MARKERS)],
        "markersize": 4,
    }


def plain_number(log_value: float) -> str:
    """Write a Bayes factor, from its log, as a tick's label: 1/30, 3 or 1e+12."""
    if abs(log_value) < math.log(1e5):
        text = f"{float(f'{math.exp(abs(log_value)):.2g}'):,g}"
        return f"1/{text}" if log_value < -1e-9 else text
    return format_bf(log_value, 1)


def bayes_factor_axis(axes: Axes, label: str) -> None:
    """Label a y axis of natural logs with the Bayes factors themselves, and keep 1 in view."""
    axes.axhline(0, color=GREY, linewidth=0.8, zorder=0)
    low, high = axes.get_ylim()
    # The axis reaches just past 1/3 and 3, where evidence begins to count.
    low, high = min(low, -math.log(3.3)), max(high, math.log(3.3))
    if high - low < _FOUR_DECADES:
        marks = np.log([1, 3, 10, 30, 100, 300, 1000, 3000, 10000])
        ticks = np.union1d(marks, -marks)
        low, high = ticks[ticks <= low + 0.2].max() - 0.2, ticks[ticks >= high - 0.2].min() + 0.2
    else:
        decades = MaxNLocator(7, integer=True).tick_values(low / math.log(10), high / math.log(10))
        ticks = np.array(decades) * math.log(10)
    axes.set_ylim(low, high)
    axes.yaxis.set_major_locator(FixedLocator(list(ticks)))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: plain_number(value)))
    axes.set_ylabel(label)
