"""The parts of a document, in plain text, and their Markdown."""

from collections.abc import Iterable
from dataclasses import dataclass

from matplotlib.figure import Figure

from curiosity.report import markup


@dataclass(frozen=True)
class Heading:
    words: str
    depth: int = 2


@dataclass(frozen=True)
class Grid:
    """A table. The columns in `numeric` are set flush right."""

    stem: str
    caption: str
    header: list[str]
    rows: list[list[str]]
    numeric: range = range(0)


@dataclass(frozen=True)
class Chart:
    stem: str
    caption: str
    figure: Figure


type Block = Heading | Grid | Chart | str


def as_markdown(blocks: Iterable[Block]) -> str:
    return markup.join(map(_markdown, blocks)) + "\n"


def _markdown(block: Block) -> str:
    match block:
        case Heading(words, depth):
            return f"{'#' * depth} {markup.text(words)}"
        case Grid(_, caption, header, rows):
            head, *body = ([markup.text(cell) for cell in row] for row in (header, *rows))
            return markup.join([markup.text(caption), markup.table(head, body)])
        case Chart(stem, caption):
            return markup.join([f"![{stem}](figures/{stem}.png)", markup.text(caption)])
    return markup.text(block)
