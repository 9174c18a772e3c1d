"""Read a report as a markdown renderer would."""

from markdown_it import MarkdownIt

from curiosity.report.figures.gallery import Gallery
from curiosity.report.render import render

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def markdown_of(record):
    return render(record, Gallery())


def visible(inline):
    return "".join(child.content for child in inline.children).replace("\N{NO-BREAK SPACE}", " ")


def tables(markdown):
    """Each table as a list of {heading: visible text}."""
    found, rows = [], None
    for token in PARSER.parse(markdown):
        if token.type == "table_open":
            rows = []
        elif token.type == "tr_open":
            rows.append([])
        elif token.type == "inline" and rows is not None:
            rows[-1].append(visible(token))
        elif token.type == "table_close":
            found.append([dict(zip(rows[0], row, strict=True)) for row in rows[1:]])
            rows = None
    return found


def table_with(markdown, heading):
    return next(table for table in tables(markdown) if heading in table[0])
