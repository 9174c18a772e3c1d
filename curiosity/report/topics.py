"""One test's part of the report: its verdict in words, its numbers, its figures and its seeds."""

from collections.abc import Iterable
from statistics import median

from curiosity.record.queries import advice
from curiosity.record.schema import Claim, ClaimVerdict, Expected, FindingRecord, Record
from curiosity.report import numbers, shown
from curiosity.report.answers import badge, published_side, tally
from curiosity.report.figures.gallery import Gallery
from curiosity.report.figures.marks import interval_row, seed_strips
from curiosity.report.markup import bullets, folded, prose, table, text, unbroken, verbatim
from curiosity.report.outline import FindingRow, Topic, arm_label
from curiosity.report.provenance import job_numbers
from curiosity.report.published import luck_of_the_size
from curiosity.report.summary import published_text
from curiosity.text import count, format_level, list_some

_RELATION = {
    "supported": "lies inside",
    "refuted": "lies outside",
    "inconclusive": "straddles an edge of",
}
_HEADER = (
    "cell",
    "claimed",
    "estimate",
    "interval",
    "by means",
    "level",
    "seeds",
    "verdict",
    "published",
    "against the interval",
)
_ROWS_A_FIGURE = 16


def describe(record: Record, topic: Topic, gallery: Gallery) -> list[str]:
    judged = [(row, row.finding) for row in topic.rows if row.finding]
    blocks = [
        f'<a id="{topic.slug}"></a>',
        f"### {text(topic.statement)}",
        *prose(topic.claims[0]["details"]),
        *_outcome(topic.rows),
        bullets(_notes(topic)),
        *(block for claim in topic.claims for block in _failure(claim)),
    ]
    blocks += _figures(topic.slug, judged, gallery)
    blocks += shown.describe(record, topic, gallery)
    if judged:
        evidence = [block for row, finding in judged for block in _evidence(record, row, finding)]
        blocks.append(folded("Design and per-seed values", evidence))
    return blocks


def _figures(
    name: str, judged: list[tuple[FindingRow, FindingRecord]], gallery: Gallery
) -> list[str]:
    # Arms' labels usually tell the cells apart. Where they do not, the cell's name goes first.
    ambiguous = len({finding["description"] for _, finding in judged}) < len(judged)
    cells = [
        {
            "interval": interval_row(row.label, finding),
            "strips": seed_strips(f"{row.label}: " if ambiguous else "", finding),
        }
        for row, finding in judged
    ]
    alt = "Each seed's value, and the interval against the claimed region"
    return [
        gallery.add(name, "findings", cells[start : start + _ROWS_A_FIGURE], alt)
        for start in range(0, len(cells), _ROWS_A_FIGURE)
    ]


def _outcome(rows: list[FindingRow]) -> list[str]:
    if len(rows) == 1:
        finding = rows[0].finding
        return [_in_words(finding)] if finding else []
    if len({row.verdict for row in rows}) == 1:
        lead = f"**{rows[0].verdict.capitalize()} in every cell.**"
    else:
        lead = f"**Of {len(rows)} cells: {tally(row.verdict for row in rows)}.**"
    if quantities := dict.fromkeys(numbers.quantity(row.finding) for row in rows if row.finding):
        lead += f" Estimated: {text('; '.join(quantities))}."
    return [lead, table(_HEADER, map(_cell_row, rows))]


def _in_words(finding: FindingRecord) -> str:
    words = (
        f"**{finding['verdict'].capitalize()}.** The {text(numbers.quantity(finding))} "
        f"({text(finding['subject'])}) is **{text(numbers.estimate(finding))}** on "
        f"{count(finding['seeds'], 'seed')}. Its "
        f"{format_level(finding['level'])} interval, {text(numbers.interval(finding))}, "
        f"{_RELATION[finding['verdict']]} the claimed region: {text(numbers.region(finding))}."
    )
    if means := numbers.by_means(finding):
        words += f" By means it is {text(means)}."
    if published := finding["published"]:
        side = published_side(finding)
        words += f" Published: {text(published['text'])}{f', {side} the interval' if side else ''}."
    return words


def _cell_row(row: FindingRow) -> list[str]:
    finding = row.finding
    if finding is None:
        return [text(row.label), *[""] * 6, badge(row.verdict)]
    return [
        text(row.label),
        unbroken(numbers.region(finding)),
        unbroken(numbers.estimate(finding)),
        unbroken(numbers.interval(finding)),
        unbroken(numbers.by_means(finding)),
        format_level(finding["level"]),
        str(finding["seeds"]),
        badge(row.verdict),
        published_text(finding),
        published_side(finding) or "",
    ]


def _notes(topic: Topic) -> list[str]:
    """Each remark once, after the names of its cells unless it applies to them all."""
    rows = topic.rows
    labels: dict[str, list[str]] = {}
    for row in rows:
        for remark in dict.fromkeys(_remarks(row)):
            labels.setdefault(remark, []).append(text(row.label))
    return [
        remark if len(cells) == len(rows) else f"*{list_some(cells)}:* {remark}"
        for remark, cells in labels.items()
    ]


def _remarks(row: FindingRow) -> Iterable[str]:
    finding, expected = row.finding, row.claim["expected"]
    if finding is None:
        return
    if expected:
        yield _marker_remark(expected, row.claim["verdict"])
    if row.verdict == "inconclusive":
        yield text(advice(finding))
    if luck := luck_of_the_size(finding):
        yield text(luck)
    if finding["notes"]:
        yield text(" ".join(finding["notes"]))
    if checks := dict.fromkeys(row.claim["preconditions"]):
        yield f"Checked on every seed: {text('; '.join(checks))}."


def _marker_remark(expected: Expected, reached: ClaimVerdict) -> str:
    marked, reason = expected["verdict"], text(expected["reason"])
    if marked == "refuted" and reached == "supported":
        return "The test is marked refuted, which these runs do not bear out."
    if marked == "inconclusive" and reached != "inconclusive":
        return f"**Marked as a close call:** {reason}"
    return f"**Recorded as {marked}:** {reason}"


def _failure(claim: Claim) -> list[str]:
    blocks = []
    cell = f" ({text(claim['cell'])})" if claim["cell"] else ""
    if claim["message"]:
        blocks += [f"**{claim['verdict'].capitalize()}**{cell}:", verbatim(claim["message"])]
    if attempt := claim.get("later_attempt"):
        blocks += [f"**A later job: {attempt['verdict']}**{cell}:", verbatim(attempt["message"])]
    return blocks


def _evidence(record: Record, row: FindingRow, finding: FindingRecord) -> list[str]:
    design = finding["design"]
    if design["first_seed"] is None:
        plan = "Runs read from a file, judged once"
    else:
        plan = (
            f"Judged on {count(finding['seeds'], 'seed')} from seed {design['first_seed']}, "
            f"with a first look at {design['min_seeds']} and a cap of {design['max_seeds']}"
        )
        if fewest := record["jobs"][row.claim["job"]].get("min_seeds"):
            plan += f", in a job that asked for at least {fewest}"
    job = f" Job {job_numbers(record)[row.claim['job']]}." if len(record["jobs"]) > 1 else ""
    scale = numbers.seed_scale_of(finding)
    values = [
        text(
            f"{arm_label(arm)} (median {scale.write(median(arm['values']))}, mean "
            f"{scale.write(sum(arm['values']) / len(arm['values']))}): "
            + ", ".join(map(scale.write, arm["values"]))
        )
        for arm in finding["arms"]
    ]
    return [
        f"**{text(row.claim['id'])}**: {text(finding['description'])}. {plan}, at "
        f"{format_level(design['confidence'])} overall. Interval: {text(finding['method'])}.{job}",
        bullets(values),
    ]
