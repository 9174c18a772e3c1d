"""Read and write `claims.json`."""

import itertools
import json
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from curiosity.atomic import write_atomically
from curiosity.errors import RecordError
from curiosity.record.migration import follow_moves, judge_groups, migrate_format_1
from curiosity.record.references import check_references
from curiosity.record.schema import (
    FORMAT,
    ArmRecord,
    Claim,
    FindingRecord,
    Record,
)

# Strict JSON has no infinity or NaN. An open bound is null, and any other is one of these words,
# which Python's float() and JavaScript's Number() both read.
_WORDS = {"inf": "Infinity", "-inf": "-Infinity", "nan": "NaN"}
_OPEN_BOUNDS = {"low": -math.inf, "high": math.inf}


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
        return _decode(record)
    except msgspec.ValidationError as error:
        raise RecordError(f"{path} is damaged: {error}") from error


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


def _decode(stored: dict[str, Any]) -> Record:
    if is_format_1 := stored["format"] == 1:
        migrate_format_1(stored)
    # Lax, so that the words for infinity and NaN are read as numbers.
    record = msgspec.convert(stored, Record, strict=False)
    check_references(record)
    for arm in record["arms"].values():
        follow_moves(arm)
        for series in arm["metrics"].values():
            series["values"] = list(
                itertools.accumulate(
                    series["values"], lambda last, new: last if new is None else new
                )
            )
    for finding in (finding for claim in record["claims"] for finding in claim["findings"]):
        bounded: Any
        for bounded in (finding, finding["region"]):
            bounded |= {end: far for end, far in _OPEN_BOUNDS.items() if bounded[end] is None}
    if is_format_1:
        judge_groups(record)
    return record
