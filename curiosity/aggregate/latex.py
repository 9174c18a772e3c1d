"""LaTeX that pdflatex compiles with only booktabs and graphicx, whatever the arms are called."""

import string
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import batched

from curiosity.aggregate.blocks import Block, Chart, Grid, Heading
from curiosity.report.markup import one_line

_ROWS_A_PAGE = 45
_NUMBERS_A_ROW = 5
_LONG_CELL = 40  # characters, past which a column wraps
_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi - pi rho "
    "varsigma sigma tau upsilon varphi chi psi omega"
)
_SIGNS = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    # In braces, so that none joins a neighbour as a ligature, or follows \\ as its argument.
    **{sign: f"{{{sign}}}" for sign in "-[]*'`"},
    **{chr(0x3B1 + n): f"$\\{name}$" for n, name in enumerate(_GREEK.split()) if name != "-"},
    **{
        sign: f"$\\{unicodedata.name(sign).split()[-1].title().replace('Lamda', 'Lambda')}$"
        for sign in "ΓΔΘΛΞΠΣΦΨΩ"
    },
    **{
        sign: f"\\{name}{{}}"
        for sign, name in zip(
            "\\^~<>|ßøØæÆœŒłŁı–—…",
            "textbackslash textasciicircum textasciitilde textless textgreater textbar ss o O ae "  # noqa: SIM905
            "AE oe OE l L i textendash textemdash dots".split(),
            strict=True,
        )
    },
    '"': r"\texttt{\char34}",
    "’": "{'}",
    "−": "$-$",
    "±": r"$\pm$",
    "×": r"$\times$",
    "∞": r"$\infty$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "→": r"$\rightarrow$",
    "µ": r"$\mu$",
    "ϵ": r"$\epsilon$",
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_PREAMBLE = r"""\documentclass{article}
\usepackage{booktabs,graphicx}
\usepackage[margin=2cm]{geometry}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\raggedright
\newsavebox{\shown}
\newcommand{\fitted}[1]{\sbox{\shown}{\small #1}%
  \ifdim\wd\shown>\linewidth\sbox{\shown}{\resizebox{\linewidth}{!}{\usebox{\shown}}}\fi
  \ifdim\dimexpr\ht\shown+\dp\shown\relax>.9\textheight
    \sbox{\shown}{\resizebox*{!}{.9\textheight}{\usebox{\shown}}}\fi
  \usebox{\shown}}
\begin{document}"""


def escaped(words: str) -> str:
    """A character that LaTeX's standard fonts lack is written as its code point."""
    return "".join(map(_character, unicodedata.normalize("NFC", one_line(words))))


def tabular(grid: Grid) -> str:
    """A table's body alone, to `\\input` into a paper."""
    rows = [grid.header, *grid.rows]
    columns = "".join(
        "r" if n in grid.numeric else "p{6cm}" if max(map(len, cells)) > _LONG_CELL else "l"
        for n, cells in enumerate(zip(*rows, strict=True))
    )
    head, *body = (" & ".join(map(escaped, row)) + r" \\" for row in rows)
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule", *body]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def as_latex(blocks: Iterable[Block]) -> str:
    return "\n\n".join([_PREAMBLE, *map(_latex, blocks), "\\end{document}\n"])


def _latex(block: Block) -> str:
    match block:
        case Heading(words, depth):
            return f"\\{'sub' * (depth - 1)}section*{{{escaped(words)}}}"
        case Grid():
            tables = (tabular(page).strip() for page in _pages(block))
            return "\n\n".join(_captioned(table, block.caption) for table in tables)
        case Chart(stem, caption):
            return _captioned(f"\\includegraphics{{figures/{stem}.pdf}}", caption)
    return escaped(block)


def _captioned(content: str, caption: str) -> str:
    """No float, of which LaTeX can hold back only so many."""
    return (
        f"\\begin{{minipage}}{{\\linewidth}}\\centering\n\\fitted{{{content}}}\\par\\smallskip\n"
        f"{{\\small {escaped(caption)}\\par}}\n\\end{{minipage}}\\par\\medskip"
    )


def _pages(grid: Grid) -> Iterator[Grid]:
    for numbers in list(batched(grid.numeric, _NUMBERS_A_ROW, strict=False)) or [()]:
        kept = [n for n in range(len(grid.header)) if n in numbers or n not in grid.numeric]
        header, *rows = ([row[n] for n in kept] for row in (grid.header, *grid.rows))
        numeric = range(grid.numeric.start, grid.numeric.start + len(numbers))
        tallest = max(len(cell) for row in rows for cell in row) // _LONG_CELL + 1
        for some in batched(rows, max(1, _ROWS_A_PAGE // tallest), strict=False):
            yield replace(grid, header=header, rows=list(some), numeric=numeric)


def _character(character: str) -> str:
    if character in _SIGNS:
        return _SIGNS[character]
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if character.isascii():
        return character
    if letter in string.ascii_letters and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return f"{{[}}U+{ord(character):04X}{{]}}"
