"""What `study.show` recorded, as tables and figures. A test's cells share a figure."""

from typing import Any

import numpy as np

from curiosity.record.queries import values_of, x_of
from curiosity.record.schema import Exhibit, ExhibitSeries, Record
from curiosity.report.figures.gallery import Gallery
from curiosity.report.markup import span, table, text
from curiosity.report.numbers import Scale
from curiosity.report.outline import Topic

_PANELS_A_FIGURE = 12


def describe(record: Record, topic: Topic, gallery: Gallery) -> list[str]:
    groups: dict[tuple[str, str], list[tuple[str, Exhibit]]] = {}
    for claim in topic.claims:
        for exhibit in claim["exhibits"]:
            panels = groups.setdefault((exhibit["kind"], exhibit["title"]), [])
            if all(exhibit != other for _, other in panels):
                panels.append((claim["cell"] or "", exhibit))
    blocks = []
    for (kind, _), panels in groups.items():
        if kind != "numbers":
            for start in range(0, len(panels), _PANELS_A_FIGURE):
                some = panels[start : start + _PANELS_A_FIGURE]
                blocks += _figure(record, f"{topic.slug}-{kind}", some, gallery)
    rows = [
        _number_row(record, cell, exhibit, series)
        for (kind, _), panels in groups.items()
        if kind == "numbers"
        for cell, exhibit in panels
        for series in exhibit["series"]
    ]
    header = ("also measured", "cell", "arm", "median", "mean", "range", "seeds", "published")
    return [*blocks, table(header, rows)] if rows else blocks


def _number_row(record: Record, cell: str, exhibit: Exhibit, series: ExhibitSeries) -> list[str]:
    values, write = np.array(values_of(record, series), float), _scale(exhibit).write
    with np.errstate(invalid="ignore"):
        mean, median = values.mean(), np.median(values)
    cells = [
        exhibit["title"],
        "" if cell == series["label"] else cell,
        series["label"],
        write(median),
        write(mean),
        f"{write(values.min())} to {write(values.max())}",
        len(values),
        ", ".join(map(write, published_runs(exhibit, series))),
    ]
    return [text(cell) for cell in cells]


def published_runs(exhibit: Exhibit, series: ExhibitSeries) -> list[float]:
    return list(exhibit["hints"].get("published", {}).get(series["label"], []))


def _scale(exhibit: Exhibit) -> Scale:
    return Scale.of(exhibit["hints"].get("unit"))


def _figure(
    record: Record, name: str, panels: list[tuple[str, Exhibit]], gallery: Gallery
) -> list[str]:
    first = panels[0][1]
    title = text(first["title"].rstrip("."))
    hints, log = first["hints"], first["hints"].get("log", False)
    everything = [(exhibit, series) for _, exhibit in panels for series in exhibit["series"]]
    seeds = span(len(series["seeds"]) for _, series in everything)
    caption = f"Medians of {seeds} seeds"
    data: dict[str, Any] = {
        "log": log,
        "unit": hints.get("unit"),
        "ylabel": hints.get("ylabel", first["metric"].replace("_", " ")),
    }
    if first["kind"] == "curves":
        caption += ". Bands hold the middle half of the seeds, and thin lines are "
        caption += "geometric means" if log else "means"
        data["xlabel"] = hints.get("xlabel", (first["x"] or "index").replace("_", " "))
        data["panels"] = [
            {
                "title": cell if len(panels) > 1 else "",
                "lines": exhibit["hints"].get("lines", {}),
                "curves": [_curve(record, exhibit, series, log) for series in exhibit["series"]],
            }
            for cell, exhibit in panels
        ]
    else:
        shapes = [{np.shape(g) for g in values_of(record, series)} for _, series in everything]
        if any(len(found) > 1 or 0 in min(found) for found in shapes):
            return [f"**{title}.** Not drawn: the seeds' grids are empty or differ in shape."]
        data |= {"centre": hints.get("centre"), "landmarks": hints.get("landmarks", {})}
        data["panels"] = [
            {"title": series["label"], "grid": _median_grid(values_of(record, series))}
            for _, series in everything
        ]
    image = gallery.add(name, first["kind"], data, first["title"])
    return [f"**{title}.** {caption}.", image]


def _curve(record: Record, exhibit: Exhibit, series: ExhibitSeries, log: bool) -> dict[str, Any]:
    x, curves = on_common_axis(values_of(record, series), x_of(record, series))
    with np.errstate(all="ignore"):
        mean = np.exp(np.log(curves).mean(axis=0)) if log else curves.mean(axis=0)
        low, middle, high = np.quantile(curves, [0.25, 0.5, 0.75], axis=0).tolist()
    return {
        "label": series["label"],
        "x": x.tolist(),
        "middle": middle,
        "low": low,
        "high": high,
        "mean": mean.tolist(),
        "published": published_runs(exhibit, series),
    }


def on_common_axis(curves: list[Any], axes: list[Any] | None) -> tuple[np.ndarray, np.ndarray]:
    """Every seed's curve at the same points, over the stretch that all of them cover."""
    axes = axes or [list(range(len(curve))) for curve in curves]
    if all(axis == axes[0] for axis in axes):
        return np.array(axes[0], float), np.array(curves, float)
    if not all(axes):
        return np.empty(0), np.empty((len(curves), 0))
    start, end = max(map(min, axes)), min(map(max, axes))
    x = np.array([point for point in axes[0] if start <= point <= end], float)
    return x, np.array([np.interp(x, *pair) for pair in zip(axes, curves, strict=True)])


def _median_grid(grids: list[Any]) -> list[list[float]]:
    with np.errstate(all="ignore"):
        return np.median(grids, axis=0).tolist()
