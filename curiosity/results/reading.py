"""From whatever `read_results` was given to its arms."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from curiosity.curves import CURVE, STEPS
from curiosity.errors import SettingError
from curiosity.results.checks import checked_arm
from curiosity.results.folders import Collection
from curiosity.results.formats import read_table, suffix_of, uncompressed
from curiosity.results.listing import list_folder, result_files, without_notes
from curiosity.results.log_files import (
    PROGRESS,
    as_one_run,
    known_kind,
    known_log,
    run_sheets,
    table_log,
)
from curiosity.results.paths import Place
from curiosity.results.read_options import ReadOptions, ResultFileError
from curiosity.results.recorded_arm import RecordedArms
from curiosity.results.table import Table, table_from_frame


def read_source(source: Any, options: ReadOptions) -> RecordedArms:
    if isinstance(source, pd.DataFrame):
        found = Collection(Path("results"), "the DataFrame", options)
        found.add_table(
            table_from_frame(source, "the DataFrame", options), Place("results"), "arms"
        )
    elif isinstance(source, Sequence) and source and not isinstance(source, str):
        paths = [_existing(path).absolute() for path in source]
        root = Path(os.path.commonpath([path.parent for path in paths]))
        found = Collection(root, str(root if len(paths) > 1 else source[0]), options)
        found.add_files(without_notes(paths))
    elif (path := _existing(source)).is_dir():
        paths, bare_folders = list_folder(path, options.files)
        if not paths:
            matching = f" that match {options.files!r}" if options.files else ""
            raise ResultFileError(f"{path} holds no result files{matching}")
        found = Collection(path, str(path), options)
        found.add_files(paths, bare_folders)
    else:
        found = Collection(path.parent, str(path), options)
        if known_kind(path) not in (None, PROGRESS):
            found.add_files([path])
        else:
            found.add_table(read_table(path, options), Place(uncompressed(path).stem), "arms")
    return found.arms()


def read_one_run(paths: list[Path], options: ReadOptions) -> dict[str, Any]:
    logs = []
    for path in sorted({*result_files(paths), *(p for p in paths if suffix_of(p) == ".json")}):
        if kind := known_kind(path):
            logs.append(known_log(path, path.parts, kind))
        elif table := _own_table(path, options):
            name = uncompressed(path).stem  # The kinds are sorted, so a tool's own log wins.
            logs.append(table_log(path, (name,), table)._replace(kind=f"~{path}", tag=name))
    sheets = run_sheets(Place("", seed=0, run=("the run",)), logs, options)
    if faults := [sheet.fault for sheet in sheets if sheet.fault]:
        raise ResultFileError(faults[0])
    results: dict[str, Any] = {}
    if not sheets:
        return results
    minor = {name for sheet in sheets for name in sheet.minor}
    for name, measure in checked_arm("", "the run's logs", sheets, options).measured.items():
        values, problems, curve, _ = measure()
        if name not in minor:
            results[name] = math.nan if problems else float(values[0])
            if curve is not None:
                results[name + STEPS], results[name + CURVE] = curve(0)
    return results


def _own_table(path: Path, options: ReadOptions) -> Table | None:
    """A program may write any file, so one that is no table of its results is passed over."""
    try:
        return as_one_run(read_table(path, options, is_one_run=True), True, True)
    except ResultFileError:
        return None


def _existing(given: Any) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise SettingError(
            f"read_results takes a path, a list of files or a DataFrame; got {type(given).__name__}"
        )
    path = Path(given).expanduser()
    if not path.exists():
        raise ResultFileError(f"there is no file or folder {path}")
    return path
