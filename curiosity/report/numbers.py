"""A finding's numbers in the unit that its claim asked for."""

import math
from dataclasses import dataclass

from curiosity.record.queries import evidence_of
from curiosity.record.schema import FindingRecord
from curiosity.stats.estimands import KINDS, Form
from curiosity.text import format_number, precision_to_clear, printable

_DIGITS = 4
_MOST_DECIMALS = 10


@dataclass(frozen=True)
class Scale:
    """How stored values are shown: `(value - origin) * factor`, then the suffix."""

    origin: float = 0.0
    factor: float = 1.0
    suffix: str = ""
    signed: bool = False

    @classmethod
    def of(cls, unit: str | None, form: Form = "value") -> Scale:
        """In "%", a ratio is shown as a gain and a difference in percentage points."""
        signed = form == "difference"
        if unit != "%":
            return cls(
                suffix=f" {printable(unit)}" if unit and form != "ratio" else "", signed=signed
            )
        if form == "ratio":
            return cls(origin=1.0, factor=100.0, suffix="%", signed=True)
        return cls(factor=100.0, suffix=" pp" if signed else "%", signed=signed)

    def shown(self, value: float) -> float:
        return (value - self.origin) * self.factor

    def write(self, value: float, decimals: int | None = None, digits: int = _DIGITS) -> str:
        return self.write_shown(self.shown(value), decimals, digits)

    def write_shown(self, shown: float, decimals: int | None = None, digits: int = _DIGITS) -> str:
        if math.isnan(shown):
            return format_number(shown)
        sign = "−" if shown < 0 else "+" if self.signed and shown > 0 else ""
        if math.isinf(shown):
            return f"{sign}∞"
        if decimals is None or abs(shown) >= 1e12:
            return sign + format_number(abs(shown), digits) + self.suffix
        return f"{sign}{abs(shown):.{decimals}f}{self.suffix}"


def scale_of(finding: FindingRecord) -> Scale:
    return Scale.of(finding["unit"], KINDS[finding["estimand"]].form)


def seed_scale_of(finding: FindingRecord) -> Scale:
    """The scale of the per-seed values. A ratio's "%" says nothing about its arms' own unit."""
    return Scale.of(None if scale_of(finding).origin else finding["unit"])


def quantity(finding: FindingRecord) -> str:
    """What is estimated, without the arms: "gain in score"."""
    scale, estimand = scale_of(finding), finding["estimand"]
    estimand = estimand.replace("ratio", "gain") if scale.origin else estimand
    joint = "in" if scale.signed else "of"
    return f"{estimand} {joint} {finding['metric']}".replace("_", " ")


def estimate(finding: FindingRecord) -> str:
    return scale_of(finding).write(finding["estimate"], *_precision(finding))


def by_means(finding: FindingRecord) -> str:
    """What means would give in place of a median. No verdict rests on it."""
    evidence = evidence_of(finding)
    if not evidence.estimand.kind.by_rank:
        return ""
    value = float(evidence.estimand.of_means([sample.values for sample in evidence.samples]))
    return "" if math.isnan(value) else scale_of(finding).write(value, *_precision(finding))


def chance(share: float) -> str:
    return "under 1%" if share < 0.01 else f"{share:.0%}"


def interval(finding: FindingRecord) -> str:
    if math.isinf(finding["low"]) and finding["low"] == -finding["high"]:
        return "unbounded"
    scale, precision = scale_of(finding), _precision(finding)
    return (
        f"{scale.write(finding['low'], *precision)} to {scale.write(finding['high'], *precision)}"
    )


def region(finding: FindingRecord) -> str:
    bounds = finding["region"]
    low, high = (scale_of(finding).write(x, digits=10) for x in (bounds["low"], bounds["high"]))
    if math.isinf(bounds["high"]):
        return f"above {low}"
    return f"below {high}" if math.isinf(bounds["low"]) else f"within {low} to {high}"


def decimals_for(width: float) -> int | None:
    """Decimal places that show two digits of an interval's width, unless that takes too many."""
    if not 0 < width < math.inf:
        return None
    decimals = 1 - math.floor(math.log10(width / 2))
    return max(0, decimals) if decimals <= _MOST_DECIMALS else None


def _precision(finding: FindingRecord) -> tuple[int | None, int]:
    """Decimals, or else digits, at which neither end is rounded onto the region's edge."""
    scale, bounds = scale_of(finding), finding["region"]
    edges = bounds["low"], bounds["high"]
    low, high = scale.shown(finding["low"]), scale.shown(finding["high"])
    # A gain is a ratio less 1, which would make an end's rounding error look like a distance.
    apart = [
        scale.shown(end)
        for end in (finding["low"], finding["high"])
        if not any(math.isclose(end, edge, rel_tol=1e-12) for edge in edges)
    ]
    shown_edges = map(scale.shown, edges)
    if (decimals := decimals_for(high - low)) is None:
        return None, precision_to_clear(apart, shown_edges, _DIGITS)
    return precision_to_clear(apart, shown_edges, decimals, "{:.{}f}".format), _DIGITS
