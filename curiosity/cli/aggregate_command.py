"""`curiosity aggregate`: a paper's tables and figures from runs that were made elsewhere."""

import argparse
import sys
from pathlib import Path

from curiosity.cli.reading_flags import add_reading_flags, asked_metric, reading_options
from curiosity.errors import CuriosityError
lazy from curiosity.aggregate.analysis import Analysis, Choices, analyse
lazy from curiosity.aggregate.normalising import read_scales, with_scales
lazy from curiosity.aggregate.publishing import as_json, show, write_folder
lazy from curiosity.aggregate.task_runs import ArmTasks, names_of, reading_notes, runs_by_task
lazy from curiosity.results import read_results


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="curiosity aggregate",
        description="Aggregate any number of arms over any number of tasks, and rank them.",
        epilog="Exits with 2 on an error.",
    )
    add = parser.add_argument
    add("results", type=Path, metavar="RESULTS", help="a result file, or a folder of them")
    add("--output", type=Path, metavar="DIR", help="write Markdown, LaTeX, JSON and figures here")
    add("--json", action="store_true", help="print every number as JSON")
    add("--metric", metavar="M", help="needed if the results have several")
    add("--arms", nargs="+", metavar="ARM", help="default: all")
    add("--normalise", "--normalize", type=Path, metavar="FILE", help="a CSV of task, low, high")
    add("--target", type=float, metavar="X", help="of the optimality gap (default: 1)")
    add("--range", type=float, nargs=2, metavar=("LOW", "HIGH"), help="of possible scores")
    add("--lower-is-better", action="store_true", help="for a cost or a time")
    add("--confidence", type=float, default=0.95, help="default: 0.95")
    add(
        "--sweep",
        action="append",
        default=[],
        metavar="PATTERN",
        help="arms that are settings of one method, such as 'ppo_lr*': the best is chosen on half "
        "of the seeds and judged on the rest; may be repeated",
    )
    add_reading_flags(parser)
    return parser


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    try:
        analysis = _analyse(options)
        if options.output:
            inputs = [path for path in (options.results, options.normalise) if path]
            write_folder(analysis, options.output, inputs)
    except (CuriosityError, OSError) as error:
        print(f"curiosity aggregate: {error}", file=sys.stderr)
        return 2
    if options.json:
        print(as_json(analysis))
        return 0
    show(analysis)
    if options.output:
        print(f"Wrote {options.output / 'aggregate.md'}, with LaTeX, JSON and figures beside it.")
    return 0


def _analyse(options: argparse.Namespace) -> Analysis:
    scales = None
    if options.normalise:  # First, since the results may take long to read.
        scales = read_scales(options.normalise, options.encoding or "utf-8-sig", options.decimal)
    results = read_results(options.results, **reading_options(options))
    recorded = [results[name] for name in options.arms or results]
    metric = asked_metric(options, recorded)
    name, logged = names_of(metric)
    choices = Choices(
        metric=name,
        logged_metric=logged,
        level=options.confidence,
        normalised=scales is not None,
        target=options.target,
        range=options.range and tuple(options.range),
        lower_is_better=options.lower_is_better or options.steps_to is not None,
        sweeps=options.sweep,
    )
    arms: dict[str, ArmTasks] = {arm.label: runs_by_task(arm, metric) for arm in recorded}
    if scales is not None:
        arms = with_scales(arms, scales, options.normalise)
    return analyse(arms, choices, reading_notes(recorded))
