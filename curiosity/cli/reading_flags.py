"""The flags that say how to read result files and their curves, and the arms that they give."""

import argparse
import os
from dataclasses import fields
from pathlib import Path
from typing import Any

from curiosity.errors import SettingError
lazy from curiosity.curves import AreaUnder, MeanOfLast, StepsToReach
lazy from curiosity.results import RecordedArm, read_results, refuse_unequal_steps
lazy from curiosity.results.read_options import CHOICES, ReadOptions, quoted
lazy from curiosity.results.recorded_arm import UNNAMED, FileMetric


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
    reading = parser.add_argument_group("reading the file")
    reading.add_argument(
        "--pattern", help="what the parts of a path are, such as '{task}__{arm}__{seed}__*'"
    )
    for role in ("arm", "seed", "task", "step"):
        reading.add_argument(f"--{role}-column", metavar="NAME")
    reading.add_argument("--rows", choices=CHOICES["rows"], help="if no column says what they are")
    reading.add_argument("--columns", choices=CHOICES["columns"], help="what the scores' are")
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
    reading.add_argument("--allow-ties", action="store_true", help="accept runs that look copied")
    reading.add_argument("--decimal", choices=CHOICES["decimal"], metavar="MARK", help="'.' or ','")
    reading.add_argument("--encoding", help="default: utf-8")

    curve = parser.add_argument_group("a run's value, if not its final one")
    one_of = curve.add_mutually_exclusive_group()
    one_of.add_argument(
        "--last",
        type=window,
        metavar="N",
        help="the mean of the last N points, or with N%% of that share of the steps",
    )
    one_of.add_argument("--last-steps", type=float, metavar="N", help="the mean over the last N")
    one_of.add_argument("--area", action="store_true", help="the area under the curve, per step")
    one_of.add_argument(
        "--steps-to", type=float, metavar="X", help="the steps to reach X; never counts as worst"
    )
    curve.add_argument("--smooth", type=int, metavar="N", help="X must be the mean of N points")
    curve.add_argument("--falling", action="store_true", help="X is reached from above")


def step(text: str) -> float | str:
    return text if text == "end" else float(text)


def condition(text: str) -> tuple[str, str]:
    column, value = text.split("=", 1)
    return column, value


def window(text: str) -> dict[str, Any]:
    return {"share": float(text[:-1]) / 100} if text.endswith("%") else {"points": int(text)}


def reading_options(options: argparse.Namespace) -> dict[str, Any]:
    """The keywords of `read_results` that the flags ask for."""
    if len(dict(options.where)) < len(options.where):
        raise SettingError("--where takes one value for each column.")
    given = {field.name: getattr(options, field.name) for field in fields(ReadOptions)}
    given["where"] = dict(options.where)
    return {name: value for name, value in given.items() if value is not None}


def default_metric(arms: list[RecordedArm]) -> str:
    metrics = [arm.only_metric() for arm in arms]
    return next((metric for metric in metrics if metric != UNNAMED), UNNAMED)


def asked_metric(options: argparse.Namespace, arms: list[RecordedArm]) -> FileMetric:
    """What --metric and the curve flags ask for, once the arms are known to end together."""
    name = options.metric or default_metric(arms)
    refuse_unequal_steps(name, arms)
    if options.steps_to is not None:
        points = 1 if options.smooth is None else options.smooth
        return StepsToReach(name, options.steps_to, points=points, falling=options.falling)
    if options.smooth is not None or options.falling:
        raise SettingError("--smooth and --falling go with --steps-to.")
    if options.last or options.last_steps is not None:
        return MeanOfLast(name, **(options.last or {"span": options.last_steps}))
    return AreaUnder(name) if options.area else name


def read_arms(options: argparse.Namespace) -> list[RecordedArm]:
    if len(options.arms) > 2:
        raise SettingError(f"Name at most two arms; got {len(options.arms)}.")
    reading = reading_options(options)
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
    """In `FOLDER A`, A is an arm even if it has a folder of its own there."""
    is_inside = Path(first).resolve() in Path(second).resolve().parents
    is_alike = os.path.isdir(first) == os.path.isdir(second)
    return os.path.exists(second) and is_alike and not is_inside


def _only_arm(path: str, reading: dict[str, Any]) -> RecordedArm:
    results = read_results(path if os.path.isdir(path) else [path], **reading)
    if len(results) != 1:
        advice = results.advise("")
        raise SettingError(f"{path} holds the arms {quoted(results)}. Name two after it. {advice}")
    return next(iter(results.values()))
