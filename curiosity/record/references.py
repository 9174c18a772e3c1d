"""Check that the parts of a record that point at each other fit together."""

from collections.abc import Collection, Iterable
from typing import Any

from msgspec import ValidationError

from curiosity import stats
from curiosity.record.schema import Claim, FindingRecord, Read, Record


def check_references(record: Record) -> None:
    """Errors name the field as msgspec's do."""
    for key, arm in record["arms"].items():
        for metric, series in arm["metrics"].items():
            place = f"$.arms[{key!r}].metrics[{metric!r}]"
            _need_one_each(series["seeds"], series["values"], place)
            if series["values"][0] is None:
                raise ValidationError(f"The first value is null - at `{place}`")
            if arm["function"]:
                for field in ("runs", "digests"):
                    _need(map(str, series["seeds"]), arm[field], "seed", f"$.arms[{key!r}].{field}")
    for index, claim in enumerate(record["claims"]):
        _check_claim(record, claim, f"$.claims[{index}]")


def _check_claim(record: Record, claim: Claim, place: str) -> None:
    if not claim["path"]:
        raise ValidationError(f"Expected a file and a test - at `{place}.path`")
    _need([claim["job"]], record["jobs"], "job", f"{place}.job")
    if "later_attempt" in claim:
        _need([claim["later_attempt"]["job"]], record["jobs"], "job", f"{place}.later_attempt.job")
    _need(claim["arms"], record["arms"], "arm", f"{place}.arms")
    for field in ("comparisons", "not_compared", "added", "edits") if record["baseline"] else ():
        _need([field], claim, "field", place)
    for index, read in enumerate(claim["reads"]):
        _check_read(record, read, f"{place}.reads[{index}]")
    for index, exhibit in enumerate(claim["exhibits"]):
        for series in exhibit["series"]:
            for metric in filter(None, (series["metric"], series["x"])):
                read = Read(arm=series["arm"], metric=metric, seeds=series["seeds"])
                _check_read(record, read, f"{place}.exhibits[{index}].series")
    for index, finding in enumerate(claim["findings"]):
        _check_finding(record, finding, f"{place}.findings[{index}]")


def _check_finding(record: Record, finding: FindingRecord, place: str) -> None:
    _need([finding["estimand"]], stats.KINDS, "estimand", f"{place}.estimand")
    if not finding["arms"]:
        raise ValidationError(f"Expected at least one arm - at `{place}.arms`")
    for index, arm in enumerate(finding["arms"]):
        read = Read(arm=arm["arm"], metric=finding["metric_id"], seeds=arm["seeds"])
        _check_read(record, read, f"{place}.arms[{index}]")
        _need_one_each(arm["seeds"], arm["values"], f"{place}.arms[{index}]")


def _check_read(record: Record, read: Read, place: str) -> None:
    _need([read["arm"]], record["arms"], "arm", place)
    metrics = record["arms"][read["arm"]]["metrics"]
    _need([read["metric"]], metrics, "metric", place)
    _need(read["seeds"], set(metrics[read["metric"]]["seeds"]), "seed", place)


def _need(names: Iterable[Any], known: Collection[Any], noun: str, place: str) -> None:
    for name in names:
        if name not in known:
            raise ValidationError(f"There is no {noun} {name!r} - at `{place}`")


def _need_one_each(seeds: list[Any], values: list[Any], place: str) -> None:
    if not seeds or len(seeds) != len(values):
        raise ValidationError(f"{len(seeds)} seeds have {len(values)} values - at `{place}`")
