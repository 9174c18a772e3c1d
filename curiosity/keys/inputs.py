"""Digests of the files and folders that an arm declares it reads."""

import functools
import hashlib
import os
import time
from pathlib import Path

from curiosity.keys.values import digest

# Within one tick of a file system's clock, a second edit leaves the file's times as they were.
_COARSEST_TICK_SECONDS = 2


def files_under(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    folders = os.walk(path, followlinks=True)
    found = [Path(folder, name) for folder, _, names in folders for name in names]
    return sorted(file for file in found if "__pycache__" not in file.parts)


def content_digest(path: Path) -> str:
    """A digest of a file's bytes, or of a folder's names and bytes. Raises OSError."""
    files = files_under(path)
    return digest([[file.relative_to(path).as_posix(), _file_digest(file)] for file in files])


def _file_digest(file: Path) -> str:
    status = file.stat()
    settled = time.time() - status.st_ctime > _COARSEST_TICK_SECONDS
    read = _read_digest if settled else _read_digest.__wrapped__
    return read(file, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@functools.cache
def _read_digest(file: Path, stamp: tuple[int, ...]) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
