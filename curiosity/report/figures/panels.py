"""Figures made of panels: curves with their bands, and heat-maps."""

import math
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from curiosity.report.figures import style
from curiosity.report.figures.style import MUTED, WIDTH, fit
from curiosity.report.numbers import Scale

_PUBLISHED: dict[str, Any] = {"marker": "D", "markersize": 6, "mfc": "none", "linestyle": ""}
_LEGEND_COLUMNS = 4
_PANEL_HEIGHT = 180
_WALL = "#8c959f"


def curves(data: dict[str, Any]) -> Figure:
    panels = data["panels"]
    every_curve = [curve for panel in panels for curve in panel["curves"]]
    labels = list(dict.fromkeys(curve["label"] for curve in every_curve))
    looks = {label: _look(index) for index, label in enumerate(labels)}
    handles = [Line2D([], [], **look) for look in looks.values()]
    levels = list(dict.fromkeys(name for panel in panels for name in panel["lines"]))
    handles += [Line2D([], [], **_level(index)) for index in range(len(levels))]
    if any(curve["published"] for curve in every_curve):
        handles.append(Line2D([], [], color=style.INK, **_PUBLISHED))
        levels.append("published runs")
    room = WIDTH / min(len(handles), _LEGEND_COLUMNS) - 55
    names = [fit(name, room) for name in labels + levels]

    legend_height = 14 + 17 * math.ceil(len(names) / _LEGEND_COLUMNS)
    figure, grid = _grid(len(panels), most_columns=4, widest=700, top=legend_height)
    figure.legend(handles, names, loc="upper left", ncols=_LEGEND_COLUMNS)
    for axes, panel in zip(grid, panels, strict=True):
        for curve in panel["curves"]:
            _curve(axes, curve, looks[curve["label"]])
        for name, height in panel["lines"].items():
            axes.axhline(height, **_level(levels.index(name)))
        values = [y for curve in panel["curves"] for y in curve["middle"] if 0 < y < math.inf]
        if data["log"] and values:
            axes.set_yscale("log")
        _ticks(axes.yaxis, Scale.of(data["unit"]), *axes.get_ylim())
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:,.10g}"))
        _label(axes, panel["title"], data["xlabel"])
    for axes in grid:
        if axes.get_position().x0 == grid[0].get_position().x0:
            axes.set_ylabel(fit(data["ylabel"], 190))
            axes.yaxis.set_label_coords(-48 / (axes.get_position().width * WIDTH), 0.5)
    return figure


def heatmaps(data: dict[str, Any]) -> Figure:
    panels = data["panels"]
    grids = [np.ma.masked_invalid(np.array(panel["grid"], float)) for panel in panels]
    widest = _PANEL_HEIGHT * max(1, grids[0].shape[1] / grids[0].shape[0])
    figure, grid = _grid(len(panels), most_columns=3, widest=widest, top=4, right=130, gutter=16)
    norm = _norm(np.concatenate([g.compressed() for g in grids]), data["log"], data["centre"])
    name = "viridis" if data["centre"] is None else "RdBu_r"
    colours = colormaps[name].with_extremes(bad=_WALL)
    for axes, panel, values in zip(grid, panels, grids, strict=True):
        image = axes.imshow(values, cmap=colours, norm=norm, interpolation="nearest")
        axes.set_axis_off()
        _label(axes, panel["title"], "")
        for landmark, (column, row) in data["landmarks"].items():
            axes.text(column, row, fit(landmark, 120), ha="center", va="center", color="white")
    last = max((axes.get_position(original=True) for axes in grid), key=lambda box: box.x1)
    bar = figure.colorbar(image, figure.add_axes((last.x1 + 0.02, last.y0, 0.014, last.height)))
    bar.set_label("\n".join(style.wrap(data["ylabel"], 190, lines=2)))
    _ticks(bar.ax.yaxis, Scale.of(data["unit"]), *bar.ax.get_ylim())
    return figure


def _grid(
    count: int, most_columns: int, widest: float, top: float, right: float = 20, gutter: float = 45
) -> tuple[Figure, list[Axes]]:
    """Panels at fixed places: a layout engine would take longer than the drawing."""
    rows = math.ceil(count / most_columns)
    columns = math.ceil(count / rows)
    left, above, height, below = gutter + 25, 22, _PANEL_HEIGHT, gutter
    width = min(widest, (WIDTH - left - right - gutter * (columns - 1)) / columns)
    total = top + rows * (above + height + below)
    figure = style.new_figure(total)
    grid = []
    for row, column in (divmod(index, columns) for index in range(count)):
        x, y = left + column * (width + gutter), top + row * (above + height + below) + above
        box = (x / WIDTH, 1 - (y + height) / total, width / WIDTH, height / total)
        grid.append(figure.add_axes(box))
    return figure, grid


def _label(axes: Axes, title: str, xlabel: str) -> None:
    width = axes.get_position(original=True).width * WIDTH
    axes.set_title(fit(title, width), y=1)
    axes.set_xlabel(fit(xlabel, width))
    axes.xaxis.set_label_coords(0.5, -0.13)


def _look(index: int) -> dict[str, Any]:
    turn, colour = divmod(index, len(style.SERIES))
    return {"color": style.SERIES[colour], "linestyle": ("-", "--", ":")[turn % 3]}


def _level(index: int) -> dict[str, Any]:
    return {"color": MUTED, "linewidth": 0.9, "linestyle": ("--", ":", "-.")[index % 3]}


def _curve(axes: Axes, curve: dict[str, Any], look: dict[str, Any]) -> None:
    x, ends = curve["x"], curve["published"]
    axes.fill_between(x, curve["low"], curve["high"], color=look["color"], alpha=0.2, linewidth=0)
    axes.plot(x, curve["middle"], linewidth=1.8, marker="." if len(x) < 12 else "", **look)
    if "mean" in curve:
        axes.plot(x, curve["mean"], linewidth=0.6, **look)
    if ends and x:
        axes.plot([x[-1]] * len(ends), ends, color=look["color"], **_PUBLISHED)


def _ticks(axis: Axis, scale: Scale, low: float, high: float) -> None:
    if axis.get_scale() == "log" and high > 2.5 * low:
        steps = (1, 1.5, 2, 3, 5, 7) if high < 10 * low else (1, 2, 5) if high < 200 * low else (1,)
        axis.set_major_locator(LogLocator(subs=steps))
    else:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda y, _: scale.write(y, digits=6)))


def _norm(values: np.ndarray, log: bool, centre: float | None) -> Normalize:
    """A colour scale that holds the values, and is symmetric about the centre if there is one."""
    values = values[values > 0] if log else values
    if not values.size:
        return Normalize(0, 1)
    low, high = values.min(), values.max()
    if centre is not None and log:
        reach = max(high / centre, centre / low)
        low, high = centre / reach, centre * reach
    elif centre is not None:
        reach = max(high - centre, centre - low)
        low, high = centre - reach, centre + reach
    return LogNorm(low, high) if log else Normalize(low, high)
