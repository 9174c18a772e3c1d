"""Which run a log belongs to, and how to read it, as far as its name tells."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from curiosity.results import logs
from curiosity.results.columns import find_roles
from curiosity.results.delimited import read_table
from curiosity.results.paths import Parts, names_a_run
from curiosity.results.read_options import ReadOptions, option
from curiosity.results.recorded_arm import UNNAMED
from curiosity.results.table import Table

MONITOR, PROGRESS, EVALUATIONS = "monitor.csv", "progress.csv", "evaluations.npz"

# What tells the monitors of parallel environments apart: 0.monitor.csv, env_1/monitor.csv.
_RANK = re.compile(r"/(?:(?:env|rank|worker|proc)[_-]?)?\d+(?=[./])", re.IGNORECASE)


class LogFile(NamedTuple):
    path: Path
    parts: Parts
    """Where it lies, down to the last name that could be its run's."""
    kind: str
    """Logs of one kind are set side by side across the runs."""
    read: Callable[[Sequence[Path]], logs.Log]
    """Given this file, or all the monitors of its run."""


def baselines_kind(path: Path) -> str | None:
    """Which of Stable-Baselines3's logs this is, if any."""
    name = path.name.lower()
    if name == PROGRESS:
        return PROGRESS
    return next((kind for kind in (MONITOR, EVALUATIONS) if name.endswith(kind)), None)


def baselines_log(path: Path, folders: Parts, kind: str, options: ReadOptions) -> LogFile:
    def read(paths: Sequence[Path]) -> logs.Log:
        if kind == MONITOR:
            return logs.read_monitors(paths, options)
        if kind == EVALUATIONS:
            return logs.read_evaluations(path, options)
        table = read_table(path, options)
        if (step := find_roles(table).step) is None:
            raise table.error(f"found no column of steps; name it with {option('step_column')}")
        return logs.read_curves(table, step)

    # A number before "monitor.csv" is a parallel environment, unless it is called a seed.
    prefix = path.name[: -len(kind)].rstrip("._-")
    is_own_run = names_a_run(prefix) or (bool(prefix) and kind == EVALUATIONS)
    return LogFile(path, (*folders, prefix) if is_own_run else folders, kind, read)


def are_parallel(files: Sequence[LogFile]) -> bool:
    unranked = {_RANK.sub("", f"/{file.path.as_posix()}") for file in files}
    return files[0].kind == MONITOR and len(unranked) == 1


def curve_log(path: Path, parts: Parts, table: Table, step: str) -> LogFile:
    run, tag = split_tag(parts)

    def read(_: Sequence[Path]) -> logs.Log:
        log = logs.read_curves(table, step)
        if [name.lower() for name in log.finals] == [UNNAMED]:
            return log._replace(finals={tag or UNNAMED: next(iter(log.finals.values()))})
        return log

    return LogFile(path, run, f"{tag or 'curve'} log", read)


def split_tag(parts: Parts) -> tuple[Parts, str]:
    """TensorBoard calls every metric "Value", and names its exports run-NAME-tag-METRIC."""
    folders, (name, _, tag) = parts[:-1], parts[-1].partition("-tag-")
    if tag:
        name = re.sub(r"^run[-_]", "", name).strip(".")
    elif any(map(names_a_run, folders)) and not names_a_run(name):
        name, tag = "", name
    return (*folders, name) if name else folders, tag
