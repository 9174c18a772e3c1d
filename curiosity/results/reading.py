"""From whatever `read_results` was given to its arms."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from curiosity.errors import SettingError
from curiosity.results.delimited import read_table
from curiosity.results.folders import arms_of_files, folder_arms
from curiosity.results.layouts import table_arms
from curiosity.results.log_files import EVALUATIONS, MONITOR, baselines_kind
from curiosity.results.read_options import ReadOptions, ResultFileError
from curiosity.results.recorded_arm import RecordedArms
from curiosity.results.table import table_from_frame


def read_source(source: Any, options: ReadOptions) -> RecordedArms:
    if isinstance(source, pd.DataFrame):
        table = table_from_frame(source, "the DataFrame", options)
        return RecordedArms(table.source, table_arms(table, "results"))
    if isinstance(source, Sequence) and source and not isinstance(source, str):
        paths = [_existing(path).absolute() for path in source]
        root = Path(os.path.commonpath([path.parent for path in paths]))
        return RecordedArms(str(root), arms_of_files(root, paths, options))
    path = _existing(source)
    if path.is_dir():
        return RecordedArms(str(path), folder_arms(path, options))
    if baselines_kind(path) in (MONITOR, EVALUATIONS):
        return RecordedArms(str(path), arms_of_files(path.parent, [path], options))
    return RecordedArms(str(path), table_arms(read_table(path, options), path.stem))


def _existing(given: Any) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise SettingError(
            f"read_results takes a path, a list of files or a DataFrame; got {type(given).__name__}"
        )
    path = Path(given).expanduser()
    if not path.exists():
        raise ResultFileError(f"there is no file or folder {path}")
    return path
