"""Put the report together. Its only input is the record, so the same file gives the same text."""

import os
from pathlib import Path

from curiosity.atomic import write_atomically
from curiosity.record.schema import Record
from curiosity.report import fidelity, history, provenance, published, regression, summary, topics
from curiosity.report.figures.gallery import Gallery
from curiosity.report.figures.marks import interval_row
from curiosity.report.markup import join, prose, text
from curiosity.report.outline import FOREST, Topic, leading, outline, topics_of

_FOREST_ROWS = 48
_HOW_TO_READ = (
    "Each claim names a quantity and a region, for one **cell** or several, such as boards or "
    "agents. A cell is **supported** when the whole confidence interval lies inside the region, "
    "**refuted** when it lies outside, and **inconclusive** when it straddles an edge. A claim "
    "holds when every cell is supported. Every seed is one independent run. Seeds are added until "
    "a cell is settled, and the interval allows for that. An estimate from an early stop tends to "
    "flatter the verdict, so rely on the interval."
)
_ON_SIZES = (
    " A claim can hold while its published size does not. A size that fits is not confirmed, "
    "least of all by a wide interval. One that does not fit may be no more than the luck of a few "
    "seeds."
)


def write_report(record: Record, directory: str | os.PathLike[str]) -> Path:
    """Write `claims.md` and its figures, and return the path of the first."""
    gallery = Gallery()
    markdown = render(record, gallery)
    path = Path(directory) / "claims.md"
    gallery.write(path.parent)
    write_atomically(path, markdown.encode())
    return path


def render(record: Record, gallery: Gallery) -> str:
    sections = outline(record)
    blocks = summary.opening(record, sections, gallery)
    blocks += _forest(leading(sections), gallery)
    has_sizes = any(f["published"] for claim in record["claims"] for f in claim["findings"])
    blocks.append(_HOW_TO_READ + _ON_SIZES * has_sizes)
    blocks += [*regression.section(record), *history.section(record, gallery)]
    blocks += summary.remainder(sections)
    for section in sections:
        blocks += [f"## {text(section.title)}", *prose(section.introduction)]
        for topic in section.topics:
            blocks += topics.describe(record, topic, gallery)
    blocks += fidelity.section(record, topics_of(sections), gallery)
    blocks += published.published_seeds_alone(topics_of(sections))
    blocks += provenance.section(record)
    return join(blocks) + "\n"


def _forest(shown: list[Topic], gallery: Gallery) -> list[str]:
    groups, total = [], 0
    for topic in shown:
        rows = [interval_row(row.label, row.finding) for row in topic.rows if row.finding]
        if kept := rows[: max(0, _FOREST_ROWS - total)]:
            groups.append({"statement": topic.statement, "rows": kept})
        total += len(rows)
    if not groups:
        return []
    image = gallery.add(FOREST, "forest", groups, "Each estimate and interval against its region")
    cut = f"The plot has the first {_FOREST_ROWS} of {total:,} findings; all follow below."
    return [image, cut if total > _FOREST_ROWS else ""]
