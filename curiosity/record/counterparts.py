"""Find the recorded arm that stands for one of a claim's arms today."""

from collections.abc import Callable, Hashable

from curiosity.record.changes import changed_settings, setup_of
from curiosity.record.queries import is_judged
from curiosity.record.schema import ArmRecord, Record, Series

type Identify = Callable[[], Hashable]
"""Tells apart arms that a record describes alike. It is slow, so it is asked only in doubt."""

PRIVATE_PART = "+"
"""In a metric's id, starts the digest of its private attributes, which format 1 left out."""


def series_in(arm: ArmRecord, metric_id: str) -> tuple[str, Series] | None:
    """The metric's id in this arm's record, and its values."""
    if metric_id not in arm["metrics"] and "origin" not in arm:
        is_function = metric_id.startswith("function ")
        metric_id = metric_id.partition(PRIVATE_PART)[0] if is_function else metric_id
    return (metric_id, arm["metrics"][metric_id]) if metric_id in arm["metrics"] else None


class Counterparts:
    """Of one claim. An id is not enough: a patch or an input makes another arm of the same id."""

    def __init__(self, record: Record, claim_id: str) -> None:
        self._record, self._arms = record, record["arms"]
        self._test = claim_id.partition("[")[0]
        self.claim = next((c for c in record["claims"] if c["id"] == claim_id), None)
        own = self.claim["arms"] if self.claim else []
        self._own = [key for key in own if self._arms[key]["function"]]
        self._taken: dict[Hashable, str] = {}

    def same(
        self, arm: ArmRecord, identify: Identify, serves: Callable[[ArmRecord], object] = bool
    ) -> str | None:
        """The key of the very same arm, if possible one that `serves` the purpose.

        Arms that only `identify` tells apart get the recorded ones in order of first use.
        """
        own = [key for key in self._own if _is_same(self._arms[key], arm)]
        keys = own or self._borrowed(arm)
        if not keys:
            return None
        identity = identify() if len(keys) > 1 else keys[0]

        def rank(key: str) -> tuple[bool, bool, bool]:
            is_taken = key in self._taken.values()
            return not serves(self._arms[key]), key != self._taken.get(identity), is_taken

        self._taken[identity] = key = min(keys, key=rank)
        return key

    def nearest(
        self, arm: ArmRecord, identify: Identify, serves: Callable[[ArmRecord], object] = bool
    ) -> str | None:
        """The same arm, or else the one that it replaced: a changed default must not hide it."""
        if key := self.same(arm, identify, serves) or self._taken.get(identity := identify()):
            return key

        def distance(key: str) -> tuple[bool, bool, int]:
            was = self._arms[key]
            changes = changed_settings(was["settings"], arm["settings"])
            return was["label"] != arm["label"], was["function"] != arm["function"], len(changes)

        free = [key for key in self._own if key not in self._taken.values()]
        if not (related := [key for key in free if not all(distance(key))]):
            return None
        self._taken[identity] = key = min(related, key=distance)
        return key

    def _borrowed(self, arm: ArmRecord) -> list[str]:
        """From other claims, newest first, where the record shows that the arm is the same."""
        jobs = self._record["jobs"]
        claims = sorted(self._record["claims"], key=lambda c: jobs[c["job"]]["started"])
        users = [
            (key, claim)
            for claim in filter(is_judged, reversed(claims))
            for key in claim["arms"]
            if _is_same(self._arms[key], arm)
        ]
        keys = list(dict.fromkeys(key for key, _ in users))
        # A record holds no variable's value, and format 1 holds no patch or input either.
        is_unknown = any("origin" not in self._arms[key] for key in keys) and bool(setup_of(arm))
        if is_unknown or arm["origin"]["variables"]:
            is_sibling = any(claim["id"].partition("[")[0] == self._test for _, claim in users)
            return [] if is_sibling or len(keys) > 1 else keys
        return keys


def _is_same(recorded: ArmRecord, arm: ArmRecord) -> bool:
    return recorded["id"] == arm["id"] and (
        "origin" not in recorded or setup_of(recorded) == setup_of(arm)
    )
