"""A run's TensorBoard event files, joined as TensorBoard joins them."""

import mmap
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from curiosity.results.read_options import ResultFileError
from curiosity.results.tidy import EPISODE_WINDOW, Sheet, falls, not_superseded, one_run
from curiosity.stats.sample import Values
lazy from curiosity.results.event_records import RESTART, is_intact, scan  # these need numba

_BATCH = 1 << 17  # Scalars decoded at a time.
_CLEANRL_EVALUATION = "eval/episodic_return"  # Its steps number the episodes, after training.


def is_event_file(path: Path) -> bool:
    return ".tfevents." in path.name and not path.name.endswith(".profile-empty")


def event_sheet(paths: Sequence[Path], prefix: str = "") -> Sheet:
    """A step that comes again after a restart replaces what was logged from that step on."""
    names: dict[int, str] = {}
    batches = [
        (*batch, np.full(len(batch[0]), file, dtype=np.int32))
        for file, path in enumerate(sorted(paths))
        for batch in _scalars(path, names)
    ]
    if not names.keys() - {RESTART}:
        raise ResultFileError(f"{paths[0].parent} has event files, but no scalars in them")
    tags, steps, values, files = map(np.concatenate, zip(*batches, strict=True))
    stands = not_superseded(steps, tags == RESTART)
    series = {}
    for tag, rows in pd.Series(tags).groupby(tags, sort=False).indices.items():
        opens_file = np.diff(files[rows], prepend=files[rows[0]]) > 0
        stands[rows] &= not_superseded(steps[rows], opens_file | falls(steps[rows]))
        if tag != RESTART and not names[tag].startswith("_hparams_") and stands[rows].any():
            series[names[tag]] = rows[stands[rows]]
    reached = np.maximum.accumulate(np.where(stands & (tags != RESTART), steps, 0))
    metrics = {}
    for name, rows in series.items():
        # Tags may count in different units, so each is held to the share of the run that it saw.
        at, seen = steps[rows], reached[rows[-1]]
        end = float(round(at[-1] * reached[-1] / seen) if at[-1] else reached[-1] - seen)
        if name == _CLEANRL_EVALUATION and at[-1] == len(at) - 1 < min(seen, EPISODE_WINDOW):
            at, end = np.full(len(at), seen), reached[-1]
        metrics[prefix + name] = one_run(at, values[rows], end)
    notes = []
    if lost := int((~stands & (tags != RESTART)).sum()):
        notes.append(f"{paths[0].parent}: a restart replaced {lost:,} values logged before it.")
    return Sheet(metrics, reached[-1:].copy(), notes=notes)


def _scalars(path: Path, names: dict[int, str]) -> Iterator[tuple[np.ndarray, Values, Values]]:
    """Batches of tags, steps and values. Each new tag's name is added to `names`."""
    try:
        with path.open("rb") as file:
            size = path.stat().st_size
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if size else b""
    except OSError as error:
        raise ResultFileError(f"cannot read {path}: {error.strerror}") from None
    data, position = np.frombuffer(mapped, dtype=np.uint8), 0
    found = np.empty((min(_BATCH, len(data) // 4 + 1), 6), dtype=np.int64)
    while True:
        count, position = scan(data, position, found)
        if not count:
            break
        tags, starts, stops, steps, bits, sizes = found[:count].T.copy()
        for row in np.flatnonzero(~pd.Series(tags).duplicated()):
            names[tags[row]] = bytes(data[starts[row] : stops[row]]).decode(errors="replace")
        singles = bits.astype(np.uint32).view(np.float32)
        with np.errstate(invalid="ignore"):  # Half of a double may be no valid single.
            values = np.where(sizes == 4, singles, bits.view(np.float64))
        yield tags, steps.astype(np.float64), values
    # A run that is killed leaves part of a record, which some file systems pad with zeros.
    stop = position + 12
    if stop < len(data) and is_intact(data, position, position + 8):
        stop += int.from_bytes(bytes(data[position : position + 8]), "little") + 4
    if data[min(stop, len(data)) :].any():
        raise ResultFileError(f"{path} is damaged at byte {position:,} of {len(data):,}")
