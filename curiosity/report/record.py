"""Read and write `claims.json`, and answer questions about what it holds."""

import json
import math
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from curiosity import stats
from curiosity.errors import FormatError
from curiosity.report.schema import (
    FORMAT,
    ArmRecord,
    Claim,
    Comparison,
    ExhibitSeries,
    FindingRecord,
    Mode,
    Read,
    Record,
    Series,
    Verdict,
)
from curiosity.runs.atomic import write_atomically

# Strict JSON has no infinity or NaN. An open bound is null, and any other is one of these words,
# which Python's float() and JavaScript's Number() both read.
_WORDS = {"inf": "Infinity", "-inf": "-Infinity", "nan": "NaN"}
_OPEN_BOUNDS = {"low": -math.inf, "high": math.inf}
_COMPARISON_NUMBERS = ("baseline_median", "median", "shift")


class RecordError(FormatError):
    """A `claims.json` cannot be read, or cannot be used as asked."""


def new_record(mode: Mode = "claims") -> Record:
    return Record(
        format=FORMAT,
        mode=mode,
        title="Claims",
        introduction="",
        replayed_from=None,
        baseline=None,
        jobs={},
        claims=[],
        arms={},
    )


def read_record(path: str | os.PathLike[str]) -> Record:
    try:
        record = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise RecordError(f"cannot read {path}: {error.strerror}") from error
    except ValueError as error:
        raise RecordError(f"{path} is not a claims.json: it is not JSON ({error})") from error
    version = record.get("format") if isinstance(record, dict) else None
    if not isinstance(version, int):
        raise RecordError(f"{path} is not a claims.json: it has no format version")
    if version > FORMAT:
        raise RecordError(
            f"{path} has format {version}, which is newer than the {FORMAT} that this version "
            "reads. Upgrade curiosity-claims."
        )
    try:
        _decode(record)
    except (AttributeError, KeyError, IndexError, TypeError, ValueError) as error:
        raise RecordError(f"{path} is damaged: {type(error).__name__}: {error}") from error
    return record


def write_record(record: Record, path: str | os.PathLike[str]) -> None:
    """Write one claim or arm a line: nearly as small as JSON gets, and still fit for a diff."""
    claims = ",\n".join(_dumps(_encode_claim(claim)) for claim in record["claims"])
    arms = ",\n".join(
        f"{_dumps(key)}:{_dumps(_encode_arm(arm))}" for key, arm in sorted(record["arms"].items())
    )
    head = _dumps({key: value for key, value in record.items() if key not in ("claims", "arms")})
    text = f'{head[:-1]},\n"claims":[\n{claims}\n],\n"arms":{{\n{arms}\n}}}}\n'
    write_atomically(Path(path), text.encode())


def encode_finding(finding: FindingRecord) -> dict[str, Any]:
    """The finding as strict JSON."""
    return _encode({**_with_null_bounds(finding), "region": _with_null_bounds(finding["region"])})


def values_of(record: Record, read: Read) -> list[Any]:
    """The number, curve or grid of each seed that a claim or an exhibit used."""
    return values_at(record["arms"][read["arm"]]["metrics"][read["metric"]], read["seeds"])


def values_at(series: Series, seeds: Iterable[Any]) -> list[Any]:
    by_seed = dict(zip(series["seeds"], series["values"], strict=True))
    return [by_seed[seed] for seed in seeds]


def x_of(record: Record, series: ExhibitSeries) -> list[Any] | None:
    """Each seed's x axis, if the exhibit has one."""
    if series["x"] is None:
        return None
    return values_of(record, Read(arm=series["arm"], metric=series["x"], seeds=series["seeds"]))


def cell_of(finding: FindingRecord) -> stats.Cell:
    """The finding's estimand, values, level and region, ready to be judged again."""
    arms = finding["arms"]
    sides = [[arm] for arm in arms]
    weights: tuple[Any, ...] = ()
    if finding["estimand"] == "contrast":
        weights = tuple(arm["weight"] for arm in arms)
    elif finding["estimand"] in ("interquartile_mean", "probability_of_improvement"):
        sides = [side for sign in (1, -1) if (side := [a for a in arms if a["weight"] == sign])]
    samples = [
        stats.Sample(
            [value for arm in side for value in arm["values"]],
            tasks=[arm["task"] or "" for arm in side for _ in arm["values"]],
        )
        for side in sides
    ]
    estimand = stats.Estimand(finding["estimand"], finding["design"]["paired"], weights)
    return stats.Cell(estimand, samples, finding["level"], stats.Region(**finding["region"]))


def group_verdicts(record: Record) -> dict[str, Verdict]:
    """One verdict for each group. Until every cell is judged, it is refuted or incomplete."""
    members: dict[str, list[Claim]] = {}
    sizes = {}
    for claim in record["claims"]:
        if group := claim["group"]:
            members.setdefault(group["name"], []).append(claim)
            sizes[group["name"]] = group["cells"]
    return {name: _group_verdict(claims, sizes[name]) for name, claims in members.items()}


def is_judged(claim: Claim) -> bool:
    return claim["verdict"] not in ("error", "incomplete")


def comparisons(record: Record) -> list[tuple[Comparison, list[str]]]:
    """Each of a night's comparisons once, with the ids of the claims that rest on it."""
    found: dict[tuple[str, str], tuple[Comparison, list[str]]] = {}
    for claim in record["claims"]:
        for comparison in claim.get("comparisons", []):
            # Shards on different processors may disagree, and an alarm must not be lost.
            key = comparison["arm"], comparison["metric_id"]
            shown, claims = found.get(key, (comparison, []))
            found[key] = shown if shown["alarm"] else comparison, [*claims, claim["id"]]
    return list(found.values())


def _group_verdict(claims: list[Claim], size: int) -> Verdict:
    judged = [claim for claim in claims if is_judged(claim)]
    cells = [cell_of(finding) for claim in judged for finding in claim["findings"]]
    if len(judged) >= size:
        return stats.overall_verdict(cells).value
    shared_by = size * max((len(claim["findings"]) for claim in judged), default=1)
    refuted = any(cell.verdict(shared_by) is stats.Verdict.REFUTED for cell in cells)
    return "refuted" if refuted else "incomplete"


def _dumps(value: Any) -> str:
    return json.dumps(value, allow_nan=False, separators=(",", ":"))


def _encode(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else _WORDS[str(value)]
    if isinstance(value, list | tuple):
        return [_encode(item) for item in value]
    if isinstance(value, dict):
        return {key: _encode(item) for key, item in value.items()}
    return value


def _with_null_bounds(bounded: Mapping[str, Any]) -> dict[str, Any]:
    return {**bounded, **{end: None for end, far in _OPEN_BOUNDS.items() if bounded[end] == far}}


def _encode_claim(claim: Claim) -> dict[str, Any]:
    findings = [encode_finding(finding) for finding in claim["findings"]]
    return {**_encode({**claim, "findings": None}), "findings": findings}


def _encode_arm(arm: ArmRecord) -> dict[str, Any]:
    """A curve equal to the seed's before it, as every x axis is, is written as null."""
    metrics = {}
    for key, series in sorted(arm["metrics"].items()):
        values = [
            None if isinstance(value, list) and value == before else value
            for before, value in zip([None, *series["values"]], series["values"], strict=False)
        ]
        metrics[key] = {**series, "values": values}
    return _encode({**arm, "metrics": metrics})


def _decode(record: Any) -> None:
    _require(record, Record.__required_keys__)
    for arm in record["arms"].values():
        _require(arm, ArmRecord.__required_keys__)
        for series in arm["metrics"].values():
            values: list[Any] = []
            for _, value in zip(series["seeds"], series["values"], strict=True):
                values.append(values[-1] if value is None else _decode_numbers(value))
            series["values"] = values
    for claim in record["claims"]:
        _require(claim, Claim.__required_keys__)
        _require(record["arms"], claim["arms"])
        _require(record["jobs"], [claim["job"]])
        for finding in claim["findings"]:
            _decode_finding(finding)
        for comparison in claim.get("comparisons", []):
            comparison.update({name: float(comparison[name]) for name in _COMPARISON_NUMBERS})


def _decode_finding(finding: Any) -> None:
    _require(finding, FindingRecord.__required_keys__)
    finding["estimate"] = float(finding["estimate"])
    for bounded in (finding, finding["region"]):
        for end, far in _OPEN_BOUNDS.items():
            bounded[end] = far if bounded[end] is None else float(bounded[end])
    for arm in finding["arms"]:
        arm["values"] = _decode_numbers(arm["values"])


def _decode_numbers(value: Any) -> Any:
    if isinstance(value, list):
        return [_decode_numbers(item) for item in value]
    return value if isinstance(value, int) else float(value)


def _require(mapping: Any, keys: Iterable[str]) -> None:
    if missing := [key for key in keys if key not in mapping]:
        raise ValueError(f"it lacks {', '.join(sorted(missing))}")
