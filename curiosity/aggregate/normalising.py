"""The file that gives each task's low and high score."""

import csv
import io
import json
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from curiosity.aggregate.task_runs import ArmTasks
from curiosity.errors import DataError, suggest
from curiosity.results.names import clean_label, label_key
from curiosity.results.numerals import decimal_shown_by, to_number, why_no_number
from curiosity.text import list_some

type Scales = dict[str, tuple[float, float]]
type _Entry = tuple[str, object, object]

_HEADINGS = (
    ("task", "env", "env_id", "environment", "game"),
    ("low", "min", "random"),
    ("high", "max", "human"),
)
_MOST_BYTES = 10_000_000
_FORMAT = 'a CSV file with the columns task, low and high, or JSON such as {"Pong": [-20.7, 14.6]}'


def read_scales(path: Path, encoding: str = "utf-8-sig", decimal: str | None = None) -> Scales:
    """The low and high score of each task, by the task's name as `label_key` spells it."""
    if path.stat().st_size > _MOST_BYTES:
        raise DataError(f"{path} is past the limit of 10 MB. It should be {_FORMAT}.")
    try:
        text = path.read_text(encoding)
        is_json = text.lstrip().startswith("{")
        entries = list(_json_entries(text) if is_json else _table_entries(text))
    except (UnicodeError, LookupError) as error:
        raise DataError(
            f"cannot read {path} as text ({error}). Save it as UTF-8, or give --encoding."
        ) from None
    except (ValueError, csv.Error) as error:
        raise DataError(f"{path}: {error}. It should be {_FORMAT}.") from None
    decimal = decimal or decimal_shown_by(cell for _, *cells in entries for cell in cells)
    scales: Scales = {}
    for task, *cells in entries:
        if not task.strip():
            raise DataError(
                f"{path}: the row with the scores {cells[0]!r} and {cells[1]!r} names no task."
            )
        low, high = (_number(cell, decimal, f"{path}, task {task!r}") for cell in cells)
        if low >= high:
            raise DataError(
                f"{path}, task {task!r}: low ({low:g}) must be below high ({high:g}). "
                "For a cost, keep that order and give --lower-is-better."
            )
        if scales.setdefault(label_key(clean_label(task)), (low, high)) != (low, high):
            raise DataError(f"{path} gives the task {task!r} twice, with different scores.")
    return scales


def with_scales(
    arms: Mapping[str, ArmTasks], scales: Scales, source: object
) -> dict[str, ArmTasks]:
    tasks = sorted({task for arm in arms.values() for task in arm})
    if tasks == [""]:
        if len(scales) != 1:
            raise DataError(f"The results name no task, so {source} must have exactly one row.")
        scales = {"": next(iter(scales.values()))}
    if missing := [task for task in tasks if label_key(task) not in scales]:
        unused = scales.keys() - set(map(label_key, tasks))
        raise DataError(
            f"{source} has no low and high score for {list_some([repr(t) for t in missing])}."
            f"{suggest(label_key(missing[0]), unused)}"
        )
    return {
        name: {task: replace(runs, scale=scales[label_key(task)]) for task, runs in arm.items()}
        for name, arm in arms.items()
    }


def _number(cell: object, decimal: str | None, place: str) -> float:
    number = to_number(cell, decimal)
    if number is None or math.isnan(number):
        raise DataError(f"{place}: a score {why_no_number(cell)}.")
    if math.isinf(number):
        raise DataError(f"{place}: a score is infinite.")
    return number


def _json_entries(text: str) -> Iterator[_Entry]:
    # Objects stay tuples of pairs, so that a task that is given twice is noticed.
    for task, given in json.loads(text, object_pairs_hook=tuple):
        ends: Any = given
        if isinstance(given, tuple):
            places = _places([name for name, _ in given], _HEADINGS[1:])
            ends = [given[place][1] for place in places or ()]
        if not isinstance(ends, list) or len(ends) != 2:
            raise ValueError(f"task {task!r} does not have one low and one high score")
        yield task, *ends


def _table_entries(text: str) -> Iterator[_Entry]:
    for separator in ",;\t":
        rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        header = next((row for row in rows if _places(row, _HEADINGS)), None)
        if header is None:
            continue
        places = _places(header, _HEADINGS) or []
        for row in rows:
            if not "".join(row).strip() or row == header or row[0].startswith("# "):
                continue
            if len(row) <= max(places) or "".join(row[len(header) :]).strip():
                raise ValueError(f"line {rows.line_num} does not have the header's columns")
            task, low, high = (row[place] for place in places)
            yield task, low, high
        return
    raise ValueError("no row names the three columns, each once")


def _places(row: Iterable[str], headings: Iterable[tuple[str, ...]]) -> list[int] | None:
    """Where each column is, under the first of its names that the row has."""
    names = [label_key(clean_label(cell)) for cell in row]
    found = [next((name for name in choices if name in names), None) for choices in headings]
    if any(name is None or names.count(name) > 1 for name in found):
        return None
    return [names.index(name) for name in found if name]
