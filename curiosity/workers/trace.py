"""Sort a finished run's journal into its inputs, and what it merely wrote or passed by."""

import itertools
import json
import math
import os
import re
import stat
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from curiosity.keys.inputs import files_under, listing_digest
from curiosity.keys.modules import is_harness
from curiosity.keys.reads import (
    UNSETTLED,
    InputKind,
    Observation,
    path_digest,
    path_label,
    program_digest,
)
from curiosity.keys.variables import can_count, variable_digest
from curiosity.workers.journal import is_installed, stamp_of

MOST_FILES_IN_A_NAMED_FOLDER = 10_000
_DEVICES = ("/dev/", "/proc/", "/sys/")
# Where libraries look for themselves, whenever they first need to.
_SYSTEM = ("/bin/", "/etc/", "/lib/", "/lib64/", "/run/", "/sbin/", "/usr/", "/System/")
_LIBRARY_CACHE = re.compile(
    r"\.(nbi|nbc|lock)$|/(__pycache__|\.?matplotlib|\.triton|torchinductor_)"
)
_OWN_CACHES = tuple(str(user_cache_path("curiosity") / name) for name in ("digests", "kernels"))


@dataclass
class Footprint:
    """A run's inputs. Sources are still text, as pytest's process has them parsed already."""

    observations: list[Observation] = field(default_factory=list)
    sources: list[tuple[Observation, bytes]] = field(default_factory=list)
    packages: set[str] = field(default_factory=set)


class Tracer:
    def __init__(
        self, root: str, strings: Iterable[str], variables: Iterable[str], own: str
    ) -> None:
        """Made as a run starts, with its code's strings, its patched variables and its folder."""
        self._own_folders = {Path(own), Path(own).resolve()}
        self._search_path = {os.path.realpath(folder) for folder in sys.path}
        self._root, self._folder = root, os.getcwd()
        self._environment = dict(os.environ)
        self._strings = list(strings)
        self._trace = Footprint()
        self._found: dict[tuple[InputKind, str], str | None] = {}
        self.written: dict[str, str] = {}  # whether "created", "replaced" or "extended" at first
        self._own: set[str] = set()  # written before it was read
        self._paths: list[tuple[str, str, str, bool, Any]] = []
        self._texts: dict[str, bytes] = {}
        self._called: dict[str, set[str]] = defaultdict(set)
        self._unwatched: set[str] = set()  # sources whose calls were not noted
        self._set_variables: set[str] = set()
        self._programs_began = math.inf  # what changed since may be their output, which is unseen
        self._began = 0
        for name in variables:
            self._variable(name, asked_by_user=True)
        for text in self._strings:
            self._name(text)

    def finish(self, journal: str, began: int, module_in: Callable[[str], str | None]) -> Footprint:
        """`began` is the file system's time at the start. `module_in` names a source."""
        self._began = began
        with open(journal, "rb") as lines:
            for line in lines:
                self._take(*json.loads(line))
        for entry in sorted(self._paths, key=lambda entry: entry[0] == "named"):
            self._judge(*entry)
        for file, text in self._texts.items():
            if is_harness(file):
                continue
            called = (
                None if file in self._unwatched or is_installed(file) else tuple(self._called[file])
            )
            name = path_label(file, self._root)
            seen = Observation("source", name, None, module_in(file), called)
            self._trace.sources.append((seen, text))
        self._trace.observations = [Observation(*key, now) for key, now in self._found.items()]
        return self._trace

    def _take(self, event: str, subject: str, asker: str, detail: Any) -> None:
        match event:
            case "wrote" | "extended" | "made" | "removed":
                how = event if event == "extended" else "replaced" if detail[1] else "created"
                self.written.setdefault(os.path.normpath(subject), how)
            case "read" | "probed" | "listed" | "connected" | "named":
                if self._is_written(subject):
                    self._own.add(os.path.normpath(subject))
                else:
                    self._paths.append((event, subject, asker, detail[0], detail[1]))
            case "source" if not self._is_written(subject):
                self._texts.setdefault(os.path.normpath(subject), detail.encode("latin-1"))
                if asker != str(os.getpid()):
                    self._unwatched.add(os.path.normpath(subject))
            case "called":
                self._called[os.path.normpath(os.path.join(self._folder, asker))].add(subject)
            case "library" if os.path.realpath(asker) in self._search_path:
                self._trace.packages.add(subject)
            case "library":  # of another Python, whose versions are in these names
                self._found["listing", asker] = path_digest("listing", Path(asker))
            case "missed" if asker != "library":
                self._missed(subject, detail)
            case "set":
                self._set_variables.add(subject)
            case "variable" if subject not in self._set_variables:
                self._variable(subject, asked_by_user=asker == "user")
            case "variables":  # a copy, or a search: the code's own words say which ones matter
                for text in self._strings:
                    if re.fullmatch(r"[A-Z][A-Z0-9_]+", text):
                        self._variable(text + "*", asked_by_user=False)
            case "cwd" if asker == "user":
                self._depend_on_folder()
            case "started":
                self._program(subject, asker, detail)

    def _is_written(self, path: str) -> bool:
        place = Path(os.path.normpath(path))
        return any(
            str(each) in self.written or each in self._own_folders
            for each in (place, *place.parents)
        )

    def _has_written_in(self, folder: str) -> bool:
        return any(
            path.startswith(folder + os.sep)
            for path in self.written
            if not any(map(Path(path).is_relative_to, self._own_folders))
        )

    def _variable(self, name: str, *, asked_by_user: bool) -> None:
        if can_count(name, asked_by_user=asked_by_user):
            self._found["variable", name] = variable_digest(name, self._environment)

    def _depend_on_folder(self) -> None:
        self._found["cwd", ""] = path_label(self._folder, self._root)

    def _missed(self, module: str, folders: list[str]) -> None:
        top, _, last = module.rpartition(".")
        if (top or last).partition(".")[0] not in sys.stdlib_module_names:
            self._found["import", module] = None
            for folder in [f for f in folders if Path(f).absolute().is_relative_to(self._root)]:
                file = os.path.abspath(os.path.join(folder, last + ".py"))
                self._paths.append(("probed", file, "user", False, None))

    def _program(self, program: str, asker: str, began: int) -> None:
        if asker == "user" and not os.path.basename(program).startswith("python"):
            self._programs_began = min(self._programs_began, began)
            if "/" not in program:
                self._found["program", program] = program_digest(program)

    def _name(self, text: str) -> None:
        """Native code opens files unseen, so a string that names one may stand for a read."""
        path = os.path.join(self._folder, text)
        if text and os.path.exists(path) and not is_installed(path):
            self._paths.append(("named", path, "library", not os.path.isabs(text), stamp_of(path)))

    def _judge(self, event: str, path: str, asker: str, is_relative: bool, then: Any) -> None:
        plain = os.path.normpath(path)
        if self._is_beside_the_point(plain, "library" if event == "named" else asker):
            return
        if event == "listed":
            found = self._listing(plain, asker, then)
        else:
            found = self._file(event, plain, asker, then)
        if found is None:
            return
        if is_relative:
            self._depend_on_folder()
        self._found.setdefault((found[0], path_label(path, self._root)), found[1])

    def _is_beside_the_point(self, path: str, asker: str) -> bool:
        if (path + os.sep).startswith(_DEVICES) and not path.startswith("/dev/shm/"):
            return True
        if asker == "user":
            return False
        is_system = (path + os.sep).startswith((*_SYSTEM, sys.prefix + os.sep, *_OWN_CACHES))
        is_system &= not Path(path).is_relative_to(self._root)
        return is_system or bool(_LIBRARY_CACHE.search(path))

    def _listing(self, path: str, asker: str, names: Any) -> tuple[InputKind, str | None] | None:
        if self._is_written(path):
            return None
        if self._has_written_in(path):  # a logger looks for a free name in this way
            return ("listing", path_digest("listing", Path(path))) if asker == "user" else None
        return "listing", None if names is None else listing_digest(names)

    def _file(
        self, event: str, path: str, asker: str, then: list[int] | None
    ) -> tuple[InputKind, str | None] | None:
        now, is_written = stamp_of(path), self._is_written(path)
        if then is None:  # looked for in vain; if it is there now, the run has probably made it
            is_made = is_written or (now and now[0] >= self._programs_began)
            return None if is_made else ("existence", None)
        if stat.S_ISDIR(then[-1]):
            if event == "named":
                return self._named_folder(path)
            return ("existence", "folder") if asker == "user" and not is_written else None
        is_new = then[0] > self._began
        if not stat.S_ISREG(then[-1]) or (is_new and (not now or then[0] >= self._programs_began)):
            self._own.add(path)
            return None
        if event == "named" and (is_written or path in self._own or path in self._texts):
            return None
        if event == "probed" and (is_written or asker != "user"):
            return None if is_written and not now else ("existence", "file")
        if now != then:
            is_log = event == "connected" and asker != "user"
            return None if is_log else ("content", UNSETTLED)
        return "content", path_digest("content", Path(path))

    def _named_folder(self, path: str) -> tuple[InputKind, str | None] | None:
        places = (self._root, self._folder, str(Path.home()), tempfile.gettempdir(), *self._texts)
        if self._has_written_in(path) or any(Path(p).is_relative_to(path) for p in places):
            return None
        files = list(itertools.islice(files_under(Path(path)), MOST_FILES_IN_A_NAMED_FOLDER + 1))
        stamps = (stamp_of(str(file)) for file in files)
        if len(files) > MOST_FILES_IN_A_NAMED_FOLDER or any(
            s and s[0] > self._began for s in stamps
        ):
            return None  # too large, or a folder for output
        return "content", path_digest("content", Path(path))
