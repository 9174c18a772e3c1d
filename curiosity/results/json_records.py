"""JSON Lines, or one JSON document: an array of records, or a list of values for each arm."""

import json
from typing import Any

import pandas as pd

from curiosity.results.read_options import ResultFileError, quoted
from curiosity.results.recorded_arm import UNNAMED


def json_frame(text: str, source: str) -> pd.DataFrame:
    """Nested keys become columns such as "config.seed"."""
    items = _items(text, source)
    if items and all(map(_is_tensorboard_point, items)):
        return pd.DataFrame(items, columns=["Wall time", "Step", "Value"])
    records = [item if isinstance(item, dict) else {UNNAMED: item} for item in items]
    if len(records) == 1 and {type(part) for part in records[0].values()} == {dict}:
        keys = pd.json_normalize(records, sep=" > ").columns.tolist()
        raise ResultFileError(
            f"{source} nests its numbers under keys such as {quoted(keys[:1])}, and nothing says "
            "which level is the arm, the task or the seed. Flatten it into one row for each value, "
            "and pass read_results(pandas.DataFrame(rows, columns=['arm', 'task', 'seed', 'step', "
            "'score'])), without the columns that you lack."
        )
    if len(records) == 1 and all(isinstance(runs, list) for runs in records[0].values()):
        return pd.DataFrame({arm: pd.Series(v, dtype=object) for arm, v in records[0].items()})
    frame = pd.DataFrame(records, dtype=object)
    if any(dict in set(map(type, frame[name].to_numpy())) for name in frame):
        return pd.json_normalize(records)
    return frame


def _is_tensorboard_point(item: Any) -> bool:
    match item:
        case [float() | int() as wall_time, int(), _]:
            return wall_time > 1e9
    return False


def _items(text: str, source: str) -> list[Any]:
    try:
        whole = json.loads(text)
    except json.JSONDecodeError:
        lines = text.split("\n")
    else:
        return whole if isinstance(whole, list) else [whole]
    try:  # One call is several times quicker than one for each line.
        return json.loads(f"[{','.join(filter(str.strip, lines))}]")
    except json.JSONDecodeError:
        return [_item(line, n, source) for n, line in enumerate(lines, start=1) if line.strip()]


def _item(line: str, number: int, source: str) -> Any:
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        raise ResultFileError(f"{source}: line {number} is not JSON: {error.msg}") from None
