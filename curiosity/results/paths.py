"""The arm and the seed that a log's place in a folder implies."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

Parts = tuple[str, ...]

# Tried in turn. A seed that says so is sought from the top down, so that whatever lies below it,
# such as a folder for each parallel environment, stays part of one run.
_SEED = re.compile(r"seed[ _=-]?(\d+)", re.IGNORECASE)
_RUN = re.compile(r"(?<![a-z])(?:run|trial|rep|s)[ _=-]?(\d+)(?![a-z\d.])", re.IGNORECASE)
_NUMBER = re.compile(r"(?:^|[ _-])(\d+)$")


class Place(NamedTuple):
    arm: str
    run: Parts
    """The path of the run's folder or file, which is shared by all its logs."""
    seed: int | str


def names_a_run(name: str) -> bool:
    return bool(_SEED.search(name) or _RUN.search(name))


def place_logs(logs: Iterable[Parts], root: str) -> dict[Parts, Place]:
    """`ppo/seed_3`, `ppo_seed3`, `PPO_3` and `ppo/any-name` are all runs of the arm "ppo"."""
    splits = {log: _split(log) for log in logs}
    stems: dict[Parts, dict[Parts, str]] = defaultdict(dict)
    for run, stem, _ in splits.values():
        stems[run[:-1]][run] = stem
    all_stems = {stem for _, stem, _ in splits.values()}
    places = {}
    for log, (run, stem, seed) in splits.items():
        folders, siblings = run[:-1], list(stems[run[:-1]].values())
        says_so = bool(run) and names_a_run(run[-1])
        if not says_so and len(set(siblings)) == len(siblings) > 1:
            stem, seed = "", run[-1]  # Nothing repeats, so these are the runs' own names.
        elif folders and (len(all_stems) == 1 or stem.casefold() in _folded(folders)):
            stem = ""
        places[log] = Place("/".join(filter(None, (*folders, stem))) or root, run, seed)
    return _without_shared_folders(places)


def missing_runs(gaps: Iterable[Parts], runs: Sequence[Parts]) -> list[Parts]:
    """The gaps that lie beside these runs and are named like them, but are inside none."""
    families = {_family(run) for run in runs}
    return [gap for gap in gaps if _family(gap) in families and _split(gap)[0] not in runs]


def _family(log: Parts) -> tuple[Parts, str, bool]:
    run, stem, seed = _split(log)
    return run[:-1], stem, isinstance(seed, int)


def _split(log: Parts) -> tuple[Parts, str, int | str]:
    """The run's path, what its name says besides the seed, and the seed."""
    downwards, upwards = range(len(log)), range(len(log) - 1, -1, -1)
    for pattern, depths in ((_SEED, downwards), (_RUN, downwards), (_NUMBER, upwards)):
        for depth in depths:
            if found := pattern.search(log[depth]):
                sides = (log[depth][: found.start()], log[depth][found.end() :])
                stem = "_".join(filter(None, (side.strip(" _-.,") for side in sides)))
                return log[: depth + 1], stem, int(found[1])
    return log, "", log[-1] if log else 0


def _folded(names: Parts) -> list[str]:
    return [name.casefold() for name in names]


def _without_shared_folders(places: dict[Parts, Place]) -> dict[Parts, Place]:
    """`logs/ppo` and `logs/a2c` are "ppo" and "a2c"."""
    while all("/" in place.arm for place in places.values()) and (
        len({place.arm.split("/")[0] for place in places.values()}) == 1
    ):
        places = {log: p._replace(arm=p.arm.split("/", 1)[1]) for log, p in places.items()}
    return places
