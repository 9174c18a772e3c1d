"""The flags that say how to read result files, and the arms that they give."""

import argparse
import os
from typing import Any

from curiosity.errors import SettingError
lazy from curiosity.results import RecordedArm, read_results
lazy from curiosity.results.read_options import quoted
lazy from curiosity.results.recorded_arm import UNNAMED

_ROLES = ("arm", "seed", "task", "step")


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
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


def reading_options(options: argparse.Namespace) -> dict[str, Any]:
    """The keywords of `read_results` that the flags ask for."""
    if len(dict(options.where)) < len(options.where):
        raise SettingError("--where takes one value for each column.")
    names = (*(f"{role}_column" for role in _ROLES), "step", "files", "decimal", "encoding")
    reading = {name: value for name in names if (value := getattr(options, name)) is not None}
    reading["where"] = dict(options.where)
    return reading


def default_metric(arms: list[RecordedArm]) -> str:

    metrics = [arm.only_metric() for arm in arms]
    return next((metric for metric in metrics if metric != UNNAMED), UNNAMED)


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
    """In `FILE A`, A may be an arm even if a folder of that name happens to be here."""
    return os.path.exists(second) and os.path.isdir(first) == os.path.isdir(second)


def _only_arm(path: str, reading: dict[str, Any]) -> RecordedArm:

    results = read_results(path if os.path.isdir(path) else [path], **reading)
    if len(results) != 1:
        raise SettingError(f"{path} holds the arms {quoted(results)}. Name two after it.")
    return next(iter(results.values()))
