"""The command-line options, each with an ini equivalent."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from curiosity.errors import SettingError
from curiosity.study.seeds import SEEDS_A_NIGHT
from curiosity.text import parse_duration


def _count(text: str, most: int = 100_000) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= most:
        raise SettingError(f"expected a whole number from 1 to {most:,}; got {text!r}")
    return int(text)


def _seed(text: str) -> int:
    if not text.isdecimal():
        raise SettingError(f"expected a whole number, 0 or more; got {text!r}")
    return int(text)


def _shard(text: str) -> tuple[int, int]:
    index, _, count = text.partition("/")
    if not (index.isdecimal() and count.isdecimal() and 1 <= int(index) <= int(count)):
        raise SettingError(f"expected I/N with I from 1 to N, such as 2/4; got {text!r}")
    return int(index), int(count)


def _run(text: str) -> tuple[str, int]:
    arm, _, seed = text.rpartition(":")
    if not (arm and seed.isdecimal()):
        raise SettingError(f"expected ARM:SEED, as a failed audit or night prints it; got {text!r}")
    return arm, int(seed)


_OPTIONS: dict[str, tuple[str, Callable[[str], Any], str]] = {
    "report": ("DIR", Path, "write claims.md, claims.json and figures here"),
    "store": ("DIR", Path, "where runs are kept (default: .curiosity/runs)"),
    "workers": ("N", _count, "training processes (default: one a core)"),
    "threads": ("N", _count, "threads a run (default: 1)"),
    "gpus": ("IDS", str, "the GPUs that workers share out, such as 0,1"),
    "scheduler": ("ADDRESS", str, "train on this dask.distributed scheduler"),
    "first_seed": (
        "N",
        _seed,
        "the first seed (default: the project's, or 0; by the date at night)",
    ),
    "min_seeds": ("N", _count, "judge no claim on fewer seeds, even past its cap"),
    "max_seeds": ("N", _count, "replace every claim's cap, to go on from where a job stopped"),
    "budget": ("TIME", parse_duration, "stop training after this long, such as 30m"),
    "run_limit": ("TIME", parse_duration, "a run that takes longer is an error"),
    "replay": ("FILE", Path, "judge the values in this claims.json, and train nothing"),
    "audit": ("FILE", Path, "retrain one seed of each arm in this claims.json, then replay it"),
    "retrain": ("ARM:SEED", _run, "in an audit, retrain only this recorded run"),
    "baseline": ("FILE", Path, "retrain seeds of this claims.json, and test the arms that differ"),
    "seeds": (
        "N",
        functools.partial(_count, most=SEEDS_A_NIGHT),
        "against a baseline, this many fresh seeds of every arm, changed or not",
    ),
    "record_seeds": ("N", _count, "record every number on N seeds or more, to make a baseline"),
    "shard": ("I/N", _shard, "run only the I-th of N parts of the selection"),
}
# These have no ini equivalent, since neither should ever be a project's default.
_SWITCHES = {
    "plan": "train nothing; say what is stored, what is stale, and the runs and hours to come",
    "adopt": "keep an arm's stale runs if one of them, trained again, is identical",
}


@dataclass(frozen=True)
class Options:
    report: Path | None = None
    store: Path | None = None
    workers: int | None = None
    threads: int = 1
    gpus: str | None = None
    plan: bool = False
    adopt: bool = False
    scheduler: str | None = None
    first_seed: int | None = None
    min_seeds: int | None = None
    max_seeds: int | None = None
    budget: float | None = None
    run_limit: float | None = None
    replay: Path | None = None
    audit: Path | None = None
    retrain: tuple[str, int] | None = None
    baseline: Path | None = None
    seeds: int | None = None
    record_seeds: int | None = None
    shard: tuple[int, int] | None = None


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup("claims", "statistical claims (curiosity)")
    for option, (metavar, _, meaning) in _OPTIONS.items():
        group.addoption(_flag(option), metavar=metavar, help=meaning)
        parser.addini(f"claims_{option}", meaning, default=None)
    for switch, meaning in _SWITCHES.items():
        group.addoption(_flag(switch), action="store_true", help=meaning)


def read_options(config: pytest.Config) -> Options:
    """The command line wins. Paths are relative to where they were written."""
    values: dict[str, Any] = {}
    for option, (_, parse, _) in _OPTIONS.items():
        name, base = _flag(option), config.invocation_params.dir
        text = config.getoption(name)
        if text is None:
            name, base = f"claims_{option}", (config.inipath or config.rootpath / "_").parent
            text = _ini(config, name)
        if text:
            try:
                value = parse(text)
            except SettingError as error:
                raise SettingError(f"{name}: {error}") from error
            values[option] = base / value.expanduser() if isinstance(value, Path) else value
    if values.keys() & {"replay", "audit"} and config.getoption("--claims-report") is None:
        values.pop("report", None)  # these are checks, unless a report is asked for
    if "replay" in values and "baseline" in values:
        raise SettingError("A baseline is compared with fresh runs, so it cannot go with a replay.")
    if "audit" in values and values.keys() & {"replay", "baseline"}:
        raise SettingError(
            "An audit has its own record, so it cannot go with a replay or baseline."
        )
    if values.get("min_seeds", 0) > values.get("max_seeds", math.inf):
        raise SettingError("--claims-min-seeds is above --claims-max-seeds.")
    if "retrain" in values and "audit" not in values:
        raise SettingError("--claims-retrain needs --claims-audit.")
    if config.getoption("--claims-seeds") and "baseline" not in values:
        raise SettingError(
            "--claims-seeds needs --claims-baseline. To raise the caps, use --claims-max-seeds."
        )
    values |= {switch: config.getoption(_flag(switch)) for switch in _SWITCHES}
    if values["plan"] and (values["adopt"] or values.keys() & {"replay", "baseline", "audit"}):
        raise SettingError(
            "--claims-plan plans an ordinary job, so it cannot go with adoption, an audit, a "
            "replay or a baseline."
        )
    return Options(**values)


def _ini(config: pytest.Config, name: str) -> str | None:
    try:
        value = config.getini(name)
    except TypeError as error:  # a native TOML table holds a number, where a string is declared
        raise SettingError(f"{name}: write the value as a string, in quotes.") from error
    return None if value is None else str(value)


def _flag(name: str) -> str:
    return f"--claims-{name.replace('_', '-')}"
