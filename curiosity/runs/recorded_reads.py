"""A run's recorded reads: how they are written down, and what they say about it today."""

import functools
import hmac
from collections.abc import Callable, Mapping
from pathlib import Path

from curiosity.keys.fingerprint import Fingerprint
from curiosity.keys.reads import UNSETTLED, Observation, Present
from curiosity.keys.syntax import parse_source
from curiosity.keys.values import digest
from curiosity.workers.worker import Trained

_ORDER = ["source", "library", "cwd", "variable", "content"]
# With one of these, code can find a function that nothing names.
_LOOKS_AROUND = {"globals", "getmembers", "eval", "exec", "modules"}


def observations_of(outcome: Trained, fingerprint: Fingerprint) -> list[Observation]:
    reach = fingerprint.reach
    # Our statistics count when a run calls them, not when its module merely imports them.
    calls_statistics = any(map(_is_statistics, reach.modules))
    sources = [
        (seen, parse_source(text))
        for seen, text in outcome.trace.sources
        if calls_statistics or not _is_statistics(seen.module or "")
    ]
    # A function counts if it ran, or if code that counts names it: a compiler may have read it.
    words = {*reach.names, *reach.strings, *(v.name for v in reach.globals)}
    words |= {name.partition(".")[0] for seen, _ in sources for name in seen.functions or ()}
    size = 0
    while size != (size := len(words)):
        for seen, source in sources:
            words |= source.words(source.functions if seen.functions is None else words)
    found = list(outcome.trace.observations)
    for seen, source in sources:
        hints = any(_is_hint_of_function(name, source.functions) for name in seen.functions or ())
        is_plain = seen.module in reach.modules and words.isdisjoint(_LOOKS_AROUND)
        used = tuple(sorted(source.needed(words))) if is_plain else None
        used = None if seen.functions is None else used
        now = source.digest(used, hints=hints)
        found.append(seen._replace(digest=now, functions=used, hints=hints))
    found += [Observation("library", name, version) for name, version in outcome.libraries.items()]
    order = {kind: place for place, kind in enumerate(_ORDER)}
    return sorted(set(found), key=lambda seen: (order.get(seen.kind, len(order)), *seen[:2]))


def _is_statistics(module: str) -> bool:
    return module.split(".")[:2] == ["curiosity", "stats"]


def _is_hint_of_function(called: str, functions: Mapping[str, object]) -> bool:
    """Python works out type hints only when asked, by calling a function of this name."""
    owner = called.removesuffix(".__annotate__")
    return owner != called and (owner in functions or "." in owner)


class Reading:
    """One set of observations, which the runs of an arm mostly share."""

    def __init__(
        self,
        observations: list[Observation],
        fingerprint: Fingerprint,
        present: Present,
        secret: Callable[[], bytes],
    ) -> None:
        self.observations = observations
        self._fingerprint, self._present, self._secret = fingerprint, present, secret
        self.libraries = {o.name: o.digest or "" for o in observations if o.kind == "library"}

    @functools.cached_property
    def change(self) -> str | None:
        return self._present.first_change(self.observations)

    def firm_change(self, present: Present) -> str | None:
        """Leaves out what runs disturb themselves, such as listings and files that they rewrite."""
        firm = ("source", "library", "variable", "content", "program")
        return present.first_change(
            seen for seen in self.observations if seen.kind in firm and seen.digest != UNSETTLED
        )

    @functools.cached_property
    def _digests(self) -> dict[Observation, str]:
        """Of whole files, as the seeds of an arm may call different functions in them."""
        found = {seen: seen.digest for seen in self.observations if seen.digest}
        for seen in [seen for seen in found if seen.kind == "source"]:
            source = self._present.source(seen)
            found[seen] = source.digest(hints=seen.hints) if source else found[seen]
        return found

    @functools.cached_property
    def edition(self) -> str:
        read = [[o.kind, o.module or o.name, now] for o, now in self._digests.items()]
        edition = digest([self._fingerprint.digest, sorted(read)])
        if any(seen.kind == "variable" for seen in self._digests):
            # A plain digest would let a reader of the report test guesses at the value.
            return hmac.new(self._secret(), edition.encode(), "sha256").hexdigest()
        return edition

    @functools.cached_property
    def files(self) -> dict[str, str]:
        return {
            _shown(seen): now[:16]
            for seen, now in self._digests.items()
            if seen.kind in ("source", "content")
        }


def _shown(seen: Observation) -> str:
    """A path outside the project would tell a report's readers about the machine."""
    path = Path(seen.name)
    if not path.is_absolute():
        return seen.name
    depth = (seen.module or "").count(".") + 1 + (path.stem == "__init__")
    return "/".join(path.parts[-depth:] if seen.module else ["…", *path.parts[1:][-2:]])
