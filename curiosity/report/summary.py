"""The report's first screen, and the table that a CI job's summary page shows."""

from collections import Counter
from collections.abc import Iterable

from curiosity.record.groups import group_verdicts
from curiosity.record.queries import is_judged
from curiosity.record.schema import ClaimVerdict, FindingRecord, Record
from curiosity.report import numbers, regression
from curiosity.report.figures.gallery import Gallery
from curiosity.report.markup import bullets, join, span, table, text, unbroken, without_html
from curiosity.report.outline import (
    VERDICTS,
    FindingRow,
    Section,
    Topic,
    leading,
    outline,
    topics_of,
)
from curiosity.text import count, list_some

HEADINGS: dict[ClaimVerdict, str] = {
    "supported": "Held",
    "refuted": "Did not hold",
    "inconclusive": "Still open",
    "incomplete": "Not finished",
    "error": "Could not be judged",
}
_SIGNS: dict[ClaimVerdict, str] = {
    "supported": "✓",
    "refuted": "✗",
    "inconclusive": "?",
    "incomplete": "…",
    "error": "!",
}
_HEADER = ("claim", "published", "estimate", "interval", "seeds", "verdict")
_OTHER_CODE = ". Left out until they run again, as their code is not shown to be the newest: {}"
_CELLS_LISTED = 2
_CELLS_NAMED = 4


def step_summary(record: Record) -> str:
    """The summary without figures or links, which would lead nowhere on a CI page."""
    sections = outline(record)
    blocks = [*opening(record, sections), *remainder(sections, linked=False)]
    return join([*blocks, *regression.section(record)]) + "\n"


def opening(record: Record, sections: list[Section], gallery: Gallery | None = None) -> list[str]:
    """The title, whatever a reader must know first, and the leading claims by verdict."""
    linked = gallery is not None
    topics, others = leading(sections), _others(sections)
    total = tally(claim["verdict"] for claim in record["claims"])
    lead = f"**{count(len(record['claims']), 'claim')}{': ' if total else ''}{total}.**"
    if others:
        lead += " The table and the plot show the headline ones."
    lines: list[list[str]] = []
    for verdict in VERDICTS:
        if found := [line for topic in topics for line in _lines(topic, verdict, linked)]:
            lines += [[f"**{HEADINGS[verdict]}**"], *found]
    return [
        f"# {text(record['title'])}",
        without_html(record["introduction"]),
        *(f"> {notice}" for notice in _notices(record)),
        *regression.what_went_wrong(record, gallery),
        lead,
        table(_HEADER, lines) if lines else "",
        _groups(record),
        _also_refuted(others, linked),
    ]


def remainder(sections: list[Section], linked: bool = True) -> list[str]:
    """The claims that the first screen leaves out, by section."""
    others = {topic.slug for topic in _others(sections)}
    lines: list[list[str]] = []
    for section in sections:
        topics = [topic for topic in section.topics if topic.slug in others]
        if found := [line for t in topics for v in VERDICTS for line in _lines(t, v, linked)]:
            lines += [[f"**{text(section.title)}**"], *found]
    return ["## The other claims", table(_HEADER, lines)] if lines else []


def tally(verdicts: Iterable[ClaimVerdict]) -> str:
    counts = Counter(verdicts)
    return ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in VERDICTS if counts[verdict])


def badge(verdict: ClaimVerdict) -> str:
    return f"{_SIGNS[verdict]}\N{NO-BREAK SPACE}{verdict}"


def published_text(finding: FindingRecord) -> str:
    return text(finding["published"]["text"]) if finding["published"] else ""


def _notices(record: Record) -> list[str]:
    notices = []
    if record["mode"] == "replay":
        notices.append(
            "**Replay.** Nothing was trained: these verdicts come from judging again the per-seed "
            f"values recorded in {text(record['replayed_from'])}."
        )
    if record["mode"] in ("audit", "nightly"):
        notices.append(regression.notice(record))
    if adopted := [
        f"{text(arm['label'])} ({list_some([str(seed) for seed in arm['adopted']], 64)})"
        for arm in record["arms"].values()
        if "adopted" in arm
    ]:
        notices.append(
            "**Adopted runs.** These seeds were trained before an edit, and kept because another "
            f"seed, trained again, gave identical results: {'; '.join(sorted(adopted))}."
        )
    claims = record["claims"]
    if unjudged := [text(claim["id"]) for claim in claims if not is_judged(claim)]:
        notices.append(f"**No verdict** on {count(len(unjudged), 'claim')}: {list_some(unjudged)}.")
    if kept := [text(claim["id"]) for claim in claims if "later_attempt" in claim]:
        notices.append(
            f"**From an earlier job.** A later one reached no verdict on {list_some(kept)}."
        )
    return notices


def _groups(record: Record) -> str:
    items = [
        f"**{text(group['name'])} {verdict}** ({text(group['statement'])})".removesuffix(" ()")
        + _OTHER_CODE.format(list_some([*map(text, left_out)])) * bool(left_out)
        for group, verdict, left_out in group_verdicts(record)
    ]
    return join(["Overall, allowing for the number of cells:", bullets(items)]) if items else ""


def _others(sections: list[Section]) -> list[Topic]:
    shown = {topic.slug for topic in leading(sections)}
    return [topic for topic in topics_of(sections) if topic.slug not in shown]


def _also_refuted(others: list[Topic], linked: bool) -> str:
    """A refutation belongs on the first screen even when its claim is not a headline."""
    items = [line[0] for topic in others for line in _lines(topic, "refuted", linked)]
    return join(["Beyond the headlines, these did not hold:", bullets(items)]) if items else ""


def _lines(topic: Topic, verdict: ClaimVerdict, linked: bool) -> list[list[str]]:
    """A test's cells with this verdict, folded into one table row for each quantity."""
    alike: dict[str, list[FindingRow]] = {}
    for row in topic.rows:
        if row.verdict == verdict:
            alike.setdefault(numbers.quantity(row.finding) if row.finding else "", []).append(row)
    claim = f"[{text(topic.statement)}](#{topic.slug})" if linked else text(topic.statement)
    return [
        [claim + _which(rows, topic.rows), *_figures(rows), badge(verdict)]
        for rows in alike.values()
    ]


def _which(rows: list[FindingRow], every_row: list[FindingRow]) -> str:
    """Which of the test's cells the table row stands for."""
    cells, mixed = len(every_row), len({row.verdict for row in every_row}) > 1
    if len(rows) == cells > _CELLS_LISTED:
        which = f"all {cells} cells"
    elif len(rows) > _CELLS_NAMED:
        which = f"{len(rows)} of {cells} cells"
    else:
        which = "; ".join(text(row.label) for row in rows if row.label)
        which += " only" if which and mixed else ""
    if len(rows) > _CELLS_LISTED and rows[0].finding:
        which += ": lowest and highest"
    return f" ({which})" if which else ""


def _figures(rows: list[FindingRow]) -> list[str]:
    """Published figure, estimate, interval and seeds."""
    findings = [row.finding for row in rows if row.finding]
    if not findings:
        return ["", "", "", ""]
    seeds = span(finding["seeds"] for finding in findings)
    if len(findings) > _CELLS_LISTED:
        lowest, *_, highest = sorted(findings, key=lambda finding: finding["estimate"])
        findings = [lowest, highest]
    columns = (
        [published_text(finding) for finding in findings],
        [unbroken(numbers.estimate(finding)) for finding in findings],
        [unbroken(numbers.interval(finding)) for finding in findings],
    )
    return [*("<br>".join(cells) if any(cells) else "" for cells in columns), seeds]
