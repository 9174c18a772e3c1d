"""The folder of finished runs, one file a run, shared safely between processes."""

import contextlib
import functools
import json
import os
import re
import secrets
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from curiosity.atomic import write_atomically
from curiosity.errors import StoreError
from curiosity.runs import runfile
from curiosity.workers.returned import Results

DEFAULT_STORE = ".curiosity/runs"
# A run that was trained again after an edit keeps its file, under a longer name.
RUN_FILE = re.compile(r"([0-9a-f]{32})(\.[0-9a-f]{8})?\.run")
_ARM_ID = re.compile(rb'"arm": \{"id": "(\w+)"')  # near the start of every run's file

type Stored = tuple[dict[str, Any], Results]  # a run's header and results


class Store:
    def __init__(self, folder: str | os.PathLike[str] = DEFAULT_STORE) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self.marker = self.folder / "curiosity-store.json"
        self._format: int | None = None
        self._arm_in: dict[str, bytes | None] = {}  # by file name
        self._check_format()

    def _check_format(self) -> None:
        with self._errors("read"), contextlib.suppress(FileNotFoundError):
            try:
                version = json.loads(self.marker.read_bytes())["format"]
            except (ValueError, KeyError, TypeError) as error:
                raise StoreError(f"{self.marker} is damaged. Delete it; no run is lost.") from error
            runfile.check_format(version, self.folder)
            self._format = version

    def path(self, key: str) -> Path:
        return self.folder / f"{key}.run"

    def earlier_paths(self, key: str) -> list[Path]:
        return self._earlier.get(key, [])

    @functools.cached_property
    def _earlier(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for name in map(RUN_FILE.fullmatch, sorted(self._names())):
            if name and name[2]:
                found[name[1]].append(self.folder / name[0])
        return found

    def _names(self) -> list[str]:
        with self._errors("read"), contextlib.suppress(FileNotFoundError):
            return os.listdir(self.folder)
        return []

    def runs_of(self, arm: str) -> Iterator[Stored]:
        """Every sound run of the arm with this id, current or stale, the latest first."""
        names, dated, wanted = self._names(), [], arm.encode()
        for name in filter(RUN_FILE.fullmatch, set(names) - self._arm_in.keys()):
            with contextlib.suppress(OSError), open(self.folder / name, "rb") as file:
                found = _ARM_ID.search(file.read(512))
                self._arm_in[name] = found[1] if found else None
        for path in [self.folder / name for name in names if self._arm_in.get(name) == wanted]:
            with contextlib.suppress(OSError):
                dated.append((path.stat().st_mtime_ns, path))
        for _, path in sorted(dated, reverse=True):
            with contextlib.suppress(runfile.Damaged):
                if stored := self.read(path.name.partition(".")[0], path):
                    yield stored

    def set_aside(self, key: str, reading: str) -> None:
        """Keep a stale run, which is good again if the edit is undone."""
        path = self.folder / f"{key}.{reading[:8]}.run"
        with self._errors("write to"), contextlib.suppress(FileNotFoundError):
            self.path(key).replace(path)
            if path not in self._earlier[key]:
                self._earlier[key].append(path)

    def note_path(self, arm: str) -> Path:
        return self.folder / "arms" / f"{arm}.json"

    def last_parts(self, arm: str) -> dict[str, str]:
        """The parts of the fingerprint with which an arm was last trained."""
        try:
            return dict(json.loads(self.note_path(arm).read_bytes()))
        except OSError, TypeError, ValueError:  # it serves only to word a message
            return {}

    def note_parts(self, arm: str, parts: dict[str, str]) -> None:
        with self._errors("write to"):
            write_atomically(self.note_path(arm), json.dumps(parts), durable=False)

    def secret(self) -> bytes:
        """Random bytes that never leave the store."""
        path = self.folder / "secret"
        with self._errors("write to"):
            if not path.exists():
                with FileLock(self.folder / ".secret.lock"):
                    if not path.exists():
                        write_atomically(path, secrets.token_hex())
            return path.read_bytes()

    def read(self, key: str, path: Path | None = None) -> Stored | None:
        """A run's header and results, or None if it is not stored. May raise `runfile.Damaged`."""
        path = path or self.path(key)
        with self._errors("read"):
            try:
                content = path.read_bytes()
            except FileNotFoundError:
                return None
        header, results = runfile.decode(content, path)
        if header["key"] != key:  # another run's file, under this one's name
            raise runfile.Damaged
        return header, results

    def write(self, key: str, header: dict[str, Any], results: Results) -> None:
        content = runfile.encode({"key": key, **header}, results)
        with self._errors("write to"):
            # No fsync: the checksum exposes a file that a power cut left incomplete.
            write_atomically(self.path(key), content, durable=False)

    def lock(self, key: str) -> RunLock | None:
        """The right to train a run, or None if it is taken."""
        with self._errors("write to"):
            if not self.folder.exists():
                write_atomically(self.folder / ".gitignore", "*\n")
            if self._format != runfile.FORMAT or not self.marker.exists():
                write_atomically(self.marker, json.dumps({"format": runfile.FORMAT}) + "\n")
                self._format = runfile.FORMAT
            lock = FileLock(self.folder / f".{key}.lock", thread_local=False)
            try:
                lock.acquire(blocking=False)
            except Timeout:
                return None
        return RunLock(lock)

    @contextlib.contextmanager
    def _errors(self, action: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(
                f"Cannot {action} the run store {self.folder}: {error.strerror or error}. "
                "The runs already in it are kept."
            ) from error


class RunLock:
    """Held while a run trains. The system releases it if its process dies."""

    def __init__(self, lock: BaseFileLock) -> None:
        self._lock = lock

    def release(self) -> None:
        if self._lock.is_locked:
            with contextlib.suppress(OSError):
                os.unlink(self._lock.lock_file)
            self._lock.release()
