"""Digests of the files and folders that runs read."""

import contextlib
import functools
import hashlib
import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from platformdirs import user_cache_path

from curiosity.atomic import write_atomically
from curiosity.keys.values import digest

# Within one tick of a file system's clock, a second edit leaves the file's times as they were.
_COARSEST_TICK_SECONDS = 2
_LARGE_BYTES = 1 << 20
# Running pytest makes these, so they say nothing about a folder.
_BY_PRODUCTS = {"__pycache__", ".curiosity", ".pytest_cache"}


def files_under(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    for folder, folders, names in os.walk(path, followlinks=True):
        folders[:] = sorted(set(folders) - _BY_PRODUCTS)
        yield from (Path(folder, name) for name in sorted(names))


def content_digest(path: Path) -> str:
    """A digest of a file's bytes, or of a folder's names and bytes. Raises OSError."""
    files = [file for file in files_under(path) if file == path or file.is_file()]
    return digest([[file.relative_to(path).as_posix(), _file_digest(file)] for file in files])


def listing_digest(names: Iterable[str]) -> str:
    return digest(sorted(set(names) - _BY_PRODUCTS))


def _file_digest(file: Path) -> str:
    status = file.stat()
    if time.time() - status.st_ctime <= _COARSEST_TICK_SECONDS:
        return _hash(file)
    stamp = (status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)
    return _settled_digest(file.absolute(), stamp)


@functools.cache
def _settled_digest(file: Path, stamp: tuple[int, ...]) -> str:
    """A large file's digest is kept on disk, as every run and every job is a new process."""
    if stamp[0] < _LARGE_BYTES:
        return _hash(file)
    note = user_cache_path("curiosity") / "digests" / digest([str(file), stamp])
    with contextlib.suppress(OSError):
        return note.read_text()
    found = _hash(file)
    with contextlib.suppress(OSError):
        write_atomically(note, found)
    return found


def _hash(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
