"""Markdown pieces. Whatever a user wrote goes through `text` or `prose`, and so stays text."""

import html
import re
from collections.abc import Iterable, Sequence

from curiosity.text import printable

# An underscore inside a word is already plain, and metric names are easier to read unescaped.
_INLINE_SYNTAX = re.compile(r"[\\`*\[\]|$~#]|(?<![^\W_])_|_(?![^\W_])")
_LIST_MARKER = re.compile(r"^(\d*)([-+.)])(?=\s|$|-+$)")
_CODE_OR_BOLD = re.compile(r"(?<!`)`([^`<]+)`(?!`)|\*\*(\w[^*]*)(?<!\s)\*\*")
_SLUG_LENGTH = 60


def one_line(value: object) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in str(value)).split())


def text(value: object) -> str:
    """Safe in a paragraph, a heading, a link or a table cell."""
    return _LIST_MARKER.sub(r"\1\\\2", _escape(one_line(value)))


def unbroken(value: object) -> str:
    """Text that a narrow table column cannot wrap."""
    return text(value).replace(" ", "\N{NO-BREAK SPACE}")


def prose(docstring: str) -> list[str]:
    """A docstring's paragraphs, in which `code` and **bold** are the only markup."""
    paragraphs = [one_line(paragraph) for paragraph in re.split(r"\n\s*\n", docstring)]
    return [_LIST_MARKER.sub(r"\1\\\2", _light_markup(p)) for p in paragraphs if p]


def without_html(markdown: str) -> str:
    return printable(markdown.strip()).replace("<", "&lt;")


def verbatim(message: str) -> str:
    """A fenced block that nothing inside it can close."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", message)), default=0))
    return f"{fence}text\n{printable(message.strip())}\n{fence}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table of cells that are markdown already, without the columns that no row fills."""
    body = [[*row, *[""] * (len(header) - len(row))] for row in rows]
    columns = [index for index in range(len(header)) if any(row[index] for row in body)]
    lines = [header, ["---"] * len(header), *body]
    return "\n".join("| " + " | ".join(line[i] for i in columns) + " |" for line in lines)


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def folded(summary: str, blocks: Iterable[str]) -> str:
    return join(["<details>", f"<summary>{html.escape(summary)}</summary>", *blocks, "</details>"])


def join(blocks: Iterable[str]) -> str:
    return "\n\n".join(block for block in blocks if block)


def span(numbers: Iterable[int]) -> str:
    low, *_, high = sorted([*numbers] * 2)
    return str(low) if low == high else f"{low}–{high}"


def unique_slug(name: str, taken: set[str]) -> str:
    """A new anchor or file name that holds only lower-case ASCII letters, digits and hyphens."""
    stem = re.sub(r"[^a-z0-9]+", "-", name.lower())[:_SLUG_LENGTH].strip("-") or "claim"
    slug, copies = stem, 1
    while slug in taken:
        copies += 1
        slug = f"{stem}-{copies}"
    taken.add(slug)
    return slug


def _escape(line: str) -> str:
    return html.escape(_INLINE_SYNTAX.sub(r"\\\g<0>", line), quote=False)


def _light_markup(line: str) -> str:
    pieces, position = [], 0
    for match in _CODE_OR_BOLD.finditer(line):
        code, bold = match.groups()
        pieces += [_escape(line[position : match.start()])]
        pieces += [f"`{code}`" if code else f"**{_escape(bold)}**"]
        position = match.end()
    return "".join([*pieces, _escape(line[position:])])
