"""The report's structure: a section a test module, a topic a test, a row a finding."""

from dataclasses import dataclass, field

from curiosity.record.queries import is_judged
from curiosity.record.schema import ArmValues, Claim, ClaimVerdict, FindingRecord, Record
from curiosity.report.markup import unique_slug

HEADLINE_MARKERS = {"headline", "beside_headline"}
VERDICTS: tuple[ClaimVerdict, ...] = ("supported", "refuted", "inconclusive", "incomplete", "error")
FOREST = "forest"
FIDELITY = "fidelity"


@dataclass(frozen=True)
class FindingRow:
    """One finding, or a claim that reached no verdict."""

    claim: Claim
    finding: FindingRecord | None
    label: str

    @property
    def verdict(self) -> ClaimVerdict:
        return self.finding["verdict"] if self.finding else self.claim["verdict"]


@dataclass
class Topic:
    """One test function, with all of its parameter cells. The report counts it as one claim."""

    slug: str
    claims: list[Claim] = field(default_factory=list)

    @property
    def statement(self) -> str:
        return self.claims[0]["statement"] or self.claims[0]["name"]

    @property
    def is_headline(self) -> bool:
        return any(HEADLINE_MARKERS.intersection(claim["markers"]) for claim in self.claims)

    @property
    def is_followup(self) -> bool:
        return all("followup" in claim["markers"] for claim in self.claims)

    @property
    def rows(self) -> list[FindingRow]:
        return [row for claim in self.claims for row in _rows(claim)]


@dataclass
class Section:
    title: str
    introduction: str
    topics: list[Topic] = field(default_factory=list)


def outline(record: Record) -> list[Section]:
    """Sections in the order of their files, except that those of follow-ups come last."""
    sections: dict[str, Section] = {}
    topics: dict[tuple[str, ...], Topic] = {}
    slugs = {FOREST, FIDELITY}
    for claim in record["claims"]:
        file = claim["path"][0]
        if file not in sections:
            title, _, introduction = claim["section"].strip().partition("\n\n")
            sections[file] = Section(title or file, introduction)
        key = *claim["path"], claim["statement"]
        if key not in topics:
            topics[key] = Topic(unique_slug(claim["name"], slugs))
            sections[file].topics.append(topics[key])
        topics[key].claims.append(claim)
    return sorted(sections.values(), key=lambda s: all(t.is_followup for t in s.topics))


def topics_of(sections: list[Section]) -> list[Topic]:
    return [topic for section in sections for topic in section.topics]


def leading(sections: list[Section]) -> list[Topic]:
    """What the first screen shows: the headline claims, or everything if none is marked."""
    topics = topics_of(sections)
    return [topic for topic in topics if topic.is_headline] or topics


def arm_label(arm: ArmValues) -> str:
    return ", ".join(filter(None, [arm["label"], arm["task"]]))


def _rows(claim: Claim) -> list[FindingRow]:
    findings = claim["findings"]
    if not findings or not is_judged(claim):
        return [FindingRow(claim, None, claim["cell"] or "")]
    rows = []
    for finding in findings:
        label = finding["label"] or (finding["description"] if len(findings) > 1 else None)
        rows.append(FindingRow(claim, finding, ", ".join(filter(None, [claim["cell"], label]))))
    return rows
