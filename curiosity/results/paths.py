"""The arm, the task and the seed that a log's place in a folder gives evidence of."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

type Parts = tuple[str, ...]

_CLEANRL = re.compile(r"(?P<task>.+?)__(?P<stem>.+)__(?P<seed>\d+)__\d{9,10}")
_SEED = re.compile(r"seed[ _=:-]{0,2}(\d+)", re.IGNORECASE)
_RUN = re.compile(r"(?<![a-z])(?:run|trial|rep|s)[ _=-]?(\d+)(?![a-z\d.])", re.IGNORECASE)
_LETTERED = re.compile(r"(?:run|trial|rep|seed)[ _-][a-z]", re.IGNORECASE)
_NUMBER = re.compile(r"(?:^|(?<!\de)[ _-])(\d+)$")
_SETTING = re.compile(
    r"(?:[=:]|(?<![a-z])(?:lr|bs|batch|size|dim|hidden|width|depth|layer|unit|gamma|step|epoch|iter"
    r"|checkpoint|ckpt|env|worker|rank|level|task|horizon|n|k)s?)$",
    re.IGNORECASE,
)
_TIME = re.compile(
    r"(?<!\d)(?:20\d\d[-_]?[01]\d[-_]?[0-3]\d[T_ -]{0,2}\d\d(?:[-:_.]?\d\d){1,2}|1\d{9}"
    r"|20\d\d-\d\d-\d\d|(?:[A-Z][a-z]{2}\d\d_)?\d\d-\d\d-\d\d)(?:\.\d+)?(?!\d)"
)
_RANDOM_ID = re.compile(r"[a-z\d]{8}|[a-f\d]{6,40}|[a-f\d]{8}(?:-[a-f\d]{4,12}){4}")
_RANDOM_WORDS = re.compile(r"[a-z]+-[a-z]+-\d+")  # As Weights & Biases names its runs.
_GYM_TASK = re.compile(r"[A-Z]\w*[a-z]\w*(?:-[A-Z\d]\w*)*-v\d+")


class Place(NamedTuple):
    arm: str
    task: str = ""
    seed: int | str | None = None
    run: Parts = ()
    """The path of the run's folder or file, which is shared by all its logs."""


def names_a_run(name: str) -> bool:
    return bool(_SEED.search(name) or _RUN.search(name) or _LETTERED.fullmatch(name))


def place_logs(logs: Iterable[Parts], root: str, pools_names: bool = True) -> dict[Parts, Place]:
    """`ppo/seed_3`, `ppo_seed3` and `PPO_3` are runs of "ppo". With no seed, a log is an arm."""
    splits = {log: split_path(log) for log in logs}
    siblings: dict[Parts, set[str]] = defaultdict(set)
    numbers: dict[tuple[Parts, str], set[int | str | None]] = defaultdict(set)
    for stem, _, seed, run in splits.values():
        siblings[run[:-1]].update(run[-1:])
        numbers[run[:-1], stem].add(seed)
    random = {folder for folder, names in siblings.items() if _are_random(names)}
    sizes = {family for family, seeds in numbers.items() if _are_sizes(seeds)}
    stems = {split.arm for split in splits.values()}
    places = {}
    for log, (stem, task, seed, run) in splits.items():
        folders, name = run[:-1], "".join(run[-1:])
        if folders in random:
            stem, seed = ("", name) if pools_names else (name, None)
        elif (folders, stem) in sizes and not (task or names_a_run(name)):
            stem, seed = name, None
        names = [*folders, stem] if stem else list(folders)
        tasks = [name for name in names if _GYM_TASK.fullmatch(name)]
        if not task and len(tasks) == 1 and len(names) > 1:
            names.remove(task := tasks[0])
        if len(names) > 1 and names[-1] == stem and seed is not None:
            repeats_folder = stem.casefold() in map(str.casefold, folders)
            names = names[:-1] if len(stems) == 1 or repeats_folder else names
        places[log] = Place("/".join(names) or root, task, seed, run or (".",))
    return _without_shared_folders(places)


def split_path(log: Parts) -> Place:
    """The run's path, and as the arm what its name says besides the seed."""
    for depth, name in enumerate(log, start=1):
        if found := _CLEANRL.fullmatch(name):
            return Place(found["stem"], found["task"], int(found["seed"]), log[:depth])
    # A seed that says so is sought from the top down, so that whatever lies below it, such as a
    # folder for each parallel environment, stays part of one run.
    untimed = [_tidy(_TIME.split(name)) for name in log]
    for pattern, names in ((_SEED, log), (_RUN, untimed)):
        for depth, name in enumerate(names, start=1):
            if found := pattern.search(name):
                sides = _TIME.split(f"{name[: found.start()]}\0{name[found.end() :]}")
                return Place(_tidy("\0".join(sides).split("\0")), "", int(found[1]), log[:depth])
    for depth in range(len(log), 0, -1):
        name, bare = log[depth - 1], untimed[depth - 1]
        found = _NUMBER.search(bare)
        if found and not _SETTING.search(stem := _tidy([bare[: found.start()]])):
            return Place(stem, "", int(found[1]), log[:depth])
        if _TIME.search(name) or _LETTERED.fullmatch(name):
            is_wandb = re.fullmatch(r"(?:offline-)?run_[a-z\d]{8}", bare)
            return Place(bare if _TIME.search(name) and not is_wandb else "", "", name, log[:depth])
    return Place("".join(log[-1:]), "", None, log)


def is_sibling(gap: Parts, run: Parts) -> bool:
    """Whether a folder with no log lies beside this run and is named like it."""
    lost, found = split_path(gap), split_path(run)
    is_beside = lost.run[:-1] == found.run[:-1] and lost.seed is not None
    return is_beside and (lost.arm, lost.task) == (found.arm, found.task)


def _tidy(pieces: Iterable[str]) -> str:
    return "_".join(filter(None, (piece.strip(" _-.,") for piece in pieces)))


def _are_random(names: set[str]) -> bool:
    """Names that a tool drew, and that say nothing about the run."""
    if len(names) < 2:
        return False
    if all(map(_RANDOM_WORDS.fullmatch, names)):
        firsts, seconds, numbers = zip(*(name.split("-") for name in names), strict=True)
        return len(set(numbers)) == len(names) < 1.5 * min(len(set(firsts)), len(set(seconds)))
    switches = sum(len(re.findall(r"(?=[a-z]\d|\d[a-z])", name)) for name in names)
    is_mixed = switches >= 2 * len(names) and len({name[:3] for name in names}) > len(names) / 2
    return is_mixed and all(map(_RANDOM_ID.fullmatch, names))


def _are_sizes(numbers: set[int | str | None]) -> bool:
    """Such as 64, 128 and 256."""
    powers = [n for n in numbers if isinstance(n, int) and n >= 8 and n.bit_count() == 1]
    return len(powers) == len(numbers) > 1


def _without_shared_folders(places: dict[Parts, Place]) -> dict[Parts, Place]:
    """`logs/ppo` and `logs/a2c` are "ppo" and "a2c"."""
    while all("/" in place.arm for place in places.values()) and (
        len({place.arm.split("/")[0] for place in places.values()}) == 1
    ):
        places = {log: p._replace(arm=p.arm.split("/", 1)[1]) for log, p in places.items()}
    return places
