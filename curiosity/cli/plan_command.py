"""`curiosity plan`: the seeds and time that it would take to settle a claim."""

import argparse
import json
import math
import sys
from dataclasses import asdict

from curiosity import stats
from curiosity.cli.questions import (
    FileQuestion,
    add_question_options,
    named_estimand,
    region_of,
    states_region,
)
from curiosity.errors import CuriosityError, SettingError
from curiosity.stats.sampling import ANY_VALUE
from curiosity.text import parse_duration, printable
lazy from curiosity.cli.planning import Plan, Planner
lazy from curiosity.record.storage import read_record


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="curiosity plan",
        usage="%(prog)s claims.json [options]\n"
        "       %(prog)s PILOT_FILE A [B] [options]\n"
        "       %(prog)s --spread SD --expect X [options]",
        description="Estimate the seeds and time needed to settle a claim: for each inconclusive "
        "finding of a report, from pilot runs, or from a stated spread.",
    )
    parser.add_argument("file", nargs="?", metavar="FILE", help="a claims.json, or pilot results")
    parser.add_argument("arms", nargs="*", metavar="A B", help="the pilot arms' names")
    parser.add_argument(
        "--spread",
        type=float,
        metavar="SD",
        help="the standard deviation of one arm's runs; for a ratio, as a share of their mean",
    )
    parser.add_argument(
        "--expect", type=float, metavar="X", help="the true value (default: the pilot's estimate)"
    )
    parser.add_argument(
        "--power", type=float, default=0.8, help="the chance of settling it (default: 0.8)"
    )
    parser.add_argument("--run-time", metavar="TIME", help="of one run, such as 90s or 2h")
    parser.add_argument("--workers", type=int, default=1, help="runs at a time (default: 1)")
    parser.add_argument("--json", action="store_true", help="print a JSON list, one plan a claim")
    add_question_options(parser)
    return parser


def main(arguments: list[str]) -> int:
    options = _parser().parse_intermixed_args(arguments)
    try:
        plans = _plans(options)
    except CuriosityError as error:
        print(printable(f"curiosity plan: {error}"), file=sys.stderr)
        return 2
    if options.json:
        print(json.dumps([asdict(plan) for plan in plans], indent=2))
    else:
        print(printable("\n\n".join(map(str, plans))) or "No finding is inconclusive.")
    return 0


def _plans(options: argparse.Namespace) -> list[Plan]:

    run_seconds = None if options.run_time is None else parse_duration(options.run_time)
    planner = Planner(options.power, options.workers, run_seconds)
    if options.expect is not None and not math.isfinite(options.expect):
        raise SettingError(f"--expect must be a finite number; got {options.expect}.")
    if (options.file is None) == (options.spread is None):
        raise SettingError("Give one of: a claims.json, a file of pilot runs, or --spread.")
    if options.file is None:
        return [_from_spread(planner, options)]
    if options.arms or states_region(options):
        return [planner.from_pilot(FileQuestion(options).judge().record, options.expect)]
    if not options.file.lower().endswith(".json"):
        raise SettingError(f"Name the pilot arms after the file: {options.file} A B.")
    if options.expect is not None:
        raise SettingError("--expect is for one claim, and a claims.json may hold many.")
    return planner.from_record(read_record(options.file))


def _from_spread(planner: Planner, options: argparse.Namespace) -> Plan:
    if options.expect is None:
        raise SettingError("With --spread, give the true value that you expect, as --expect X.")
    name = named_estimand(options.estimand or "median-difference")
    estimand = stats.Estimand(name, range=options.range or ANY_VALUE)
    region = region_of(options, name)
    return planner.from_spread(estimand, options.spread, options.expect, region, options.confidence)
