"""Figures as wide as one column of a two-column paper, with type of 7 points or more."""

import math
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import batched
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from curiosity.aggregate.measures import Bounded, Trace
from curiosity.aggregate.ranking import Pairing
from curiosity.report.figures.style import INK, MUTED, RULE, SERIES, STYLE, fit, text_width

_WIDTH = 3.25  # inches
_TYPE = 7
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
            "color": SERIES[n % len(SERIES)],
            "marker": _MARKERS[n % len(_MARKERS)],
            "linestyle": _DASHES[n % len(_DASHES)],
        }
        for n, name in enumerate(arms)
    }


def aggregate_chart(panels: Mapping[str, Mapping[str, Bounded]], looks: Looks) -> Figure:
    """A panel for each title, and in it a row for each arm."""
    names = list(next(iter(panels.values())))
    labels = [_label(name, 20) for name in names]
    columns = 1 if len(panels) == 3 or max(map(len, labels)) > 12 else 2
    rows = math.ceil(len(panels) / columns)
    figure = _figure(rows * (0.45 + _rows_height(labels)))
    grid = figure.subplots(rows, columns, sharey=True, squeeze=False)
    for axes, (title, found) in zip(grid.flat, panels.items(), strict=True):
        _interval_rows(axes, labels, list(found.values()), [looks[name] for name in names])
        axes.set_title(title)
        axes.xaxis.set_major_locator(MaxNLocator(6 // columns, steps=[1, 2, 2.5, 5, 10]))
    return figure


def improvement_chart(pairs: Sequence[Pairing]) -> Figure:
    labels = [f"{_label(p.first, 22)} > {_label(p.second, 22)}" for p in pairs]
    labels = [label.replace(" > ", "\n> ") if len(label) > 24 else label for label in labels]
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
    axes.set_ylabel(_label(f"IQM of {score}", 28))
    axes.xaxis.set_major_formatter(EngFormatter(sep="") if steps else PercentFormatter(1))
    return figure


def _figure(height: float) -> Figure:
    return Figure(figsize=(_WIDTH, height), layout="constrained")


def _label(words: str, characters: int) -> str:
    """On at most two full lines, and shortened in the middle, since sweeps differ at the end."""
    line = fit(words, text_width("x" * (2 * characters - 3)))
    lines = textwrap.wrap(line, characters)
    return "\n".join(
        lines if len(lines) < 3 else map("".join, batched(line, characters, strict=False))
    )


def _rows_height(labels: Sequence[str]) -> float:
    return len(labels) * (0.04 + 0.115 * max(1 + label.count("\n") for label in labels))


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
    labels = [_label(name, 42) for name in traces]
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
    axes.grid()
    axes.margins(x=0.01)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    figure.legend(
        lines, labels, loc="outside upper center", ncols=columns, handlelength=3, columnspacing=1.2
    )
    return figure, axes
