"""The files in a folder that may hold results."""

import os
from pathlib import Path
from typing import NoReturn

from curiosity.results.formats import suffix_of
from curiosity.results.log_files import EVENTS, known_kind
from curiosity.results.paths import Parts
from curiosity.results.read_options import ResultFileError

MOST_ENTRIES = 50_000

_TABLES = (".csv", ".tsv", ".txt", ".dat", ".jsonl", ".ndjson", ".parquet")
_LAST_RESORTS = (".json", ".npy")  # Beside other results, these are settings and weights.


def list_folder(root: Path, pattern: str | None) -> tuple[list[Path], list[Parts]]:
    """The result files, and the folders that have none below them."""
    paths: list[Path] = []
    folders: list[Path] = []
    for folder, subfolders, names in os.walk(root, onerror=_unreadable, followlinks=True):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith((".", "__")))
        folders += (Path(folder, name) for name in subfolders)
        paths += sorted(Path(folder, name) for name in names if not name.startswith("."))
        if len(paths) + len(folders) > MOST_ENTRIES:
            raise ResultFileError(f"{root} holds more than the limit of {MOST_ENTRIES:,} files")
    paths = [path for path in paths if path.match(pattern)] if pattern else result_files(paths)
    bare = set(folders).difference(*(path.parents for path in paths))
    return without_notes(paths), [folder.relative_to(root).parts for folder in sorted(bare)]


def result_files(paths: list[Path]) -> list[Path]:
    results = [path for path in paths if known_kind(path) or suffix_of(path) in _TABLES]
    if any(suffix_of(path) != ".txt" for path in results):
        return results
    arrays = [path for path in paths if suffix_of(path) == ".npy"]
    return (results + arrays) or [path for path in paths if suffix_of(path) in _LAST_RESORTS]


def without_notes(paths: list[Path]) -> list[Path]:
    """Beside the logs of Stable-Baselines3 or RLlib, other files are settings and notes."""
    known = [path for path in paths if known_kind(path)]
    return known if {known_kind(path) for path in known} - {EVENTS} else paths


def _unreadable(error: OSError) -> NoReturn:
    raise ResultFileError(f"cannot read {error.filename}: {error.strerror}")
