"""What each file in a folder is: the log of one run, a whole arm, or rows that name their arms."""

import math
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NoReturn

import pandas as pd
lazy from rich.console import Console
lazy from rich.progress import track

from curiosity.results.checks import checked_arm
from curiosity.results.columns import find_roles, role_of
from curiosity.results.formats import check_size, read_table, suffix_of, uncompressed
from curiosity.results.layouts import Reader, advise_on_columns, table_arms
from curiosity.results.log_files import (
    EVENTS,
    LogFile,
    as_one_run,
    chart_logs,
    known_kind,
    known_log,
    run_sheets,
    table_log,
)
from curiosity.results.paths import Parts, Place, names_a_run, split_path
from curiosity.results.patterns import advise_on_paths, match_pattern
from curiosity.results.placing import Runs, check_selection, is_selected, place_runs
from curiosity.results.read_options import ReadOptions, ResultFileError, option, quoted
from curiosity.results.recorded_arm import RecordedArm, RecordedArms
from curiosity.results.table import Table
from curiosity.results.tidy import Sheet

MOST_EVENT_BYTES = 20 * 10**9


class Collection:
    """Gathers the parts of each arm from any number of files below `root`."""

    def __init__(self, root: Path, source: str, options: ReadOptions) -> None:
        self._root, self._source, self._options = root, source, options
        self._readers: dict[str, list[Reader]] = defaultdict(list)
        self._places: list[Place] = []
        self._below: list[Place] = []
        self._tables: list[Table] = []
        self._notes: list[str] = []

    def arms(self) -> RecordedArms:
        readers = {label: partial(self._arm, label) for label in self._readers}
        return RecordedArms(self._source, readers, self._advise)

    def add_table(self, table: Table, place: Place, columns: str) -> None:
        if logs := chart_logs(Path(table.source), (), table):
            return self._add_logs(logs, {})
        self._tables.append(table)
        for label, read in table_arms(table, place, table.options.columns or columns):
            self._readers[label].append(read)
        return None

    def add_files(self, paths: Sequence[Path], bare_folders: Sequence[Parts] = ()) -> None:
        self._check_sizes(paths)
        logs: list[LogFile] = []
        long_tables: list[Table] = []
        unreadable: dict[Path, ResultFileError] = {}
        for path in self._matching(paths):
            try:
                self._sort(path, logs, long_tables)
            except ResultFileError as error:
                unreadable[path] = error
        gaps = dict.fromkeys(bare_folders, "it holds no log")
        runs = {split_path(log.parts).run for log in logs}
        for path, fault in unreadable.items():
            if any(suffix_of(path) == suffix_of(Path(table.source)) for table in long_tables):
                raise fault  # Rows of any arm could be in it.
            named = self._named(path)
            if any(suffix_of(path) == suffix_of(log.path) for log in logs):
                gaps[table_log(path, named).parts] = str(fault)
            is_note = logs and not self._tables and suffix_of(path) == ".txt"
            if not is_note and not any(named[:depth] in runs for depth in range(1, len(named))):
                self._readers[self._place(named).arm].append(partial(_fail, fault))
        if long_tables:
            self.add_table(_stacked(long_tables, self._root), Place(self._root.name), "arms")
        if logs:
            self._add_logs(logs, gaps)

    def _sort(self, path: Path, logs: list[LogFile], long_tables: list[Table]) -> None:
        named, options = self._named(path), self._options
        if kind := known_kind(path):
            return logs.append(known_log(path, named, kind))
        place = self._place(named)
        has_seed = (place if options.pattern else split_path(named)).seed is not None
        says_so = has_seed if options.pattern else any(map(names_a_run, named))
        by_path = {k: v for k, v in options.where.items() if place.task and role_of(k) == "task"}
        if not is_selected(place, by_path):
            return None
        where = {name: value for name, value in options.where.items() if name not in by_path}
        is_curve = has_seed and options.rows != "seeds" and not options.columns
        table = read_table(path, replace(options, where=where), is_curve)
        if lines := chart_logs(path, named[:-1], table):
            logs += lines
        elif (own := as_one_run(table, says_so, has_seed)) and options.columns != "arms":
            logs.append(
                table_log(path, named, replace(own, options=replace(own.options, where={})))
            )
        elif (roles := find_roles(table)).arm is not None:
            seed = place.seed if options.pattern else split_path(named).seed if says_so else None
            keys = {"task": not roles.task and place.task, "seed": not roles.seed and seed}
            known = {k: str(v) for k, v in keys.items() if v is not False and v not in (None, "")}
            long_tables.append(replace(table, cells=table.cells.assign(**known)))
        else:
            self._places.append(place._replace(run=named))
            seed = split_path(named).seed if own and place.seed is None else place.seed
            self.add_table(table, place._replace(seed=seed if own else None, run=()), "metrics")
        return None

    def _add_logs(self, logs: list[LogFile], gaps: dict[Parts, str]) -> None:
        runs, crashed = place_runs(self._root, logs, gaps, self._options)
        if not runs:
            self._refuse_pattern([log.named for log in logs])
        where = self._options.where
        check_selection(self._root, list(runs), where)
        self._places += runs
        self._below += [place._replace(run=log.parts) for place in runs for log in runs[place]]
        arms: dict[str, Runs] = defaultdict(dict)
        for place in sorted(runs, key=_order):
            if is_selected(place, where):
                arms[place.arm][place] = runs[place]
        for label, own in arms.items():
            self._readers[label].append(partial(self._logged_sheets, label, own))
        for place, reason in crashed.items():
            if is_selected(place, where):
                message = f"a run may have crashed: {'/'.join(place.run)} ({reason})"
                error = ResultFileError(f"{self._source}, arm {place.arm!r}: {message}")
                self._readers[place.arm].insert(0, partial(_fail, error))

    def _logged_sheets(self, label: str, runs: Runs) -> list[Sheet]:
        places: Iterable[Place] = list(runs)
        if sys.stderr.isatty():
            title = f"Reading {label!r}".replace("[", r"\[")
            places = track(places, title, console=Console(stderr=True), transient=True)
        sheets = [s for place in places for s in run_sheets(place, runs[place], self._options)]
        folders = {place.run[:-1] for place in runs}
        unseeded = [p for p in self._places if p.seed is None and p.run[:-1] in folders]
        notes = []
        has_columns = len({seed for sheet in sheets for seed in sheet.seeds}) > len(runs)
        if unseeded and len(self._places) > 1 and not has_columns:
            notes.append(
                f"No seed is named in {quoted(('/'.join(p.run) for p in unseeded), 4)}, so each is "
                f"an arm of one run. If they are seeds, say so with {option('pattern')}."
            )
        return [replace(sheets[0], notes=[*sheets[0].notes, *notes]), *sheets[1:]]

    def _arm(self, label: str) -> RecordedArm:
        parts = [read() for read in self._readers[label]]
        if len(parts) > 1 and not (self._options.pattern or self._options.columns):
            raise ResultFileError(
                f"{self._source}: more than one file holds an arm {label!r}. Pick one with "
                f"{option('files')}."
            )
        first, *rest = [sheet for part in parts for sheet in part]
        first = replace(first, notes=[*first.notes, *self._notes])
        return checked_arm(label, self._source, [first, *rest], self._options)

    def _advise(self, name: str) -> str:
        return (
            advise_on_columns(self._tables, name)
            or advise_on_paths(self._places, name)
            or advise_on_paths(self._below, name)
            or f"{option('pattern')} says what the parts of a path are." * bool(self._places)
        )

    def _named(self, path: Path) -> Parts:
        return (*path.parent.relative_to(self._root).parts, uncompressed(path).stem)

    def _place(self, named: Parts) -> Place:
        """Of a file that is not one run's log."""
        pattern = self._options.pattern
        matched = pattern and match_pattern(pattern, named, self._root.resolve().name)
        return matched or Place("/".join(named))

    def _matching(self, paths: Sequence[Path]) -> Sequence[Path]:
        if not (pattern := self._options.pattern):
            return paths
        names = {path: self._named(path) for path in paths}
        names |= {p: known_log(p, names[p], kind).named for p in paths if (kind := known_kind(p))}
        matching = [path for path in paths if match_pattern(pattern, names[path], "")]
        if not matching:
            self._refuse_pattern(list(names.values()))
        if others := [str(path) for path in sorted(set(paths) - set(matching))]:
            self._notes.append(f"Left out, as they do not match the pattern: {quoted(others, 4)}.")
        return matching

    def _refuse_pattern(self, paths: list[Parts]) -> NoReturn:
        raise ResultFileError(
            f"{self._source}: the pattern {self._options.pattern!r} matches the start of no path, "
            f"such as {quoted(map('/'.join, paths), 3)}"
        )

    def _check_sizes(self, paths: Sequence[Path]) -> None:
        events = {path for path in paths if known_kind(path) == EVENTS}
        check_size(self._source, sum(path.stat().st_size for path in set(paths) - events))
        if sum(path.stat().st_size for path in events) > MOST_EVENT_BYTES:
            raise ResultFileError(
                f"{self._source} holds more than the limit of {MOST_EVENT_BYTES // 10**9} GB of "
                f"event files. Read some of them at a time, with {option('files')}."
            )


def _order(place: Place) -> tuple[str, str, float, str]:
    number = place.seed if isinstance(place.seed, int) else math.inf
    return place.arm, place.task, number, str(place.seed)


def _stacked(tables: list[Table], root: Path) -> Table:
    spellings = {name.casefold(): name for table in reversed(tables) for name in table.names}
    frames = []
    for table in tables:
        frame = table.cells.rename(columns=lambda name: spellings[name.casefold()])
        place = Path(table.source).relative_to(root)
        frames.append(frame.set_axis([f"{row} of {place}" for row in frame.index]))
    cells = pd.concat(frames).astype(object)
    source = str(root) if len(tables) > 1 else tables[0].source
    return replace(tables[0], cells=cells.where(cells.notna(), ""), source=source)


def _fail(error: ResultFileError) -> NoReturn:
    raise error
