"""Figures as wide as one column of a two-column paper, with type of 7 points or more."""

import math
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import takewhile
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from curiosity.aggregate.measures import Bounded, Trace
from curiosity.aggregate.ranking import Pairing
from curiosity.report.figures.style import INK, MUTED, RULE, SERIES, STYLE, fit, text_width
from curiosity.report.markup import one_line

_WIDTH = 3.25  # inches
_TYPE = 7
_LONG_NAME = 22
_MARKERS = "osD^vPX*"
_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
_PAPER = {
    **dict.fromkeys(("xtick.labelsize", "ytick.labelsize", "legend.fontsize"), _TYPE),
    **dict.fromkeys(("font.size", "axes.titlesize", "axes.labelsize"), _TYPE + 1),
    **dict.fromkeys(("xtick.labelcolor", "ytick.labelcolor"), INK),
    "axes.formatter.limits": (-3, 5),
    "axes.axisbelow": True,
    "grid.color": RULE,
    "grid.linewidth": 0.4,
    "pdf.fonttype": 42,  # Publishers refuse matplotlib's usual Type 3 fonts.
    "savefig.dpi": 300,
}

type Looks = Mapping[str, dict[str, Any]]


@contextmanager
def paper_style() -> Iterator[None]:
    """Both drawing and saving need it."""
    with matplotlib.style.context(["default", STYLE, _PAPER]), warnings.catch_warnings():
        # A character that the font lacks is drawn as a box; the Markdown still has it.
        warnings.filterwarnings("ignore", message="Glyph .* missing from")
        yield


def looks_of(arms: Sequence[str]) -> Looks:
    """Arms differ in marker and dashes as well as in colour, so that grey print shows them too."""
    return {
        name: {
            "label": label,
            "color": SERIES[n % len(SERIES)],
            "marker": _MARKERS[n % len(_MARKERS)],
            "linestyle": _DASHES[n % len(_DASHES)],
        }
        for n, (name, label) in enumerate(zip(arms, _short_names(arms), strict=True))
    }


def aggregate_chart(panels: Mapping[str, Mapping[str, Bounded]], looks: Looks) -> Figure:
    """A panel for each title, and in it a row for each arm."""
    names = list(next(iter(panels.values())))
    labels = [looks[name]["label"] for name in names]
    columns = 1 if len(panels) == 3 or max(map(len, labels)) > 12 else 2
    rows = math.ceil(len(panels) / columns)
    figure = _figure(rows * (0.45 + _rows_height(labels)))
    grid = figure.subplots(rows, columns, sharey=True, squeeze=False)
    for axes, (title, found) in zip(grid.flat, panels.items(), strict=True):
        _interval_rows(axes, labels, list(found.values()), [looks[name] for name in names])
        axes.set_title(title)
        axes.xaxis.set_major_locator(MaxNLocator(6 // columns, steps=[1, 2, 2.5, 5, 10]))
    return figure


def improvement_chart(pairs: Sequence[Pairing], arms: Looks) -> Figure:
    names = [(arms[pair.first]["label"], arms[pair.second]["label"]) for pair in pairs]
    joint = "\n> " if max(len(a + b) for a, b in names) > _LONG_NAME else " > "
    labels = [joint.join(pair) for pair in names]
    figure = _figure(0.5 + _rows_height(labels))
    axes = figure.subplots()
    looks = [
        {"color": SERIES[0], "marker": "o", "markerfacecolor": SERIES[0] if p.ahead else "white"}
        for p in pairs
    ]
    axes.axvline(0.5, color=MUTED, linewidth=0.7, linestyle="--")
    axes.set_xlim(min(0.45, *(pair.low for pair in pairs)) - 0.03, 1.03)
    _interval_rows(axes, labels, pairs, looks)
    axes.set_xlabel("Probability of improvement")
    return figure


def profile_chart(traces: Mapping[str, Trace], looks: Looks, score: str) -> Figure:
    figure, axes = _lines(traces, looks)
    axes.set(xlabel=_label(f"Threshold of {score}", 44), ylabel="Share of runs above it")
    axes.set_ylim(-0.02, 1.02)
    return figure


def efficiency_chart(traces: Mapping[str, Trace], looks: Looks, score: str, steps: bool) -> Figure:
    figure, axes = _lines(traces, looks)
    axes.set_xlabel("Steps" if steps else "Share of each task's steps")
    axes.set_ylabel(_label(f"IQM of {score}", 32))
    axes.xaxis.set_major_formatter(EngFormatter(sep="") if steps else PercentFormatter(1))
    return figure


def _figure(height: float) -> Figure:
    return Figure(figsize=(_WIDTH, height), layout="constrained")


def _label(words: str, characters: int) -> str:
    return fit(words, text_width("x" * characters) + 1)


def _short_names(arms: Sequence[str]) -> list[str]:
    """Long names lose the words that all share, and if need be their middles."""
    if max(map(len, arms)) <= _LONG_NAME:
        return [one_line(name) for name in arms]
    words = [re.findall(r"[^_/, ]+|.", one_line(name)) for name in arms]
    if len(arms) > 1:
        start, end = (
            len(list(takewhile(lambda column: len(set(column)) == 1, zip(*rows, strict=False))))
            for rows in (words, map(reversed, words))
        )
        if start + end < min(map(len, words)):
            words = [["…" * bool(start), *w[start : len(w) - end], "…" * bool(end)] for w in words]
    short = [_label("".join(parts), _LONG_NAME) for parts in words]
    if len(set(short)) == len(short):
        return short
    return [f"{row}. {name}" for row, name in enumerate(short, start=1)]  # its row in the tables


def _rows_height(labels: Sequence[str]) -> float:
    return len(labels) * (0.02 + 0.135 * max(1 + label.count("\n") for label in labels))


def _interval_rows(
    axes: Axes, labels: Sequence[str], rows: Sequence[Bounded | Pairing], looks: Sequence[dict]
) -> None:
    """An open end is a dotted line to the panel's edge."""
    for y, (row, look) in enumerate(zip(rows, looks, strict=True)):
        ends = [end if math.isfinite(end) else row.estimate for end in (row.low, row.high)]
        axes.plot(ends, [y, y], color=look["color"], linewidth=1.6, solid_capstyle="butt")
        axes.plot(row.estimate, y, **look, markersize=4, zorder=3)
    edges = axes.set_xlim(axes.get_xlim())
    for y, (row, look) in enumerate(zip(rows, looks, strict=True)):
        for end, edge in zip((row.low, row.high), edges, strict=True):
            if math.isinf(end):
                start = np.clip(row.estimate, *edges)
                axes.plot([start, edge], [y, y], ":", color=look["color"], linewidth=0.9)
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")


def _lines(traces: Mapping[str, Trace], looks: Looks) -> tuple[Figure, Axes]:
    labels = [looks[name]["label"] for name in traces]
    most = min(3, max(1, 50 // (max(map(len, labels)) + 7)))
    columns = math.ceil(len(labels) / math.ceil(len(labels) / most))
    figure = _figure(2.2 + _rows_height(labels[: math.ceil(len(labels) / columns)]))
    axes, lines, shade = figure.subplots(), [], min(0.16, 0.45 / len(traces))
    for place, (name, trace) in enumerate(traces.items()):
        every = max(1, len(trace.x) // 6)
        marked = (place * every // len(traces), every)  # staggered, so that none hides another
        look = looks[name]
        lines += axes.plot(trace.x, trace.estimate, **look, lw=1.1, ms=3.2, markevery=marked)
        axes.fill_between(trace.x, trace.low, trace.high, color=look["color"], alpha=shade, lw=0)
        for run in trace.runs:
            axes.plot(trace.x, run, color=look["color"], alpha=0.35, lw=0.4)
    axes.grid()
    axes.margins(x=0.01)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    figure.legend(
        lines, labels, loc="outside upper center", ncols=columns, handlelength=3, columnspacing=1.2
    )
    return figure, axes
