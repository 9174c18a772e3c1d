"""From a file of any tabular format to a table."""

import gzip
import re
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from curiosity.results.delimited import delimited_table
from curiosity.results.json_records import json_frame
from curiosity.results.read_options import ReadOptions, ResultFileError, option
from curiosity.results.recorded_arm import UNNAMED
from curiosity.results.table import Table, table_from_frame

MOST_BYTES = 250_000_000

_CODE_FENCE = re.compile(r"\A```\w*|```\s*\Z")


def check_size(source: object, size: int) -> None:
    if size > MOST_BYTES:
        raise ResultFileError(
            f"{source} holds more than the limit of {MOST_BYTES // 10**6} MB. Keep only the last "
            "step of each run, or load it yourself and pass the DataFrame to read_results."
        )


def uncompressed(path: Path) -> Path:
    """The name that says what the file holds."""
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def suffix_of(path: Path) -> str:
    return uncompressed(path).suffix.lower()


def read_table(path: Path, options: ReadOptions, is_one_run: bool = False) -> Table:
    try:
        check_size(path, path.stat().st_size)
        if path.suffix.lower() == ".parquet":
            return table_from_frame(_parquet_frame(path), str(path), options)
        if path.suffix.lower() == ".npy":
            return _array_table(path, options, is_one_run)
        text = read_text(path, options.encoding)
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise ResultFileError(f"cannot read {path}: {reason}") from None
    if text.startswith("```"):
        text = _CODE_FENCE.sub("", text)
    if not text or text.isspace():
        raise ResultFileError(f"{path} is empty")
    if suffix_of(path) in (".json", ".jsonl", ".ndjson") or re.match(r"\s*\[?\s*\{", text):
        return table_from_frame(json_frame(text, str(path)), str(path), options)
    return delimited_table(text, str(path), options)


def read_text(path: Path, encoding: str, most: int = MOST_BYTES + 1) -> str:
    try:
        with (open if path == uncompressed(path) else gzip.open)(
            path, "rt", encoding=encoding
        ) as file:
            text = file.read(most)  # A pipe or an archive has no size to check beforehand.
    except (UnicodeError, LookupError) as error:
        raise ResultFileError(
            f"cannot read {path} as {encoding.removesuffix('-sig')} text ({error}). Save it as "
            f"UTF-8 CSV, or name its encoding, such as utf-16 or cp1252, with {option('encoding')}."
        ) from None
    check_size(path, len(text))
    return text.replace("\0", "")  # The parser would end a cell there.


def _parquet_frame(path: Path) -> pd.DataFrame:
    try:
        return pd.read_parquet(path)
    except ImportError:
        raise ResultFileError(
            f"{path}: Parquet needs pyarrow. Run pip install 'curiosity-claims[parquet]'."
        ) from None
    except ValueError as error:
        raise ResultFileError(f"{path} is not a readable Parquet file: {error}") from None


def _array_table(path: Path, options: ReadOptions, is_one_run: bool) -> Table:
    """An array names nothing, so only its path or an option can say what its axes are."""
    try:
        array = np.atleast_1d(np.load(path, allow_pickle=False)).astype(np.float64)
    except (ValueError, TypeError, MemoryError) as error:
        raise ResultFileError(f"{path} is not a readable array of numbers: {error}") from None
    array = array.ravel() if array.size == max(array.shape) else array
    rows = options.rows or ("seeds" if options.columns else "steps" if is_one_run else None)
    if array.ndim > 2 or (array.ndim == 2 and is_one_run):
        raise ResultFileError(
            f"{path} has the shape {array.shape}. Save one curve for each run, or a matrix of "
            "seeds by steps for each arm."
        )
    if rows is None:
        raise ResultFileError(
            f"{path} has the shape {array.shape}, and nothing says what its first axis is. Give "
            f"--rows seeds or --rows steps (rows=), --columns tasks for seeds by tasks, or say "
            f"where the path names the seed with {option('pattern')}."
        )
    names = [UNNAMED]
    if array.ndim == 2 and options.columns:
        names = list(map(str, range(array.shape[1])))
    elif array.ndim == 2:
        array, rows = (array.T, "steps") if rows == "seeds" else (array, rows)
        names = [f"seed {seed}" for seed in range(array.shape[1])]
    frame = pd.DataFrame(array, columns=names, dtype=object).fillna("NaN")
    return table_from_frame(frame, str(path), replace(options, rows=rows))
