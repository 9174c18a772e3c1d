"""A pattern such as "{task}__{arm}__{seed}__*", which says what the parts of a path are."""

import re
import shlex
from collections.abc import Sequence
from functools import cache

from curiosity.errors import SettingError
from curiosity.results.names import label_key, seed_label
from curiosity.results.paths import Parts, Place, split_path

_TOKEN = re.compile(r"(\{[^{}]*\}|\*\*/|\*)")
_SUFFIX = re.compile(r"(?:\.monitor)?\.(?:csv|tsv|txt|dat|\w*json\w?|np[yz]|parquet)(?:\.gz)?$|/$")
_FIELDS = ("arm", "task", "seed")


def match_pattern(pattern: str, path: Parts, root: str, most: int | None = None) -> Place | None:
    """The pattern covers the path's first parts. A seed may follow, within the first `most`."""
    text = "/".join(path)
    for expression, fields in _compiled(pattern):
        if found := expression.match(text):
            arm, task, seed = (
                "_".join(g for f, g in zip(fields, found.groups(), strict=True) if f == field)
                for field in _FIELDS
            )
            depth = found[0].count("/") + 1
            if seed:
                return Place(arm or root, task, seed_label(seed), path[:depth])
            rest = split_path(path[depth:most])
            run = path[:depth] + (() if rest.seed is None else rest.run)
            return Place(arm or root, task, rest.seed, run)
    return None


@cache
def _compiled(pattern: str) -> list[tuple[re.Pattern[str], list[str]]]:
    """With a number for the seed, and failing that with as little text as possible."""
    tokens = _TOKEN.split(_SUFFIX.sub("", pattern.removeprefix("./")))
    fields = [token[1:-1].partition(":")[0] for token in tokens[1::2] if token.startswith("{")]
    if not fields or set(fields) - set(_FIELDS) or set("{}") & set("".join(tokens[::2])):
        raise SettingError(
            f"A pattern is made of text, * and the fields {{arm}}, {{task}} and {{seed}}; "
            f"got {pattern!r}."
        )

    def expression(token: str, any_text: str, seed: str) -> str:
        if not token.startswith("{"):
            return {"*": "[^/]*?", "**/": "(?:.*?/)??"}.get(token, re.escape(token))
        field, _, choices = token[1:-1].partition(":")
        listed = "|".join(map(re.escape, sorted(choices.split("|"), key=len, reverse=True)))
        return f"({listed or (seed if field == 'seed' else any_text)})"

    return [
        (re.compile("".join(expression(token, *kinds) for token in tokens) + "(?=/|$)"), fields)
        for kinds in (("[^/]+?", r"\d+"), ("[^/]+" if "seed" in fields else "[^/]+?", "[^/]+?"))
    ]


def advise_on_paths(runs: Sequence[Place], name: str) -> str:
    """The patterns under which these paths would hold an arm of this name."""
    for place in runs if name else ():
        for depth, part in enumerate(place.run):
            found = re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", part, re.IGNORECASE)
            if found and label_key(place.arm) != label_key(name):
                readings = dict.fromkeys(
                    _pattern(place, depth, found, runs, last) for last in ("{seed}", "{task}")
                )
                return _advice(place, list(readings))
    doubtful = [place for place in runs if place.seed is None]
    if len(doubtful) > 1:
        above = "*/" * (len(doubtful[0].run) - 2) + "{arm}/" * (len(doubtful[0].run) > 1)
        return _advice(doubtful[0], [above + "{seed}", above + "{task}"])
    return ""


def _pattern(place: Place, at: int, arm: re.Match[str], runs: Sequence[Place], last: str) -> str:
    """`last` is what the last name that varies stands for, if no seed is known."""
    pieces = []
    for depth, part in enumerate(place.run):
        is_last = depth == len(place.run) - 1
        unknown = last if is_last and place.seed is None else "{task}"
        if depth == at:
            before, after = part[: arm.start()], part[arm.end() :]
            tail = ""
            if is_last and isinstance(place.seed, int):
                tail = "".join(re.findall(r"[\W_](?:seed[\W_]?|s)?\d+$", after))
                after = after.removesuffix(tail)
            sides = (before and "{task}" + before[-1], after and after[0] + unknown)
            pieces.append("{arm}".join(sides) + re.sub(r"\d+$", "{seed}", tail))
        elif is_last and place.seed is not None and split_path((part,)).seed is not None:
            break
        elif depth == at - 1 and split_path((part,)).seed is not None:
            pieces.append("{seed}")
        else:
            varies = len({other.run[depth : depth + 1] for other in runs}) > 1
            pieces.append(unknown if varies else "*")
    return "/".join(pieces)


def _advice(place: Place, patterns: list[str]) -> str:
    flags = " or ".join(f"--pattern {shlex.quote(pattern)}" for pattern in patterns)
    return (
        f"Nothing says what each part of a path such as {'/'.join(place.run)!r} is. Say so with a "
        f"pattern (pattern=), such as {flags}."
    )
