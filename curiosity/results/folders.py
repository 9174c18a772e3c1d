"""What each file in a folder is: the log of one run, a whole arm, or rows that name their arms."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NoReturn

import pandas as pd

from curiosity.results.columns import find_roles, is_one_run
from curiosity.results.delimited import check_size, read_table
from curiosity.results.layouts import table_arms
from curiosity.results.log_files import baselines_kind, baselines_log, curve_log, split_tag
from curiosity.results.logged_runs import logged_arms
from curiosity.results.paths import Parts, names_a_run
from curiosity.results.read_options import ReadOptions, ResultFileError, option
from curiosity.results.recorded_arm import ArmReaders
from curiosity.results.table import Table

MOST_ENTRIES = 50_000

_TABLES = (".csv", ".tsv", ".txt", ".dat", ".jsonl", ".ndjson")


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
    paths = [path for path in paths if baselines_kind(path)] or paths
    check_size(root, sum(path.stat().st_size for path in paths))
    log_files, long_tables, readers = [], [], ArmReaders()
    unreadable: dict[Path, ResultFileError] = {}
    for path in paths:
        parts = _parts(path, root)
        if kind := baselines_kind(path):
            log_files.append(baselines_log(path, parts[:-1], kind, options))
            continue
        try:
            table = read_table(path, options)
            roles = find_roles(table)
            if is_one_run(table, roles):
                log_files.append(curve_log(path, parts, table, str(roles.step)))
            elif roles.arm is not None:
                long_tables.append(table)
            elif roles.seed is None and any(map(names_a_run, parts)):
                raise table.error(
                    "this is named as one run, so its rows are not seeds. If they are steps, "
                    f"name their column with {option('step_column')}"
                )
            else:
                _add(readers, table_arms(table, "/".join(parts), one_arm=True), root)
        except ResultFileError as error:
            unreadable[path] = error
    gaps = dict.fromkeys(bare_folders, "it holds no log")
    for path, fault in unreadable.items():
        if any(path.suffix == Path(table.source).suffix for table in long_tables):
            raise fault  # Rows of any arm could be in it.
        if any(path.suffix == file.path.suffix for file in log_files):
            gaps[split_tag(_parts(path, root))[0]] = str(fault)
        readers.setdefault("/".join(_parts(path, root)), partial(_fail, fault))
    if long_tables:
        _add(readers, table_arms(_stacked(long_tables, root), root.name), root)
    if log_files:
        _add(readers, logged_arms(root, log_files, gaps, options), root)
    return readers


def _parts(path: Path, root: Path) -> Parts:
    return (*path.parent.relative_to(root).parts, path.stem)


def _list(root: Path, pattern: str | None) -> tuple[list[Path], list[Parts]]:
    """The files that may hold results, and the folders that have none below them."""
    paths, seen = [], 0
    folders: set[Path] = set()
    for folder, subfolders, names in os.walk(root, onerror=_unreadable, followlinks=True):
        seen += len(subfolders) + len(names)
        if seen > MOST_ENTRIES:
            raise ResultFileError(f"{root} holds more than the limit of {MOST_ENTRIES:,} files")
        subfolders[:] = sorted(name for name in subfolders if not name.startswith((".", "__")))
        folders.update(Path(folder, name) for name in subfolders)
        for path in sorted(Path(folder, name) for name in names if not name.startswith(".")):
            is_result = path.suffix.lower() in _TABLES or baselines_kind(path)
            if path.match(pattern) if pattern else is_result:
                paths.append(path)
    bare = folders.difference(*(path.parents for path in paths))
    return paths, [folder.relative_to(root).parts for folder in sorted(bare)]


def _unreadable(error: OSError) -> NoReturn:
    raise ResultFileError(f"cannot read {error.filename}: {error.strerror}")


def _stacked(tables: list[Table], root: Path) -> Table:
    spellings = {name.casefold(): name for table in reversed(tables) for name in table.names}
    frames = []
    for table in tables:
        frame = table.cells.rename(columns=lambda name: spellings[name.casefold()])
        place = Path(table.source).relative_to(root)
        frames.append(frame.set_axis([f"{row} of {place}" for row in frame.index]))
    cells = pd.concat(frames)
    source = str(root) if len(tables) > 1 else tables[0].source
    return replace(tables[0], cells=cells.where(cells.notna(), ""), source=source)


def _add(readers: ArmReaders, more: ArmReaders, root: Path) -> None:
    for label, read in more.items():
        clash = ResultFileError(
            f"{root}: more than one file holds an arm {label!r}. Pick one with {option('files')}."
        )
        readers[label] = partial(_fail, clash) if label in readers else read


def _fail(error: ResultFileError) -> NoReturn:
    raise error
