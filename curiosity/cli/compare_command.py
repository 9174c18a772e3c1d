"""`curiosity compare`: a verdict on runs that were made elsewhere."""

import argparse
import json
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

lazy import numpy as np

from curiosity import stats
from curiosity.atomic import write_atomically
from curiosity.cli.questions import FileQuestion, add_question_options, states_region
from curiosity.errors import CuriosityError, DataError
from curiosity.record.queries import evidence_of
from curiosity.stats.sample import median
from curiosity.text import count, printable
lazy from curiosity.record.schema import FindingRecord
lazy from curiosity.report.figures.marks import interval_row, seed_strips
lazy from curiosity.report.figures.png import draw_png
lazy from curiosity.text import format_number

_BENEATH = {
    1: {"mean": "Mean"},
    2: {
        "difference": "Difference of means",
        "probability_of_improvement": "Probability of improvement",
    },
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="curiosity compare",
        usage="%(prog)s FILE A B [options]\n       %(prog)s FILE_OF_A FILE_OF_B [options]",
        description="Estimate how far a typical run of A is above one of B, with an interval and a "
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
        finding = FileQuestion(options).judge()
        if options.plot:
            _plot(finding.record, options.plot)
    except (CuriosityError, OSError) as error:
        print(printable(f"curiosity compare: {error}"), file=sys.stderr)
        return 2
    if options.json:
        print(json.dumps(finding.to_json()))
    else:
        beneath = [*_other_views(finding.record), *_arms(finding.record)]
        print(finding, *(f"  {printable(line)}" for line in beneath), sep="\n")
    return int(states_region(options) and not finding)


def _plot(finding: FindingRecord, path: Path) -> None:

    row = {
        "interval": interval_row(finding["description"], finding),
        "strips": seed_strips("", finding),
    }
    write_atomically(
        path, draw_png("findings", [row], {"Title": printable(finding["description"])})
    )


def _other_views(finding: FindingRecord) -> Iterator[str]:
    """The intervals that readers will ask for next. They get no verdict."""
    estimand, samples, level, _ = evidence_of(finding)
    if any(len(set(sample.tasks)) > 1 for sample in samples):
        return
    for name, title in _BENEATH[len(samples)].items():
        if name != estimand.name:
            try:
                interval = stats.estimate(replace(estimand, name=name), samples, level)
            except DataError as error:
                yield f"{title}: {error}"
            else:
                notes = [
                    note
                    for note in interval.notes
                    if interval.fewest or note not in finding["notes"]
                ]
                yield " ".join([f"{title}: {interval}.", *notes])


def _arms(finding: FindingRecord) -> Iterator[str]:
    for arm in finding["arms"]:
        task, values = f" on {arm['task']}" if arm["task"] else "", np.array(arm["values"])
        with np.errstate(invalid="ignore"):
            mean, typical = (format_number(float(x), 4) for x in (values.mean(), median(values)))
        yield f"{arm['label']}{task}: {count(len(values), 'seed')}, mean {mean}, median {typical}"
