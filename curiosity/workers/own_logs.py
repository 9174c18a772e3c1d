"""Which files hold a command's results, and whether another run has had a hand in them."""

from collections.abc import Iterable
from pathlib import Path

from curiosity.command import results_of
from curiosity.errors import RunError
from curiosity.keys.inputs import files_under
from curiosity.workers.attempt import Attempt
from curiosity.workers.journal import writer_mark
from curiosity.workers.returned import Results
lazy from curiosity.results import ResultFileError, read_run
lazy from curiosity.results.events import is_event_file


def command_results(attempt: Attempt, written: dict[str, str], last_line: bytes) -> Results:
    """`written` says of each path whether the run "created", "replaced" or "extended" it."""
    files = _own_files(attempt, written)
    try:
        return results_of(files, last_line)
    except ResultFileError as error:
        raise RunError(f"Its logs cannot be read: {error}") from None
    finally:  # after reading, so that no writer who had a part in them can be missed
        _refuse_shared_logs(attempt, files, written)


def _own_files(attempt: Attempt, written: Iterable[str]) -> list[Path]:
    outside = [Path(p) for p in written if not Path(p).is_relative_to(attempt.path)]
    files = [file for file in [*files_under(attempt.folder), *outside] if file.is_file()]
    files = [file for file in files if file.stat().st_ctime_ns >= attempt.began]
    if attempt.resumed and (fresh := [f for f in files if f.stat().st_ctime_ns >= attempt.started]):
        # Events go on in a new file beside the old. Other files are of the interrupted attempt.
        continued = {file.parent for file in fresh if is_event_file(file)}
        files = [f for f in files if f in fresh or (is_event_file(f) and f.parent in continued)]
    return files


def _refuse_shared_logs(attempt: Attempt, files: list[Path], written: dict[str, str]) -> None:
    for file in [file for file in files if not file.is_relative_to(attempt.path)]:
        own = Path(writer_mark(str(file)))
        others = [mark for mark in own.parent.glob("*") if mark != own]
        if written[str(file)] == "created":  # whoever wrote it before, it has been deleted since
            others = [mark for mark in others if mark.stat().st_mtime_ns >= attempt.began]
        if (others or written[str(file)] == "extended") and _holds_results(file):
            fault = "was also written by another run" if others else "held earlier results"
            raise RunError(
                f"The log {file} {fault}, and logs are never mixed. Have the command write it "
                "into {folder}, which is each run's own."
            )


def _holds_results(file: Path) -> bool:
    try:
        return bool(read_run([file]))
    except ResultFileError:  # as a log may well be that two runs wrote at once
        return True
