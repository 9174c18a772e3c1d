"""`curiosity compare`: a verdict on runs that were made elsewhere."""

import argparse
import json
import sys
from pathlib import Path

lazy import numpy as np

from curiosity.atomic import write_atomically
from curiosity.cli.questions import add_question_options, judge_files, states_region
from curiosity.errors import CuriosityError
lazy from curiosity.record.schema import FindingRecord
lazy from curiosity.report.figures.marks import interval_row, seed_strips
lazy from curiosity.report.figures.png import draw_png
lazy from curiosity.text import format_number


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="curiosity compare",
        usage="%(prog)s FILE A B [options]\n       %(prog)s FILE_OF_A FILE_OF_B [options]",
        description="Estimate the difference A − B between two arms, with its interval and a "
        "verdict on whether A is higher.",
        epilog="Exits with 2 on an error, and with 1 if a region was given and is not supported.",
    )
    parser.add_argument("file", metavar="FILE", help="a result file, or a folder of them")
    parser.add_argument("arms", nargs="*", metavar="A B", help="the arms' names in it")
    parser.add_argument("--json", action="store_true", help="print the finding as JSON")
    parser.add_argument("--plot", type=Path, metavar="PNG", help="draw the seeds and the interval")
    add_question_options(parser)
    return parser


def main(arguments: list[str]) -> int:
    parser = _parser()
    options = parser.parse_intermixed_args(arguments)
    if options.plot and options.plot.suffix.lower() != ".png":
        parser.error("the name after --plot must end in .png")
    try:
        finding = judge_files(options)
        if options.plot:
            _plot(finding.record, options.plot)
    except (CuriosityError, OSError) as error:
        print(f"curiosity compare: {error}", file=sys.stderr)
        return 2
    print(json.dumps(finding.to_json()) if options.json else f"{finding}\n{_arms(finding.record)}")
    return int(states_region(options) and not finding)


def _plot(finding: FindingRecord, path: Path) -> None:

    row = {
        "interval": interval_row(finding["description"], finding),
        "strips": seed_strips("", finding),
    }
    write_atomically(path, draw_png("findings", [row], {"Title": finding["description"]}))


def _arms(finding: FindingRecord) -> str:

    lines = []
    for arm in finding["arms"]:
        task = f" on {arm['task']}" if arm["task"] else ""
        mean, median = (format_number(float(f(arm["values"])), 4) for f in (np.mean, np.median))
        seeds = f"{len(arm['values'])} seed{'s' * (len(arm['values']) != 1)}"
        lines.append(f"  {arm['label']}{task}: {seeds}, mean {mean}, median {median}")
    return "\n".join(lines)
