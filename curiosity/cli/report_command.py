"""`curiosity report`: render claims.md and its figures from one or more claims.json files."""

import argparse
import sys
from pathlib import Path

from curiosity.errors import CuriosityError
from curiosity.report.record import RECORD_FILE, publish
lazy from curiosity.record.merge import merge
lazy from curiosity.record.storage import read_record
lazy from curiosity.report.history import trends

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
        f"(default: beside a single {RECORD_FILE}, otherwise {_DEFAULT_FOLDER})",
    )
    parser.add_argument(
        "--history",
        nargs="*",
        type=Path,
        default=[],
        metavar="FILE",
        help="earlier nights' records, or their folders, to show each number over time",
    )
    options = parser.parse_args(arguments)
    files, earlier = (
        [file / RECORD_FILE if file.is_dir() else file for file in given]
        for given in (options.files, options.history)
    )
    in_place = [file.name for file in files] == [RECORD_FILE]
    try:
        _report(
            files, earlier, options.output or (files[0].parent if in_place else _DEFAULT_FOLDER)
        )
    except (CuriosityError, OSError) as error:
        print(f"curiosity report: {error}", file=sys.stderr)
        return 2
    return 0


def _report(files: list[Path], earlier: list[Path], folder: Path) -> None:
    record = merge([read_record(file) for file in files])
    only_itself = [file.resolve() for file in files] == [(folder / RECORD_FILE).resolve()]
    if earlier:
        record["history"] = trends(record, [read_record(file) for file in earlier])
    print(*publish(None if only_itself and not earlier else record, folder), sep="\n")
