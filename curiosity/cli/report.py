"""`curiosity report`: render claims.md and its figures from one or more claims.json files."""

import argparse
import sys
from pathlib import Path

from curiosity.errors import CuriosityError

_RECORD = "claims.json"
_DEFAULT_FOLDER = Path("claims-report")


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="curiosity report",
        description="Render claims.md and its figures from claims.json. Several files are merged: "
        "where two have a verdict on one claim, the later one on the command line counts.",
    )
    parser.add_argument(
        "files", nargs="+", type=Path, metavar="FILE", help="a claims.json, or its folder"
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="DIR",
        help="where to write; claims already there are kept unless a FILE replaces them "
        f"(default: beside a single {_RECORD}, otherwise {_DEFAULT_FOLDER})",
    )
    options = parser.parse_args(arguments)
    files = [file / _RECORD if file.is_dir() else file for file in options.files]
    in_place = [file.name for file in files] == [_RECORD]
    try:
        _report(files, options.output or (files[0].parent if in_place else _DEFAULT_FOLDER))
    except (CuriosityError, OSError) as error:
        print(f"curiosity report: {error}", file=sys.stderr)
        return 2
    return 0


def _report(files: list[Path], directory: Path) -> None:
    from filelock import FileLock

    from curiosity.report.merge import merge
    from curiosity.report.record import read_record, write_record
    from curiosity.report.render import write_report

    record = merge([read_record(file) for file in files])
    target = directory / _RECORD
    directory.mkdir(parents=True, exist_ok=True)
    with FileLock(directory / ".claims.lock"):
        sources = [file.resolve() for file in files]
        if target.exists() and target.resolve() not in sources:
            given = len(record["claims"])
            record = merge([read_record(target), record])
            if kept := len(record["claims"]) - given:
                print(f"Kept {kept} more from the report that was in {directory}.")
        if sources != [target.resolve()]:
            write_record(record, target)
        print(f"Report: {write_report(record, directory)}")
