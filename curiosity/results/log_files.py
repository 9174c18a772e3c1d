"""Which run a log belongs to, and how to read it, as far as its name and its header tell."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from curiosity.results import baselines
from curiosity.results.columns import find_roles, find_time, rows_are_steps
from curiosity.results.events import event_sheet, is_event_file
from curiosity.results.formats import uncompressed
from curiosity.results.layouts import table_arms
from curiosity.results.paths import Parts, Place, names_a_run
from curiosity.results.read_options import ReadOptions, ResultFileError, option, quoted
from curiosity.results.recorded_arm import UNNAMED
from curiosity.results.table import Table
from curiosity.results.tidy import Sheet

MONITOR, PROGRESS, EVALUATIONS = "monitor.csv", "progress.csv", "evaluations.npz"
EVENTS = "tfevents"

# What tells the monitors of parallel environments apart: 0.monitor.csv, env_1/monitor.csv.
_RANK = re.compile(r"/(?:(?:env|rank|worker|proc)[_-]?)?\d+(?=[./])", re.IGNORECASE)
_BAND = re.compile(r"[_ ]+(?:min|max)$", re.IGNORECASE)


class LogFile(NamedTuple):
    path: Path
    parts: Parts
    """Where it lies, down to the last name that could be its run's."""
    named: Parts
    """Its whole path without the suffix, which a pattern is held against."""
    kind: str = ""
    tag: str = ""
    table: Table | None = None


def known_kind(path: Path) -> str | None:
    """Which tool's log this is, if its name says so."""
    name = uncompressed(path).name.lower()
    if is_event_file(path) or name == PROGRESS:
        return PROGRESS if name == PROGRESS else EVENTS
    return next((kind for kind in (MONITOR, EVALUATIONS) if name.endswith(kind)), None)


def known_log(path: Path, named: Parts, kind: str) -> LogFile:
    prefix = "" if kind == EVENTS else uncompressed(path).name[: -len(kind)].rstrip("._-")
    # A number before "monitor.csv" is a parallel environment, unless it is called a seed.
    is_own_run = names_a_run(prefix) or (bool(prefix) and kind == EVALUATIONS)
    named = (*named[:-1], prefix) if prefix else named
    return LogFile(path, named if is_own_run else named[:-1], named, kind)


def table_log(path: Path, named: Parts, table: Table | None = None) -> LogFile:
    """TensorBoard calls every metric "Value", and names downloads NAME or run-NAME-tag-METRIC."""
    folders, (name, _, tag) = named[:-1], named[-1].partition("-tag-")
    if tag:
        name = re.sub(r"^run[-_]", "", name).strip(".")
    elif any(map(names_a_run, folders)) and not names_a_run(name):
        name, tag = "", name
    return LogFile(path, (*folders, name) if name else folders, named, tag or "curve", tag, table)


def as_one_run(table: Table, says_so: bool, has_seed: bool) -> Table | None:
    """The table of a run's own results, if that is what it is. The last two are about its path."""
    roles = find_roles(table)
    if roles.arm is not None:
        return None
    if roles.seed is not None:
        if table.cells[roles.seed].nunique() > 1 or not (has_seed or len(table) > 1):
            return None
        table = table.with_columns({name: name for name in table.names if name != roles.seed})
    if rows_are_steps(table, replace(roles, seed=None)) or (has_seed and len(table) == 1):
        return table
    if says_so and roles.seed is None and table.options.rows != "seeds":
        if roles.task is not None or roles.step is not None:
            return table
        raise table.error(
            "this is named as one run, so its rows are not seeds. Name their column of steps with "
            f"{option('step_column')}, or give --rows steps or --rows episodes (rows=)"
        )
    return None


def chart_logs(path: Path, folders: Parts, table: Table) -> list[LogFile]:
    """A Weights & Biases chart: the x axis, then a column "RUN - METRIC" for each line."""
    stems = {name: _BAND.sub("", name) for name in table.names}
    names = [name for name, stem in stems.items() if stem == name or stem not in stems]
    lines = [name for name in names if " - " in name]
    others = [name for name in names if name not in lines]
    if not lines or not (others == ["Step"] or (others and len(names) < len(table.names))):
        return []
    clock = find_time(table, others).step or others[0]
    table = replace(table, options=replace(table.options, step_column="step"))
    logs = []
    for name in lines:
        run, _, metric = name.rpartition(" - ")
        if metric != "_step":
            line = table.with_columns({clock: "step", name: UNNAMED})
            line = line.keeping(line[UNNAMED] != "") if line.sample(UNNAMED) else line
            logs.append(LogFile(path, (*folders, run), (*folders, run), metric, metric, line))
    return logs


def run_sheets(place: Place, files: Sequence[LogFile], options: ReadOptions) -> list[Sheet]:
    """All the logs of one run. One that cannot be read spoils only its own metrics."""
    kinds = defaultdict(list)
    for file in files:
        kinds[file.kind].append(file)
    sheets = []
    for kind, logs in kinds.items():
        try:
            parts = _read(place, kind, logs, options)
        except ResultFileError as error:
            parts = [Sheet(fault=str(error))]
        for part in parts:
            if logs[0].table is None or part.fault:
                seed = 0 if place.seed is None else place.seed
                part = replace(part, tasks=[place.task], seeds=[seed])
            title = kind if logs[0].table is None else f"{kind} log"
            sheets.append(replace(part, kind=title, origin="/".join(place.run), is_log=True))
    return sheets


def _read(place: Place, kind: str, logs: list[LogFile], options: ReadOptions) -> list[Sheet]:
    paths, table = [log.path for log in logs], logs[0].table
    if table is None and kind == EVENTS:
        return _event_sheets(logs)
    unranked = {_RANK.sub("", f"/{path.as_posix()}") for path in paths}
    if len(paths) > 1 and not (kind == MONITOR and len(unranked) == 1):
        raise ResultFileError(
            f"{'/'.join(place.run)} has several logs: {quoted(map(str, paths), 4)}. Pick one kind "
            f"with {option('files')} or, if each is a run, say so with {option('pattern')}"
        )
    if table is not None:
        sheets = [sheet for _, read in table_arms(table, place, "metrics") for sheet in read()]
        return [_with_tag(sheet, logs[0].tag or UNNAMED) for sheet in sheets]
    if kind == MONITOR:
        return [baselines.monitor_sheet(paths, options)]
    if kind == EVALUATIONS:
        return [baselines.evaluations_sheet(paths[0])]
    return [baselines.progress_sheet(paths[0], options)]


def _event_sheets(logs: list[LogFile]) -> list[Sheet]:
    """Where a run has several folders of events, a tag is named after its folder too."""
    folders = defaultdict(list)
    for log in logs:
        folders[log.path.parent.parts].append(log.path)
    shared = len(Path(os.path.commonpath([log.path.parent for log in logs])).parts)
    sheets = []
    for parts, paths in folders.items():
        try:
            sheets.append(event_sheet(paths, "".join(f"{part}/" for part in parts[shared:])))
        except ResultFileError as error:
            sheets.append(Sheet(fault=str(error)))
    return sheets


def _with_tag(sheet: Sheet, tag: str) -> Sheet:
    major = [name for name in sheet.metrics if name not in sheet.minor]
    if [name.lower() for name in major] != [UNNAMED]:
        return sheet
    return replace(sheet, metrics={tag: sheet.metrics[major[0]]}, minor=())
