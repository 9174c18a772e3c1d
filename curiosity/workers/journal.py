"""Note what a process reads and writes, in a file that a run shares with all that it starts.

Other Pythons load this file too, so it uses only the standard library and no recent syntax.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import importlib.util
import json
import os
import re
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_STANDARD = (os.path.dirname(os.__file__) + os.sep, "<frozen ")
_LIBRARY_FOLDERS = ("/site-packages/", "/dist-packages/")
# They read source to show it, and list the search path to find libraries.
_BYSTANDERS = ("/linecache.py", "/importlib/metadata/__init__.py", "<frozen zipimport>")
_ENVIRON_FILES = ("<frozen os>", "<frozen _collections_abc>", os.__file__, __file__)
_MONITORING_TOOL = 4
_LONGEST_SCRIPT = 100_000
_WORD = r"[\w./+@-]+"
WRITER = "CURIOSITY_RUN_WRITER"  # set for a command: the folder of marks, then the run's own name
_stat, _getcwd = os.stat, os.getcwd


def stamp_of(path: str) -> list[int] | None:
    """Changes when the file does."""
    try:
        status = _stat(path)
    except OSError:
        return None
    return [status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_mode]


def writer_mark(path: str) -> str:
    """The file by which a command's run lets others know that it writes to `path`."""
    folder, name = os.path.split(os.environ[WRITER])
    return os.path.join(
        folder, hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest(), name
    )


def is_installed(file: str) -> bool:
    return file.startswith((*_STANDARD, _PACKAGE)) or any(f in file for f in _LIBRARY_FOLDERS)


def _asker() -> str | None:
    """Whose code is acting: "user", "library", "import", or None if a library is starting up."""
    frame: Any = sys._getframe(1)
    asker = "user"
    while frame := frame.f_back:
        file = frame.f_code.co_filename
        if file.endswith(_BYSTANDERS):
            return None
        if file.startswith("<frozen importlib._bootstrap_ext") and asker == "user":
            return "import"
        if not is_installed(file):
            break
        if frame.f_code.co_name == "<module>" and frame.f_globals.get("__name__") != "__main__":
            return None
        if file != __file__ and (not file.startswith(_STANDARD) or "-packages/" in file):
            asker = "library"
    return asker


class Journal:
    """Each line is [event, subject, asker, detail]. A process notes each just once."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._noted: set[tuple[str, str, str | None]] = set()
        self._thread = threading.local()
        self._listed: deque[str] = deque()
        self._handlers: dict[str, Callable[..., None]] = {
            "open": self._opened,
            "os.listdir": self._listing,
            "os.scandir": self._listing,
            "os.mkdir": self._made,
            "os.remove": lambda path, *_: self._path("removed", path),
            "os.rename": lambda _, path, *__: self._path("wrote", path),
            "os.link": lambda _, path, *__: self._path("wrote", path),
            "os.symlink": lambda _, path, *__: self._path("wrote", path),
            "os.putenv": lambda name, _: self.note("set", os.fsdecode(name)),
            "os.unsetenv": lambda name: self.note("set", os.fsdecode(name)),
            "os.system": lambda command: self.started("sh", ["sh", command]),
            "os.exec": lambda program, words, _: self.started(program, words),
            "os.posix_spawn": lambda program, words, _: self.started(program, words),
            "subprocess.Popen": lambda program, words, cwd, _: self.started(program, words, cwd),
            "import": lambda _, file, *__: self._code(file) if file else None,
            "ctypes.dlopen": lambda name: self._path("read", name) if "/" in str(name) else None,
            "sqlite3.connect": self._connected,
        }

    def start(self) -> None:
        sys.addaudithook(self._audit)
        sys.meta_path.append(self)
        # Python raises no audit event for these.
        self.watch(os, "stat", lambda path=None, *_, **__: self._path("probed", path))
        self.watch(os, "access", lambda path=None, *_, **__: self._path("probed", path))
        self.watch(os.path, "lexists", lambda path: self._path("probed", path))
        self.watch(os, "getcwd", lambda: self.note("cwd", "", _asker()))
        self.watch(type(os.environ), "__getitem__", self._variable)
        self.watch(type(os.environ), "__iter__", self._all_variables)

    def watch_calls(self) -> None:
        """Note which of the user's functions run. Each costs one event."""

        def called(code: CodeType, _: int) -> Any:
            if not is_installed(code.co_filename):
                with self.paused(), contextlib.suppress(FileNotFoundError):
                    self.note("called", code.co_qualname, code.co_filename)
            return sys.monitoring.DISABLE

        sys.monitoring.use_tool_id(_MONITORING_TOOL, "curiosity")
        sys.monitoring.register_callback(_MONITORING_TOOL, sys.monitoring.events.PY_START, called)
        sys.monitoring.set_events(_MONITORING_TOOL, sys.monitoring.events.PY_START)

    def watch(self, owner: Any, name: str, handler: Callable[..., None]) -> None:
        original = getattr(owner, name)

        @functools.wraps(original)
        def watched(*arguments: Any, **keywords: Any) -> Any:
            self._handle(handler, *arguments, **keywords)
            return original(*arguments, **keywords)

        setattr(owner, name, watched)
        for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
            if original in able:
                able.add(watched)

    def wrote(self, path: Any) -> None:
        self._path("wrote", path)

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        before, self._thread.paused = getattr(self._thread, "paused", False), True
        try:
            yield
        finally:
            self._thread.paused = before

    def note(self, event: str, subject: str, asker: str | None = "", detail: Any = None) -> None:
        if asker is not None and (event, subject, asker) not in self._noted:
            self._noted.add((event, subject, asker))
            # Opened each time, as a child may close the descriptors that it inherits.
            descriptor = os.open(self._file, os.O_WRONLY | os.O_APPEND)
            os.write(descriptor, json.dumps([event, subject, asker, detail]).encode() + b"\n")
            os.close(descriptor)

    def find_spec(self, name: str, folders: Any = None, target: Any = None) -> None:
        """The last finder, so it is asked only for modules that do not exist."""
        self._handle(lambda: self.note("missed", name, _asker(), list(folders or sys.path)))

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in self._handlers:
            self._handle(self._handlers[event], *arguments)

    def _handle(self, handler: Callable[..., None], /, *arguments: Any, **keywords: Any) -> None:
        if not getattr(self._thread, "paused", False):
            # A path that the call will refuse, or the journal of a run that has finished.
            with self.paused(), contextlib.suppress(ValueError, FileNotFoundError):
                handler(*arguments, **keywords)

    def _path(self, event: str, given: Any, detail: Callable[[str], Any] = stamp_of) -> None:
        if not isinstance(given, (str, bytes, os.PathLike)):
            return
        path, asker = os.fsdecode(given), _asker()
        if event in ("wrote", "extended", "made", "removed"):
            asker = asker or "library"
        if asker in (None, "import") or is_installed(path):
            return
        is_relative = not os.path.isabs(path)
        path = os.path.join(_getcwd(), path)
        if (event, path, asker) not in self._noted:
            self.note(event, path, asker, [is_relative, detail(path)])
            if event == "wrote" and WRITER in os.environ:
                self._mark(path)

    def _mark(self, path: str) -> None:
        if not path.startswith((os.path.dirname(self._file) + os.sep, "/dev/")):
            os.makedirs(os.path.dirname(writer_mark(path)), exist_ok=True)
            with open(writer_mark(path), "wb") as mark:
                mark.write(os.fsencode(path))

    def _opened(self, path: Any, mode: str | None, flags: int) -> None:
        if isinstance(path, int):
            return
        writes = flags & (os.O_WRONLY | os.O_RDWR)
        if not writes and os.fsdecode(path).endswith((".py", ".pyc")):
            self._code(os.fsdecode(path))
            return
        creates = flags & os.O_CREAT and not os.path.exists(path)
        if not (flags & (os.O_WRONLY | os.O_TRUNC) or creates or os.path.isdir(path)):
            self._path("read", path)
        if writes and not flags & os.O_TRUNC and os.path.isfile(path) and _stat(path).st_size:
            self._path("extended", path)
        if writes:
            self._path("wrote", path)

    def _code(self, file: str) -> None:
        for folder in _LIBRARY_FOLDERS:
            if folder in file and not file.startswith(_PACKAGE):
                below = file.rpartition(folder)[2].removeprefix("__pycache__/")
                package = below.partition("/")[0].partition(".")[0]
                self.note("library", package, file.rpartition(folder)[0] + folder[:-1])
                return
        if file.startswith(_STANDARD) or _asker() is None:
            return
        source = importlib.util.source_from_cache(file) if "__pycache__" in file else file
        source = os.path.join(_getcwd(), source)
        try:
            # Python trusts a .pyc by size and whole seconds, so it can miss a quick, small edit.
            if "__pycache__" in file:
                with contextlib.suppress(OSError):
                    if _stat(file).st_mtime_ns <= _stat(source).st_ctime_ns:
                        os.unlink(file)
            with open(source, encoding="latin-1", newline="") as text:
                self.note("source", source, str(os.getpid()), text.read())
        except OSError:
            self._path("read", file)

    def _listing(self, path: Any) -> None:
        self._path("listed", path or ".", lambda p: os.listdir(p) if os.path.isdir(p) else None)

    def _made(self, path: Any, *_: Any) -> None:
        if not os.path.exists(path):
            self._path("made", path)

    def _connected(self, database: Any) -> None:
        name = os.fsdecode(database)
        path = name.removeprefix("file:").partition("?")[0] if name.startswith("file:") else name
        if path not in ("", ":memory:"):
            self._path("connected" if os.path.exists(path) else "wrote", path)

    def started(self, program: Any, words: Any, folder: Any = None, asker: Any = None) -> None:
        asker = asker or _asker()
        os.utime(self._file)  # for the time by the file system's clock
        self.note("started", os.fsdecode(program), asker, _stat(self._file).st_ctime_ns)
        if asker == "user":
            words = [os.fsdecode(word) for word in [program, *words]]
            self._script(" ".join(words), words, os.fsdecode(folder or ""), set())

    def _script(self, text: str, words: list[str], folder: str, done: set[str]) -> None:
        """What a program does is unseen, so take the variables and files that its text names."""
        for name in re.findall(r"\$\{?([A-Za-z_]\w*)", text):
            self.note("variable", name, "library")
        for word in re.findall(rf"(?<![->=])>>? *({_WORD})", text):
            self._path("wrote", os.path.join(folder, word))
        for word in [*words, *re.findall(_WORD, text)]:
            path = os.path.join(folder, word)
            if path in done or not (os.path.exists if word in words else os.path.isfile)(path):
                continue
            done.add(path)
            self._path("named", path)
            with contextlib.suppress(OSError):
                if os.path.isfile(path):
                    with open(path, errors="replace") as file:
                        script = file.read(_LONGEST_SCRIPT)
                    if path.endswith(".sh") or re.match(r"#!.*sh\b", script):
                        self._script(script, [], folder, done)

    def _variable(self, _: Any, name: Any) -> None:
        if not isinstance(name, (str, bytes)):
            return
        name = os.fsdecode(name)
        if self._listed and self._listed[0] == name:  # a copy of them all is being made
            self._listed.popleft()
            return
        frame: Any = sys._getframe()
        while frame.f_back and frame.f_code.co_filename in _ENVIRON_FILES:
            frame = frame.f_back
        is_direct = not is_installed(frame.f_code.co_filename)
        self.note("variable", name, "user" if is_direct else _asker() and "library")

    def _all_variables(self, _: Any) -> None:
        self._listed = deque(os.environ)
        self.note("variables", "", _asker())
