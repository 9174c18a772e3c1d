"""The report's first screen, and the tables that a CI job's summary page shows."""

from curiosity.record.groups import group_verdicts
from curiosity.record.queries import is_judged
from curiosity.record.schema import FindingRecord, Record
from curiosity.report import answers, numbers, regression
from curiosity.report.figures.gallery import Gallery
from curiosity.report.markup import bullets, join, span, table, text, unbroken, without_html
from curiosity.report.outline import Section, Topic, leading, outline, topics_of
from curiosity.text import count, list_some

_HEADER = (
    "claim",
    "does it hold?",
    "measured here",
    "seeds",
    "published",
    "does that size hold?",
)
_OTHER_CODE = ". Left out until they run again, as their code is not shown to be the newest: {}"
_CELLS_LISTED = 3


def step_summary(record: Record) -> str:
    """The summary without figures or links, which would lead nowhere on a CI page."""
    sections = outline(record)
    blocks = [*opening(record, sections), *remainder(sections, linked=False)]
    return join([*blocks, *regression.section(record)]) + "\n"


def opening(record: Record, sections: list[Section], gallery: Gallery | None = None) -> list[str]:
    """The title, whatever a reader must know first, and the leading claims' two answers."""
    linked, topics, others = gallery is not None, leading(sections), _others(sections)
    if not others:  # the table may be long, and no refutation may sink in it
        topics = sorted(topics, key=lambda topic: not answers.is_refuted(topic))
    refuted = [_line(t, linked) for t in others if answers.is_refuted(t) and not t.is_followup]
    lines = [_line(topic, linked) for topic in topics]
    if refuted:
        lines += [["**Beyond the headlines, these did not hold**"], *refuted]
    return [
        f"# {text(record['title'])}",
        without_html(record["introduction"]),
        *(f"> {notice}" for notice in _notices(record)),
        *regression.what_went_wrong(record, gallery),
        _totals(topics_of(sections)) + " The table has the headline ones." * bool(others),
        _groups(record),
        table(_HEADER, lines) if lines else "",
    ]


def remainder(sections: list[Section], linked: bool = True) -> list[str]:
    """The claims that are no headline, by section, and then the follow-ups."""
    others, blocks = {topic.slug for topic in _others(sections)}, []
    for heading, followups in (("The other claims", False), ("The follow-ups", True)):
        lines: list[list[str]] = []
        for section in sections:
            topics = [t for t in section.topics if t.slug in others and t.is_followup == followups]
            if topics:
                lines += [[f"**{text(section.title)}**"], *(_line(t, linked) for t in topics)]
        blocks += [f"## {heading}", table(_HEADER, lines)] if lines else []
    return blocks


def published_text(finding: FindingRecord) -> str:
    return text(finding["published"]["text"]) if finding["published"] else ""


def _totals(topics: list[Topic]) -> str:
    """A claim counts once, however many cells it has."""
    sentences = [
        f"**Of {count(len(found), noun)}, {answers.totals(found)}.**"
        for noun, followups in (("claim", False), ("follow-up", True))
        if (found := [topic for topic in topics if topic.is_followup == followups])
    ]
    return " ".join(sentences) or "**There are no claims.**"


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
        f"**{text(group['name'])} {answers.predicate(verdict)}**"
        + f" ({text(group['statement'])})" * bool(group["statement"])
        + _OTHER_CODE.format(list_some([*map(text, left_out)])) * bool(left_out)
        for group, verdict, left_out in group_verdicts(record)
    ]
    return join(["Overall, allowing for the number of cells:", bullets(items)]) if items else ""


def _others(sections: list[Section]) -> list[Topic]:
    shown = {topic.slug for topic in leading(sections)}
    return [topic for topic in topics_of(sections) if topic.slug not in shown]


def _line(topic: Topic, linked: bool) -> list[str]:
    findings = [row.finding for row in topic.rows if row.finding]
    figures = list(dict.fromkeys(filter(None, map(published_text, findings))))
    return [
        f"[{text(topic.statement)}](#{topic.slug})" if linked else text(topic.statement),
        answers.whether_it_holds(topic),
        "<br>".join(_measured(topic)),
        span(finding["seeds"] for finding in findings) if findings else "",
        "<br>".join(figures) if len(figures) <= _CELLS_LISTED else "; ".join(figures),
        answers.whether_the_size_holds(topic),
    ]


def _measured(topic: Topic) -> list[str]:
    """Each cell's estimate and interval or, of many cells, the span of their estimates."""
    found = [(row.label, row.finding) for row in topic.rows if row.finding]
    if len(found) <= _CELLS_LISTED:
        return [
            f"{text(label)}: " * (len(found) > 1)
            + unbroken(f"{numbers.estimate(finding)} ({numbers.interval(finding)})")
            for label, finding in found
        ]
    alike: dict[str, list[FindingRecord]] = {}
    for _, finding in sorted(found, key=lambda pair: pair[1]["estimate"]):
        alike.setdefault(numbers.quantity(finding), []).append(finding)
    return [
        f"{text(quantity)}: " * (len(alike) > 1)
        + unbroken(f"{numbers.estimate(cells[0])} to {numbers.estimate(cells[-1])}")
        + " across cells"
        for quantity, cells in sorted(alike.items())
    ]
