"""A drawing surface for figures made of many small scales, each of which would be a slow Axes."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D

from curiosity.report.figures.style import FONT, INK, MUTED, RULE, SMALL, WIDTH, fit, new_figure
from curiosity.report.numbers import Scale


class Page:
    """Marks at points from the top left corner, gathered so that like ones are drawn at once."""

    def __init__(self) -> None:
        self._boxes: dict[str, list[Any]] = defaultdict(list)
        self._lines: dict[tuple[str, float], list[Any]] = defaultdict(list)
        self._marks: dict[tuple[tuple[str, Any], ...], list[Any]] = defaultdict(list)
        self._texts: list[tuple[float, float, str, dict[str, Any]]] = []

    def box(self, left: float, right: float, top: float, bottom: float, colour: str) -> None:
        self._boxes[colour].append([(left, top), (right, top), (right, bottom), (left, bottom)])

    def line(
        self, x: tuple[float, float], y: tuple[float, float], colour: str, width: float
    ) -> None:
        self._lines[colour, width].append(list(zip(x, y, strict=True)))

    def mark(self, x: float, y: float, **style: Any) -> None:
        self._marks[tuple(style.items())].append((x, y))

    def text(
        self, x: float, y: float, words: str, size: float = FONT, colour: str = INK, **style: Any
    ) -> None:
        if words:
            self._texts.append((x, y, words, {"size": size, "color": colour, **style}))

    def figure(self, height: float) -> Figure:
        figure = new_figure(height)
        points = Affine2D().scale(1 / WIDTH, -1 / height).translate(0, 1) + figure.transFigure
        for colour, boxes in self._boxes.items():
            figure.add_artist(PolyCollection(boxes, facecolors=colour, transform=points))
        for (colour, width), lines in self._lines.items():
            # Thick lines carry the data, so they go on top.
            options: dict[str, Any] = {"colors": colour, "linewidths": width, "zorder": 1 + width}
            figure.add_artist(LineCollection(lines, transform=points, **options))
        for style, places in self._marks.items():
            x, y = zip(*places, strict=True)
            figure.add_artist(Line2D(x, y, linestyle="", transform=points, zorder=9, **dict(style)))
        for left, middle, words, look in self._texts:
            baseline = middle + 0.35 * look["size"]
            figure.text(left, baseline, words, transform=points, **look)
        return figure


class Ruler:
    """A linear scale between two points of a sheet that holds all the given finite values."""

    def __init__(self, left: float, right: float, values: Iterable[float | None]) -> None:
        finite = [value for value in values if value is not None and math.isfinite(value)] or [0.0]
        low, high = min(finite), max(finite)
        margin = 0.1 * ((high - low if not math.isclose(low, high) else abs(high)) or 1)
        self.left, self.right = left, right
        self.low, self.high = low - margin, high + margin

    def __call__(self, value: float) -> float:
        share = min(1.0, max(0.0, (value - self.low) / (self.high - self.low)))
        return self.left + share * (self.right - self.left)

    def draw(self, sheet: Page, y: float, scale: Scale, title: str = "") -> None:
        sheet.line((self.left, self.right), (y, y), RULE, 0.8)
        for tick in MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(self.low, self.high):
            if self.low <= tick <= self.high:
                x = self(tick)
                sheet.line((x, x), (y, y + 3), MUTED, 0.6)
                sheet.text(x, y + 9, scale.write_shown(tick, digits=8), SMALL, MUTED, ha="center")
        title = fit(title, self.right - self.left, SMALL)
        sheet.text((self.left + self.right) / 2, y + 22, title, SMALL, MUTED, ha="center")
