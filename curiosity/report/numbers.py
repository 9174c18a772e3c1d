"""A finding's numbers in the unit that its claim asked for."""

import math
from dataclasses import dataclass

from curiosity.report.schema import FindingRecord
from curiosity.stats import format_number

_DIFFERENCES = ("difference", "contrast")
_DIGITS = 4
_ROUNDING = 1e-12
_MOST_DECIMALS = 10


@dataclass(frozen=True)
class Scale:
    """How stored values are shown: `(value - origin) * factor`, then the suffix."""

    origin: float = 0.0
    factor: float = 1.0
    suffix: str = ""
    signed: bool = False

    @classmethod
    def of(cls, unit: str | None, estimand: str = "mean") -> Scale:
        """In "%", a ratio is shown as a gain and a difference in percentage points."""
        signed = estimand in _DIFFERENCES
        if unit != "%":
            return cls(suffix=f" {unit}" if unit and estimand != "ratio" else "", signed=signed)
        if estimand == "ratio":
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
    return Scale.of(finding["unit"], finding["estimand"])


def seed_scale_of(finding: FindingRecord) -> Scale:
    """The scale of the per-seed values. A ratio's "%" says nothing about its arms' own unit."""
    is_gain = finding["estimand"] == "ratio" and finding["unit"] == "%"
    return Scale.of(None if is_gain else finding["unit"])


def quantity(finding: FindingRecord) -> str:
    """What is estimated, without the arms: "gain in score"."""
    estimand = "gain" if scale_of(finding).origin else finding["estimand"]
    joint = "in" if estimand in ("gain", *_DIFFERENCES) else "of"
    return f"{estimand} {joint} {finding['metric']}".replace("_", " ")


def estimate(finding: FindingRecord) -> str:
    return scale_of(finding).write(finding["estimate"], _decimals(finding))


def interval(finding: FindingRecord) -> str:
    if math.isinf(finding["low"]) and finding["low"] == -finding["high"]:
        return "unbounded"
    scale, decimals = scale_of(finding), _decimals(finding)
    return f"{scale.write(finding['low'], decimals)} to {scale.write(finding['high'], decimals)}"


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


def _decimals(finding: FindingRecord) -> int | None:
    """Enough that neither end of the interval is rounded onto an edge of the region."""
    scale, bounds = scale_of(finding), finding["region"]
    ends = [scale.shown(finding["low"]), scale.shown(finding["high"])]
    edges = [scale.shown(bounds["low"]), scale.shown(bounds["high"])]
    decimals = decimals_for(ends[1] - ends[0])
    for end in ends:
        for edge in edges:
            if math.isclose(end, edge, abs_tol=_ROUNDING * scale.factor * scale.origin):
                continue
            while _written_alike(end, edge, decimals):
                decimals = (decimals or 0) + 1
    return decimals


def _written_alike(a: float, b: float, decimals: int | None) -> bool:
    form = f".{_DIGITS}g" if decimals is None else f".{decimals}f"
    return float(format(a, form)) == float(format(b, form))
