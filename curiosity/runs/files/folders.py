"""What each file in a folder is: the log of one run, a whole arm, or rows that name their arms."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NoReturn

import pandas as pd

from curiosity.runs.files import logs
from curiosity.runs.files.arm import UNNAMED, ArmReaders, RecordedArm
from curiosity.runs.files.columns import find_roles, is_one_run
from curiosity.runs.files.layouts import table_arms
from curiosity.runs.files.logged_runs import LogFile, logged_arms
from curiosity.runs.files.options import ReadOptions, ResultFileError, option
from curiosity.runs.files.paths import Parts, names_a_run, place_logs
from curiosity.runs.files.table import Table
from curiosity.runs.files.text import check_size, read_table

MOST_ENTRIES = 50_000

_TABLES = (".csv", ".tsv", ".txt", ".dat", ".jsonl", ".ndjson")
_TENSORBOARD = re.compile(r"(?:run[-_](?=.*-tag-))?(?P<run>.*?)(?:-tag-(?P<tag>.+))?")


def folder_arms(root: Path, options: ReadOptions) -> ArmReaders:
    paths, bare_folders = _list(root, options.files)
    if not paths:
        matching = f" that match {options.files!r}" if options.files else ""
        raise ResultFileError(f"{root} holds no result files{matching}")
    return arms_of_files(root, paths, options, bare_folders)


def arms_of_files(
    root: Path, paths: Sequence[Path], options: ReadOptions, bare_folders: Sequence[Parts] = ()
) -> ArmReaders:
    # Beside Stable-Baselines3's logs, other files are settings and notes.
    paths = [path for path in paths if is_baselines_log(path)] or paths
    check_size(root, sum(path.stat().st_size for path in paths))
    log_files, long_tables, readers = [], [], ArmReaders()
    for path in paths:
        parts = (*path.parent.relative_to(root).parts, path.stem)
        if is_baselines_log(path):
            log_files.append(_baselines_log(path, parts[:-1], options))
            continue
        try:
            table = read_table(path, options)
            roles = find_roles(table)
            if is_one_run(table, roles):
                log_files.append(_curve_log(path, parts, table, str(roles.step)))
            elif roles.arm is not None:
                long_tables.append(table)
            elif roles.seed is None and names_a_run("/".join(parts)):
                raise table.error(
                    "this is named as one run, so its rows are not seeds. If they are steps, "
                    f"name their column with {option('step_column')}"
                )
            else:
                _add(readers, table_arms(table, "/".join(parts), one_arm=True), root)
        except ResultFileError as error:
            log_files.append(LogFile(path, parts, "", partial(_fail, error)))
    if long_tables:
        _refuse_broken_sibling(log_files, long_tables)
        _add(readers, table_arms(_stacked(long_tables, root), root.name), root)
    _add(readers, _logged_or_broken(root, log_files, list(bare_folders), options), root)
    return readers


def is_baselines_log(path: Path) -> bool:
    name = path.name.lower()
    return name.endswith(("monitor.csv", "progress.csv", "evaluations.npz"))


def _list(root: Path, pattern: str | None) -> tuple[list[Path], list[Parts]]:
    """The files that may hold results, and the folders that have none below them."""
    paths, folders, seen = [], set(), 0
    for folder, subfolders, names in os.walk(root, onerror=_unreadable, followlinks=True):
        seen += len(subfolders) + len(names)
        if seen > MOST_ENTRIES:
            raise ResultFileError(f"{root} holds more than the limit of {MOST_ENTRIES:,} files")
        subfolders[:] = sorted(name for name in subfolders if not name.startswith((".", "__")))
        folders.update(Path(folder, name) for name in subfolders)
        for path in sorted(Path(folder, name) for name in names if not name.startswith(".")):
            is_result = path.suffix.lower() in _TABLES or is_baselines_log(path)
            if path.match(pattern) if pattern else is_result:
                paths.append(path)
    bare = folders.difference(*(path.parents for path in paths))
    wanted = [f for f in sorted(bare) if not (pattern and any(f.iterdir()))]
    return paths, [folder.relative_to(root).parts for folder in wanted]


def _unreadable(error: OSError) -> NoReturn:
    raise ResultFileError(f"cannot read {error.filename}: {error.strerror}")


def _baselines_log(path: Path, folders: Parts, options: ReadOptions) -> LogFile:
    prefix, kind = re.split(r"(?i)[._-]?([a-z]+\.[a-z]+)$", path.name)[:2]
    kind = next(
        k for k in ("monitor.csv", "progress.csv", "evaluations.npz") if kind.lower().endswith(k)
    )

    def read(paths: Sequence[Path]) -> logs.Log:
        if kind == "monitor.csv":
            return logs.read_monitors(paths, options)
        if kind == "evaluations.npz":
            return logs.read_evaluations(path, options)
        table = read_table(path, options)
        if (step := find_roles(table).step) is None:
            raise table.error(f"found no column of steps; name it with {option('step_column')}")
        return logs.read_curves(table, step)

    # A number before "monitor.csv" is a parallel environment, unless it is called a seed.
    is_own_run = names_a_run(prefix) or (bool(prefix) and kind != "monitor.csv")
    return LogFile(path, (*folders, prefix) if is_own_run else folders, kind, read)


def _curve_log(path: Path, parts: Parts, table: Table, step: str) -> LogFile:
    """TensorBoard calls every metric "Value", and puts its name in the file's, if anywhere."""
    named = _TENSORBOARD.fullmatch(parts[-1])
    assert named  # The pattern fits any name.
    run, tag = named["run"].strip("."), named["tag"]
    if not tag and names_a_run("/".join(parts[:-1])) and not names_a_run(run):
        run, tag = "", run

    def read(_: Sequence[Path]) -> logs.Log:
        log = logs.read_curves(table, step)
        if [name.lower() for name in log.finals] == [UNNAMED]:
            return log._replace(finals={tag or UNNAMED: next(iter(log.finals.values()))})
        return log

    return LogFile(path, (*parts[:-1], run) if run else parts[:-1], f"{tag or 'its'} log", read)


def _logged_or_broken(
    root: Path, files: list[LogFile], bare_folders: list[Parts], options: ReadOptions
) -> ArmReaders:
    """An unreadable file is a crashed run where it lies among logs, and else an unreadable arm."""
    sound = [file for file in files if file.kind]
    readers = logged_arms(root, sound, bare_folders, options) if sound else {}
    for file in files:
        if not file.kind:
            run = (
                _TENSORBOARD.sub(r"\g<run>", file.parts[-1])
                if "-tag-" in file.parts[-1]
                else file.parts[-1]
            )
            parts = (*file.parts[:-1], run)
            arm = place_logs([*(each.parts for each in sound), parts], root.resolve().name)[
                parts
            ].arm
            is_run = arm in readers and file.path.suffix in {each.path.suffix for each in sound}
            readers[arm if is_run or names_a_run("/".join(parts)) else "/".join(parts)] = partial(
                file.read, []
            )
    return readers


def _refuse_broken_sibling(files: list[LogFile], tables: list[Table]) -> None:
    """Rows for any arm could be in an unreadable file of the same kind."""
    suffixes = {Path(table.source).suffix for table in tables}
    for file in files:
        if not file.kind and file.path.suffix in suffixes:
            file.read([])


def _stacked(tables: list[Table], root: Path) -> Table:
    spellings = {name.casefold(): name for table in reversed(tables) for name in table.names}
    frames = [
        table.cells.rename(
            index=lambda row, table=table: f"{row} of {Path(table.source).relative_to(root)}",
            columns=lambda name: spellings[name.casefold()],
        )
        for table in tables
    ]
    cells = pd.concat(frames)
    return replace(tables[0], cells=cells.where(cells.notna(), ""), source=str(root))


def _add(readers: ArmReaders, more: ArmReaders, root: Path) -> None:
    for label, read in more.items():
        clash = ResultFileError(
            f"{root}: more than one file holds an arm {label!r}. Pick one with {option('files')}."
        )
        readers[label] = partial(_fail, clash) if label in readers else read


def _fail(error: ResultFileError, *_: object) -> NoReturn:
    raise error
