from math import inf, nan

import pytest

from curiosity.report import numbers


def finding(estimate, low, high, region=(1, inf), estimand="mean", unit=None):
    return {
        "estimate": estimate,
        "low": low,
        "high": high,
        "region": dict(zip(("low", "high"), region, strict=True)),
        "estimand": estimand,
        "unit": unit,
    }


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (finding(1.234, 1.11, 1.36), ("1.23", "1.11 to 1.36", "above 1")),
        (
            finding(1.021, 0.987, 1.056, (0.925, 1.075), "ratio", "%"),
            ("+2.1%", "−1.3% to +5.6%", "within −7.5% to +7.5%"),
        ),
        (
            finding(0.03, -0.02, 0.08, (-inf, 0.1), "difference", "%"),
            ("+3.0 pp", "−2.0 pp to +8.0 pp", "below +10 pp"),
        ),
        (finding(0.94, 0.91, 0.97, (0.9, inf), unit="%"), ("94.0%", "91.0% to 97.0%", "above 90%")),
        (finding(1316.7, 1032.6, 1600.8), ("1317", "1033 to 1601", "above 1")),
        (finding(12, 9, inf, unit="s"), ("12 s", "9 s to ∞", "above 1 s")),
        (finding(1.7, -0.003, 3.4, (0, inf)), ("1.700", "−0.003 to 3.400", "above 0")),
        (finding(nan, -inf, inf), ("undefined", "unbounded", "above 1")),
    ],
)
def test_numbers_are_written_in_the_claims_unit(given, expected):
    assert (numbers.estimate(given), numbers.interval(given), numbers.region(given)) == expected


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (1.0004, 1.5, "1.0004 to 1.5000"),
        (0.9996, 1.5, "0.9996 to 1.5000"),
        (1.00000004, 1.5, "1.00000004 to 1.50000000"),
        (1.00004, inf, "1.00004 to ∞"),
    ],
)
def test_rounding_never_puts_an_end_on_the_edge_of_the_region(low, high, expected):
    assert numbers.interval(finding(1.25, low, high)) == expected
