"""Runs that were made elsewhere, read from result files."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from curiosity.errors import SettingError, suggest
from curiosity.results.read_options import ReadOptions, ResultFileError
from curiosity.results.recorded_arm import RecordedArm, RecordedArms, refuse_unequal_steps
lazy from curiosity.results.reading import read_one_run, read_source  # these need pandas

__all__ = ["RecordedArm", "ResultFileError", "read_results", "read_run", "refuse_unequal_steps"]


def read_results(path: Any, **options: Any) -> RecordedArms:
    """The arms in a file, a folder, a list of files or a DataFrame, by name.

    The layout is recognised from the contents. Where that leaves a choice, the error names the
    option that makes it: pattern, arm_column, seed_column, task_column, step_column, rows, columns,
    step, where, files, allow_ties, decimal or encoding.
    """
    valid = ReadOptions.__dataclass_fields__
    for name in options.keys() - valid:
        raise SettingError(
            f"read_results has no option {name!r}.{suggest(name, valid)} "
            f"The options are: {', '.join(valid)}."
        )
    return read_source(path, ReadOptions(**options))


def read_run(files: Iterable[str | os.PathLike[str]]) -> dict[str, Any]:
    """The results in the files that one run wrote. Files that hold none are passed over.

    Each metric gives NAME, its final value, and if it has steps NAME_curve and NAME_curve_steps.
    A final value that is missing, or was logged long before the end, is NaN.
    """
    return read_one_run(sorted(map(Path, files)), ReadOptions())
