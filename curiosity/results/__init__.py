"""TableRuns that were made elsewhere, read from result files."""

from typing import Any

from curiosity.errors import SettingError, suggest
from curiosity.results.read_options import ReadOptions, ResultFileError
from curiosity.results.recorded_arm import RecordedArm, RecordedArms
lazy from curiosity.results.reading import read_source  # only readers of files pay for pandas

__all__ = ["RecordedArm", "ResultFileError", "read_results"]


def read_results(path: Any, **options: Any) -> RecordedArms:
    """The arms in a file, a folder, a list of files or a DataFrame, by name.

    The layout is recognised from the contents. Where that leaves a choice, the error names the
    option that makes it: arm_column, seed_column, task_column, step_column, step, where, files,
    decimal or encoding.
    """
    valid = ReadOptions.__dataclass_fields__
    for name in options.keys() - valid:
        raise SettingError(
            f"read_results has no option {name!r}.{suggest(name, valid)} "
            f"The options are: {', '.join(valid)}."
        )
    return read_source(path, ReadOptions(**options))
