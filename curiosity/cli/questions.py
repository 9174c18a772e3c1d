"""The options that `compare` and `plan` share: which runs to read, and what to ask of them."""

import argparse
import os
from typing import TYPE_CHECKING, Any

from curiosity.errors import SettingError

if TYPE_CHECKING:
    from curiosity.runs.files import RecordedArm
    from curiosity.stats import Region
    from curiosity.study.finding import Finding

_ONE_ARM = ("mean", "geometric-mean", "median", "rate", "iqm")
_TWO_ARMS = ("difference", "ratio", "probability-of-improvement")
_EQUAL_ARMS = {"difference": 0.0, "ratio": 1.0, "probability-of-improvement": 0.5}
_ROLES = ("arm", "seed", "task", "step")


def add_question_options(parser: argparse.ArgumentParser) -> None:
    question = parser.add_argument_group("the question")
    question.add_argument("--metric", metavar="M", help="needed if the file has several")
    question.add_argument(
        "--estimand",
        choices=(*_TWO_ARMS, *_ONE_ARM),
        metavar="NAME",
        help=f"of two arms: {', '.join(_TWO_ARMS)}; of one: {', '.join(_ONE_ARM)} "
        "(default: the first)",
    )
    region = question.add_mutually_exclusive_group()
    region.add_argument("--above", type=float, metavar="X", help="default: A is higher than B")
    region.add_argument("--below", type=float, metavar="X")
    region.add_argument("--within", type=float, nargs=2, metavar=("LOW", "HIGH"))
    question.add_argument("--confidence", type=float, default=0.95, help="default: 0.95")

    reading = parser.add_argument_group("reading the file")
    for role in _ROLES:
        reading.add_argument(f"--{role}-column", metavar="NAME")
    reading.add_argument(
        "--step", type=step, help="a number, or 'end' for each run's own last (default: the last)"
    )
    reading.add_argument(
        "--where",
        type=condition,
        action="append",
        default=[],
        metavar="COLUMN=VALUE",
        help="read only these rows; may be repeated for other columns",
    )
    reading.add_argument("--files", metavar="PATTERN", help="in a folder, read only these files")
    reading.add_argument("--decimal", choices=(".", ","), metavar="MARK", help="'.' or ','")
    reading.add_argument("--encoding", help="default: utf-8")


def step(text: str) -> float | str:
    return text if text == "end" else float(text)


def condition(text: str) -> tuple[str, str]:
    column, value = text.split("=", 1)
    return column, value


def estimand_of(options: argparse.Namespace, arm_count: int) -> str:
    fitting = _ONE_ARM if arm_count == 1 else _TWO_ARMS
    if options.estimand not in (None, *fitting):
        raise SettingError(f"With {arm_count} arm(s), --estimand is one of: {', '.join(fitting)}.")
    return options.estimand or fitting[0]


def states_region(options: argparse.Namespace) -> bool:
    return any(bound is not None for bound in (options.above, options.below, options.within))


def region_of(options: argparse.Namespace, estimand: str) -> Region:
    from curiosity.stats import Region

    if options.within:
        return Region.within(*options.within)
    if options.below is not None:
        return Region.below(options.below)
    if options.above is not None:
        return Region.above(options.above)
    if estimand not in _EQUAL_ARMS:
        raise SettingError(
            f"Name a second arm, or say where the {estimand} of this one should lie, with "
            "--above, --below or --within."
        )
    return Region.above(_EQUAL_ARMS[estimand])


def judge_files(options: argparse.Namespace) -> Finding:
    """The finding on `options.file` and `options.arms`, by the same route as in a test."""
    from curiosity import Study

    arms = _read_arms(options)
    estimand = estimand_of(options, len(arms))
    region = region_of(options, estimand)
    metric = options.metric or _default_metric(arms)
    with Study() as study:
        ask = getattr(study, estimand.replace("-", "_"))
        estimate = ask(metric, *arms, confidence=options.confidence)
        if len(region.edges) == 2:
            return estimate.within(*region.edges)
        return (estimate.above if region.low in region.edges else estimate.below)(*region.edges)


def _default_metric(arms: list[RecordedArm]) -> str:
    from curiosity.runs.files.arm import UNNAMED

    metrics = [arm.only_metric() for arm in arms]
    return next((metric for metric in metrics if metric != UNNAMED), UNNAMED)


def _read_arms(options: argparse.Namespace) -> list[RecordedArm]:
    from curiosity.runs.files import read_results

    if len(options.arms) > 2:
        raise SettingError(f"Name at most two arms; got {len(options.arms)}.")
    if len(dict(options.where)) < len(options.where):
        raise SettingError("--where takes one value for each column.")
    names = (*(f"{role}_column" for role in _ROLES), "step", "files", "decimal", "encoding")
    reading = {name: value for name in names if (value := getattr(options, name)) is not None}
    reading["where"] = dict(options.where)
    if len(options.arms) == 1 and _is_another_source(options.file, options.arms[0]):
        paths = (options.file, options.arms[0])
        arms = [_only_arm(path, reading) for path in paths]
        same_name = arms[0].label == arms[1].label
        return [arm.named(p) if same_name else arm for arm, p in zip(arms, paths, strict=True)]
    if not options.arms:
        return [_only_arm(options.file, reading)]
    results = read_results(options.file, **reading)
    return [results[name] for name in options.arms]


def _is_another_source(first: str, second: str) -> bool:
    """In `FILE A`, A may be an arm even if a folder of that name happens to be here."""
    return os.path.exists(second) and os.path.isdir(first) == os.path.isdir(second)


def _only_arm(path: str, reading: dict[str, Any]) -> RecordedArm:
    from curiosity.runs.files import read_results
    from curiosity.runs.files.options import quoted

    results = read_results(path if os.path.isdir(path) else [path], **reading)
    if len(results) != 1:
        raise SettingError(f"{path} holds the arms {quoted(results)}. Name two after it.")
    return next(iter(results.values()))
