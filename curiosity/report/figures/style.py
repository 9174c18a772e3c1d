"""Colours, type and sizes. Lengths are in points, and a figure is as wide as a page of text."""

import textwrap
from typing import Any

from matplotlib.figure import Figure

from curiosity.report.markup import one_line

WIDTH = 900
FONT = 11
SMALL = 9.5
INK, MUTED, RULE = "#1f2328", "#59636e", "#d1d9e0"
REGION, REGION_EDGE = "#dcefe6", "#6fae93"
# From Okabe and Ito's palette, which readers with colour blindness can tell apart.
SERIES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000")
VERDICT_COLOURS = {"supported": "#00795a", "refuted": "#c4410a", "inconclusive": "#59636e"}

STYLE: dict[str, Any] = {
    "text.parse_math": False,  # A dollar sign in a name is a dollar sign.
    "text.color": INK,
    "font.size": FONT,
    "axes.titlesize": FONT,
    "axes.edgecolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelsize": SMALL,
    "ytick.labelsize": SMALL,
    "legend.frameon": False,
}

_POINTS_AN_INCH = 72
_PIXELS_A_POINT = 1.5
_CHARACTER_WIDTH = 0.56  # of the font size, on average


def new_figure(height: float) -> Figure:
    size = (WIDTH / _POINTS_AN_INCH, height / _POINTS_AN_INCH)
    return Figure(figsize=size, dpi=_POINTS_AN_INCH * _PIXELS_A_POINT)


def text_width(line: str, size: float = FONT) -> float:
    return len(line) * size * _CHARACTER_WIDTH


def wrap(words: str, width: float, lines: int, size: float = FONT) -> list[str]:
    characters = max(2, int(width / text_width(" ", size)))
    return textwrap.wrap(one_line(words), characters, max_lines=lines, placeholder="…")


def fit(words: str, width: float, size: float = FONT) -> str:
    """One line, shortened in the middle, since labels often differ only at their ends."""
    line, characters = one_line(words), max(3, int(width / text_width(" ", size)))
    half = (characters - 1) // 2
    return line if len(line) <= characters else f"{line[:half]}…{line[-half:]}"
