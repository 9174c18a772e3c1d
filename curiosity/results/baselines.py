"""Stable-Baselines3's monitors and evaluations, and the progress.csv that RLlib writes too."""

import re
import zipfile
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np

from curiosity.results.columns import find_time
from curiosity.results.formats import check_size, read_table, read_text
from curiosity.results.numerals import why_no_number
from curiosity.results.paths import Place
from curiosity.results.read_options import ReadOptions, ResultFileError, option
from curiosity.results.rows import table_sheets
from curiosity.results.table import Table
from curiosity.results.tidy import (
    EPISODE_WINDOW,
    LAST_EPISODES,
    Rows,
    Sheet,
    falls,
    not_superseded,
    one_run,
)
from curiosity.stats.sample import Values

_EVALUATED = {
    "results": "eval/mean_reward",
    "ep_lengths": "eval/mean_ep_length",
    "successes": "eval/success_rate",
}


def monitor_sheet(paths: Sequence[Path], options: ReadOptions) -> Sheet:
    """The episodes of all a run's parallel environments, in the order in which they ended."""
    tables = [read_table(path, options) for path in paths]
    tables = [t.keeping(~t.cells.iloc[:, 0].astype(str).str.startswith("#")) for t in tables]
    headers = [read_text(path, options.encoding, most=1000).partition("\n")[0] for path in paths]
    starts = [re.search(r'"t_start"+:\s*([\d.]+)', header) for header in headers]
    clocks = [_every_number(table, "t") for table in tables]
    times = [t + (float(start[1]) if start else 0) for t, start in zip(clocks, starts, strict=True)]
    # A resumed run appends to the file, with its clock set back to zero.
    sittings = [np.cumsum(np.diff(clock, prepend=0) < 0) for clock in clocks]
    order = np.lexsort((np.concatenate(times), np.concatenate(sittings)))
    lengths = np.concatenate([_every_number(table, "l") for table in tables])[order]
    steps = np.cumsum(lengths)

    def rows(name: str) -> Rows:
        try:
            values = np.concatenate([_every_number(table, name) for table in tables])[order]
        except ResultFileError as error:
            reason = f"has no value: {error}"
            return one_run(steps, steps * np.nan)()._replace(explain=lambda row: reason)
        return one_run(steps, values)()._replace(window=EPISODE_WINDOW)

    names = [name for name in tables[0].names if name.lower() != "t" and tables[0].is_numeric(name)]
    environment = re.search(r'"env_id"+:\s*"+([^"]+)', headers[0])
    return Sheet(
        {name.lower(): cache(partial(rows, name)) for name in names},
        steps[-1:],
        reading=LAST_EPISODES,
        # Each environment is in the middle of an episode when training stops.
        slack=float(lengths.max()) * (1 + len(paths) ** 0.5),
        environment=environment[1] if environment and environment[1] != "None" else "",
    )


def evaluations_sheet(path: Path) -> Sheet:
    try:
        with np.load(path, allow_pickle=False) as archive:
            check_size(path, sum(member.file_size for member in archive.zip.infolist()))
            steps = archive["timesteps"].astype(np.float64)
            metrics = {
                metric: one_run(steps, archive[name].reshape(len(steps), -1).mean(1, np.float64))
                for name, metric in _EVALUATED.items()
                if name in archive and len(archive[name]) == len(steps)
            }
            reading = "the mean over the last evaluation's episodes"
            return Sheet(metrics, steps.max(keepdims=True), reading=reading)
    except (OSError, ValueError, LookupError, EOFError, TypeError, zipfile.BadZipFile) as error:
        raise ResultFileError(f"{path} is not a readable evaluations.npz: {error}") from None


def progress_sheet(path: Path, options: ReadOptions) -> Sheet:
    table = read_table(path, options)
    roles = find_time(table, table.names)
    if (clock := roles.step or roles.episode) is None:
        raise table.error(f"found no column of steps; name it with {option('step_column')}")
    steps = table.steps(clock)
    stands = not_superseded(steps, falls(steps))
    note = f"{path}: a restart replaced {(~stands).sum():,} rows logged before it."
    table = table if stands.all() else table.keeping(stands, note)
    return table_sheets(roles, Place("", seed=0, run=(path.name,)), table)[0]


def _every_number(table: Table, name: str) -> Values:
    column = table.find(name)
    values = table.numbers(column)
    if np.isnan(values).any():
        first = int(np.isnan(values).argmax())
        reason = why_no_number(table[column][first])
        raise table.error(f"{table.row(first)}, column {column!r}, {reason}")
    return values
