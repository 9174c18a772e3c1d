"""Figures made of rows: the forest plot, a claim's seeds beside its intervals, and fidelity."""

import math
from itertools import groupby
from statistics import median
from typing import Any

from matplotlib.figure import Figure

from curiosity.report.figures import style
from curiosity.report.figures.marks import IntervalRow, Strip
from curiosity.report.figures.sheet import Page, Ruler
from curiosity.report.figures.style import INK, MUTED, SMALL, WIDTH, fit, text_width

_MARGIN = 8
_TOP = 30
_ROW = 16
_STRIP = 20
_TICKS = 20
_TICKS_AND_TITLE = 36
_SEED = {"marker": "o", "markersize": 5, "color": style.SERIES[0], "alpha": 0.55, "mew": 0}
_PUBLISHED = {"marker": "D", "markersize": 6, "color": INK, "markerfacecolor": "none", "mew": 1}
_MEDIAN = {"marker": "|", "markersize": 15, "color": style.SERIES[5], "mew": 2}
_ESTIMATE = {"marker": "o", "markersize": 6.5, "mew": 0}
_GOLDEN_RATIO = (1 + math.sqrt(5)) / 2


def forest(groups: list[dict[str, Any]]) -> Figure:
    sheet, y = Page(), float(_TOP)
    everything = [row for group in groups for row in group["rows"]]
    _legend(sheet, intervals=True, published=any(row.published is not None for row in everything))
    for group in groups:
        sheet.line((_MARGIN, WIDTH - _MARGIN), (y, y), style.RULE, 0.5)
        top = y = y + 5
        label_width = min(150, max(text_width(row.label, SMALL) for row in group["rows"]))
        lines = style.wrap(group["statement"], 370 - label_width, lines=4)
        for index, line in enumerate(lines):
            sheet.text(_MARGIN, top + _ROW / 2 + 13.5 * index, line)
        for _, alike in groupby(group["rows"], lambda row: (row.quantity, row.scale)):
            rows = list(alike)
            ruler = _interval_ruler(395, 640, rows)
            for row in rows:
                middle = y + _ROW / 2
                sheet.text(388, middle, fit(row.label, 150, SMALL), SMALL, MUTED, ha="right")
                _interval(sheet, ruler, row, y, y + _ROW)
                # Numbers are set smaller if they must be, and never cut short.
                sheet.text(652, middle, row.numbers, min(SMALL, 175 / text_width(row.numbers, 1)))
                colour = style.VERDICT_COLOURS[row.verdict]
                sheet.text(WIDTH - _MARGIN, middle, row.verdict, SMALL, colour, ha="right")
                y += _ROW
            ruler.draw(sheet, y, rows[0].scale)
            sheet.text(652, y + 9, fit(rows[0].quantity, 240, SMALL), SMALL, MUTED)
            y += _TICKS
        y = max(y, top + 13.5 * len(lines) + 6)
    return sheet.figure(y + _MARGIN)


def findings(cells: list[dict[str, Any]]) -> Figure:
    sheet, y = Page(), float(_TOP)
    every_strip = [strip for cell in cells for strip in cell["strips"]]
    published = any(cell["interval"].published is not None for cell in cells)
    published |= any(strip.published for strip in every_strip)
    _legend(sheet, seeds=True, intervals=True, published=published)
    for _, alike in groupby(
        cells, lambda cell: (cell["interval"].quantity, cell["interval"].scale)
    ):
        group = list(alike)
        strips = [strip for cell in group for strip in cell["strips"]]
        seed_ruler = _seed_ruler(strips, 590, labelled=every_strip)
        ruler = _interval_ruler(615, 820, [cell["interval"] for cell in group])
        for cell in group:
            row, top = cell["interval"], y
            for strip in cell["strips"]:
                _strip(sheet, seed_ruler, strip, y, alike=strips)
                y += _STRIP
            _interval(sheet, ruler, row, top, y)
            colour = style.VERDICT_COLOURS[row.verdict]
            sheet.text(WIDTH - _MARGIN, (top + y) / 2, row.verdict, SMALL, colour, ha="right")
            y += 6
        seed_ruler.draw(sheet, y, strips[0].scale, strips[0].quantity)
        ruler.draw(sheet, y, row.scale, row.quantity)
        y += _TICKS_AND_TITLE
    return sheet.figure(y)


def seeds(strips: list[Strip]) -> Figure:
    sheet, y = Page(), float(_TOP)
    _legend(sheet, seeds=True, published=True)
    for _, alike in groupby(strips, lambda strip: (strip.quantity, strip.scale)):
        group = list(alike)
        ruler = _seed_ruler(group, WIDTH - 30, labelled=strips)
        for strip in group:
            _strip(sheet, ruler, strip, y, alike=group)
            y += _STRIP
        ruler.draw(sheet, y, group[0].scale, group[0].quantity)
        y += _TICKS_AND_TITLE
    return sheet.figure(y)


def _interval_ruler(left: float, right: float, rows: list[IntervalRow]) -> Ruler:
    values = [x for row in rows for x in (row.estimate, row.published, *row.ends, *row.region)]
    return Ruler(left, right, values)


def _seed_ruler(strips: list[Strip], right: float, labelled: list[Strip]) -> Ruler:
    """A scale for the strips, which starts where the longest label of the figure ends."""
    longest = max(text_width(strip.label, SMALL) for strip in labelled)
    left = min(370, max(160, longest + 3 * _MARGIN))
    return Ruler(left, right, [x for strip in strips for x in strip.values + strip.published])


def _interval(sheet: Page, ruler: Ruler, row: IntervalRow, top: float, bottom: float) -> None:
    y, colour = (top + bottom) / 2, style.VERDICT_COLOURS[row.verdict]
    sheet.box(ruler(row.region[0]), ruler(row.region[1]), top, bottom, style.REGION)
    for edge in filter(math.isfinite, row.region):
        sheet.line((ruler(edge), ruler(edge)), (top, bottom), style.REGION_EDGE, 1)
    sheet.line((ruler(row.ends[0]), ruler(row.ends[1])), (y, y), colour, 2)
    for end in filter(math.isinf, row.ends):
        sheet.mark(ruler(end), y, marker=">" if end > 0 else "<", markersize=5, color=colour)
    if math.isfinite(row.estimate):
        sheet.mark(ruler(row.estimate), y, color=colour, **_ESTIMATE)
    if row.published is not None:
        sheet.mark(ruler(row.published), y, **_PUBLISHED)


def _strip(sheet: Page, ruler: Ruler, strip: Strip, top: float, alike: list[Strip]) -> None:
    y = top + _STRIP / 2
    label = fit(strip.label, ruler.left - 2 * _MARGIN, SMALL)
    sheet.text(ruler.left - _MARGIN, y, label, SMALL, ha="right")
    sheet.line((ruler.left, ruler.right), (y, y), style.RULE, 0.5)
    for index, value in enumerate(strip.values):
        # An even scatter that needs no random numbers, so that equal values do not hide each other.
        offset = ((index * _GOLDEN_RATIO + 0.5) % 1 - 0.5) * _STRIP * 0.6
        off_scale = {"marker": ">" if value > 0 else "<"} if math.isinf(value) else {}
        sheet.mark(ruler(value), y + offset, **(_SEED | off_scale))
    if {x for other in alike for x in other.values + other.published} <= {0, strip.scale.shown(1)}:
        # A pile of equal dots cannot be counted.
        tally = f"{sum(map(bool, strip.values))} of {len(strip.values)} seeds"
        sheet.text((ruler.left + ruler.right) / 2, y - 6, tally, SMALL, MUTED, ha="center")
    elif not math.isnan(middle := median(strip.values)):
        sheet.mark(ruler(middle), y, **_MEDIAN)
    for value in strip.published:
        sheet.mark(ruler(value), y, **_PUBLISHED)


def _legend(
    sheet: Page, seeds: bool = False, intervals: bool = False, published: bool = False
) -> None:
    x, y = float(_MARGIN + 10), 13

    def name(words: str) -> float:
        sheet.text(x + 15, y, words, SMALL, MUTED)
        return x + 45 + text_width(words, SMALL)

    if seeds:
        sheet.mark(x + 4, y, **_SEED)
        x = name("one seed")
        sheet.mark(x + 4, y, **_MEDIAN)
        x = name("median seed")
    if intervals:
        sheet.line((x - 10, x + 10), (y, y), INK, 2)
        sheet.mark(x, y, color=INK, **_ESTIMATE)
        x = name("estimate and interval")
        sheet.box(x - 10, x + 10, y - 6, y + 6, style.REGION)
        x = name("claimed region")
    if published:
        sheet.mark(x + 4, y, **_PUBLISHED)
        name("published")
