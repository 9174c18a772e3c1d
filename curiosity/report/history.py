"""Each number over several nights, so that a drift too slow for any one of them is seen."""

import math
from collections.abc import Sequence

import numpy as np

from curiosity.record.queries import is_judged, values_of
from curiosity.record.schema import Record, Trend
from curiosity.report.figures.gallery import Gallery
from curiosity.report.markup import folded, table, text
from curiosity.report.numbers import Scale
from curiosity.report.regression import curve_figure
from curiosity.text import count

_DRAWN = 12


def trends(record: Record, earlier: Sequence[Record]) -> list[Trend]:
    """Of the numbers that `record` reads. A number is followed through the claim that reads it."""
    nights: dict[tuple[str, str, str, int], dict[str, tuple[str, float, float, float]]] = {}
    wanted: dict[tuple[str, str], tuple[str, str, str, int]] = {}
    for night in [*earlier, record]:
        for claim in filter(is_judged, night["claims"]):
            names = []
            for read in claim["reads"]:
                label = night["arms"][read["arm"]]["label"]
                names.append((label, night["arms"][read["arm"]]["metrics"][read["metric"]]["name"]))
                number = claim["id"], *names[-1], names.count(names[-1])
                low, median, high = np.quantile(
                    values_of(night, read), [0.25, 0.5, 0.75], method="inverted_cdf"
                ).tolist()
                started = night["jobs"][claim["job"]]["started"]
                nights.setdefault(number, {})[claim["job"]] = started, median, low, high
                if night is record:
                    wanted.setdefault((read["arm"], read["metric"]), number)
    return [
        Trend(
            label=number[1],
            metric=number[2],
            nights=sorted(nights[number].values(), key=lambda night: night[0]),
        )
        for number in wanted.values()
    ]


def section(record: Record, gallery: Gallery) -> list[str]:
    shown = [trend for trend in record.get("history", []) if len(trend["nights"]) > 1]
    if not shown:
        return []
    shown.sort(key=_drift, reverse=True)
    panels = []
    for trend in shown[:_DRAWN]:
        _, median, low, high = map(list, zip(*trend["nights"], strict=True))
        curve = {"label": "median and quartiles", "middle": median, "low": low, "high": high}
        curve["x"] = list(range(1 - len(median), 1))
        panels.append((f"{trend['metric']} of {trend['label']}", [curve]))
    header = ("arm", "metric", "since", "medians, oldest first")
    rows = [
        [
            text(trend["label"]),
            text(trend["metric"]),
            text(trend["nights"][0][0][:10]),
            ", ".join(Scale().write(night[1]) for night in trend["nights"]),
        ]
        for trend in shown
    ]
    return [
        "## Over time",
        "The numbers that have moved furthest since their first record, for their spread, come "
        "first. Nothing here is tested.",
        gallery.add("history", "curves", curve_figure(panels, "records ago"), "Numbers over time"),
        folded(f"{count(len(rows), 'number')} over time", [table(header, rows)]),
    ]


def _drift(trend: Trend) -> float:
    (_, first, low, high), (_, last, _, _) = trend["nights"][0], trend["nights"][-1]
    if first == last:
        return 0
    return abs(last - first) / (high - low) if 0 < high - low < math.inf else math.inf
