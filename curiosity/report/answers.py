"""A claim's two answers, in words: whether it holds, and whether its published size does."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple

from curiosity.record.schema import ClaimVerdict, FindingRecord
from curiosity.report.markup import text
from curiosity.report.outline import VERDICTS, FindingRow, Topic
from curiosity.text import count

type Answer = ClaimVerdict | Literal["partly refuted"]


class _Wording(NamedTuple):
    sign: str
    reply: str  # to "does it hold?"
    of_one: str
    of_many: str


_WORDINGS: dict[Answer, _Wording] = {
    "supported": _Wording("✓", "Yes", "holds", "hold"),
    "refuted": _Wording("✗", "No", "does not hold", "do not hold"),
    "partly refuted": _Wording("✗", "Not throughout", "fails in part", "fail in part"),
    "inconclusive": _Wording("?", "Still open", "is still open", "are still open"),
    "incomplete": _Wording("…", "Not finished", "is not finished", "are not finished"),
    "error": _Wording("!", "Error", "could not be judged", "could not be judged"),
}
_WORST_FIRST: tuple[ClaimVerdict, ...] = ("error", "incomplete", "inconclusive", "supported")
_CELLS_NAMED = 2


def answer_of(topic: Topic) -> Answer:
    """A claim holds only if every one of its cells does."""
    verdicts = {claim["verdict"] for claim in topic.claims}
    if "refuted" in verdicts:
        return "refuted" if len(verdicts) == 1 else "partly refuted"
    return next(verdict for verdict in _WORST_FIRST if verdict in verdicts)


def is_refuted(topic: Topic) -> bool:
    return answer_of(topic) in ("refuted", "partly refuted")


def predicate(answer: Answer) -> str:
    return _WORDINGS[answer].of_one


def totals(topics: Iterable[Topic]) -> str:
    """As in "3 hold, 1 does not hold"."""
    counts = Counter(map(answer_of, topics))
    return ", ".join(
        f"{counts[answer]:,} {wording.of_one if counts[answer] == 1 else wording.of_many}"
        for answer, wording in _WORDINGS.items()
        if counts[answer]
    )


def tally(verdicts: Iterable[ClaimVerdict]) -> str:
    counts = Counter(verdicts)
    return ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in VERDICTS if counts[verdict])


def badge(verdict: ClaimVerdict) -> str:
    return f"{_WORDINGS[verdict].sign}\N{NO-BREAK SPACE}{verdict}"


def whether_it_holds(topic: Topic) -> str:
    rows, reply = topic.rows, _reply(answer_of(topic))
    if len(rows) == 1:
        return reply
    by_verdict = {v: found for v in VERDICTS if (found := [r for r in rows if r.verdict == v])}
    if len(by_verdict) == 1:
        return f"{reply} in {_every(len(rows))}"
    return f"{reply}: " + "; ".join(f"{v} {_which(found)}" for v, found in by_verdict.items())


def whether_the_size_holds(topic: Topic) -> str:
    """Lying in the interval is no proof of a size, so the kindest answer is that it fits."""
    figures = [row.finding for row in topic.rows if row.finding and row.finding["published"]]
    sides = [side for finding in figures if (side := published_side(finding))]
    if not sides:
        return "Cannot be compared" if figures else ""
    outside = [side for side in sides if side != "inside"]
    if len(sides) < len(topic.rows):
        where = f" in the {count(len(sides), 'cell')} with a figure"
    else:
        where = f" in {_every(len(sides))}" * (len(sides) > 1)
    if not outside:
        return f"✓\N{NO-BREAK SPACE}It fits{where}"
    place = f"{outside[0] if len(set(outside)) == 1 else 'outside'} the interval"
    if len(outside) < len(sides):
        return f"{_reply('partly refuted')}: {place} in {len(outside)} of {len(sides)} cells"
    return f"{_reply('refuted')}: {place}{where}"


def published_side(finding: FindingRecord) -> Literal["inside", "above", "below"] | None:
    """Where the published figure lies against the interval, if it estimates the same thing."""
    published = finding["published"]
    if not published or published["value"] is None:
        return None
    if published["contained"]:
        return "inside"
    return "above" if published["value"] > finding["estimate"] else "below"


def _reply(answer: Answer) -> str:
    wording = _WORDINGS[answer]
    return f"{wording.sign}\N{NO-BREAK SPACE}**{wording.reply}**"


def _every(cells: int) -> str:
    return "both cells" if cells == 2 else f"all {cells:,} cells"


def _which(rows: list[FindingRow]) -> str:
    if len(rows) > _CELLS_NAMED:
        return f"in {len(rows):,} cells"
    return "for " + " and ".join(text(row.label) for row in rows)
