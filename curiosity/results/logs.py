"""The log of one run, cut down to its final numbers: Stable-Baselines3's files, or any curve."""

import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from curiosity.results.delimited import check_size, read_table
from curiosity.results.numerals import is_blank, why_no_number
from curiosity.results.read_options import ReadOptions, ResultFileError
from curiosity.results.table import Table
from curiosity.stats.sample import Values

EPISODE_WINDOW = 100  # As in Stable-Baselines3's own rollout/ep_rew_mean.
RETURNS = ("r", "rollout/ep_rew_mean", "eval/mean_reward")

_EVALUATED = {
    "results": "eval/mean_reward",
    "ep_lengths": "eval/mean_ep_length",
    "successes": "eval/success_rate",
}


class Log(NamedTuple):
    steps: Values
    finals: dict[str, float | str]
    """Each metric's final value, or why it has none."""
    reading: str
    """What a final value is, for the reader of a finding."""
    slack: float = 0.0


def read_monitors(paths: Sequence[Path], options: ReadOptions) -> Log:
    """The episodes of all a run's parallel environments, in the order in which they ended."""
    tables = [read_table(path, options) for path in paths]
    times = [
        _every_number(table, "t") + _start_time(path, options)
        for table, path in zip(tables, paths, strict=True)
    ]
    order = np.argsort(np.concatenate(times), kind="stable")
    lengths = np.concatenate([_every_number(table, "l") for table in tables])[order]
    steps = np.cumsum(lengths)
    window = order[steps <= options.last_step][-EPISODE_WINDOW:]
    finals: dict[str, float | str] = {}
    for name in tables[0].names if len(window) else ():
        if name.lower() != "t" and tables[0].is_numeric(name):
            try:
                episodes = np.concatenate([_every_number(table, name) for table in tables])
                finals[name.lower()] = float(episodes[window].mean())
            except ResultFileError as error:
                finals[name.lower()] = str(error)
    # Each environment is in the middle of an episode when training stops.
    slack = float(lengths.max()) * (1 + len(paths) ** 0.5)
    return Log(steps, finals, f"the mean of the last {EPISODE_WINDOW} episodes", slack)


def read_evaluations(path: Path, options: ReadOptions) -> Log:
    try:
        with np.load(path, allow_pickle=False) as archive:
            check_size(path, sum(member.file_size for member in archive.zip.infolist()))
            steps = archive["timesteps"].astype(np.float64)
            read = np.flatnonzero(steps <= options.last_step)[-1:]
            finals: dict[str, float | str] = {
                metric: float(archive[name][row].mean())
                for name, metric in _EVALUATED.items()
                for row in read
                if name in archive
            }
    except (OSError, ValueError, LookupError, EOFError, TypeError, zipfile.BadZipFile) as error:
        raise ResultFileError(f"{path} is not a readable evaluations.npz: {error}") from None
    return Log(steps, finals, "the mean over the last evaluation's episodes")


def read_curves(table: Table, step: str) -> Log:
    """A row a step. A logger leaves a cell empty where it had nothing to say at that step."""
    steps = table.steps(step)
    if len(backwards := np.flatnonzero(np.diff(steps) < 0)):
        raise table.error(
            f"the step falls at {table.row(int(backwards[0]) + 1)}, so the file holds more than "
            "one run, or a restart. Keep one run in a file."
        )
    read = np.flatnonzero(steps <= table.options.last_step)[::-1]
    finals: dict[str, float | str] = {}
    for name in table.names:
        cells = table[name]
        last = next((row for row in read.tolist() if not is_blank(cells[row])), None)
        if last is None or not name or name.lower() == "wall time" or name == step:
            continue
        value = float(table.numbers(name, np.array([last]))[0])
        reason = f"{table.source}, {table.row(last)}, {why_no_number(cells[last])}"
        if table.is_numeric(name):
            finals[name] = reason if np.isnan(value) else value
    return Log(steps, finals, "the last value logged")


def _every_number(table: Table, name: str) -> Values:
    column = table.find(name)
    values = table.numbers(column)
    if np.isnan(values).any():
        first = int(np.isnan(values).argmax())
        reason = why_no_number(table[column][first])
        raise table.error(f"{table.row(first)}, column {column!r}, {reason}")
    return values


def _start_time(path: Path, options: ReadOptions) -> float:
    with path.open(encoding=options.encoding) as file:
        start = re.search(r'"t_start"+:\s*([\d.]+)', file.readline())
    return float(start[1]) if start else 0.0
