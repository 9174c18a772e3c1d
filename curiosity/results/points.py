"""A metric's rows put in order: one point for each step of each run, and each run's final value."""

import numpy as np

from curiosity.results.recorded_arm import Curve
from curiosity.results.tidy import Rows, Sheet
from curiosity.stats.sample import Values


class Points:
    """Rows at one step of a run are its episodes there, and are averaged."""

    def __init__(self, sheet: Sheet, rows: Rows, last_step: float) -> None:
        self.has_steps, self._explain = rows.step is not None, rows.explain
        run, value = rows.run, rows.value
        step = np.zeros(len(run)) if rows.step is None else rows.step
        order = None
        if ((np.diff(run) < 0) | ((np.diff(run) == 0) & (np.diff(step) < 0))).any():
            order = np.lexsort((step, run))
            run, step, value = run[order], step[order], value[order]
        self._spoilt = np.flatnonzero(np.isnan(value))  # As points, and below as rows.
        self._spoilt_rows = self._spoilt if order is None else order[self._spoilt]
        if not (moves := (np.diff(run) != 0) | (np.diff(step) != 0)).all():
            firsts = np.flatnonzero(np.append(True, moves))
            value = np.add.reduceat(value, firsts) / np.diff(firsts, append=len(value))
            run, step = run[firsts], step[firsts]
            self._spoilt = firsts.searchsorted(self._spoilt, "right") - 1
        self._step, self._value = step, value
        self.counts = np.bincount(run, minlength=len(sheet.seeds))
        self.read = np.bincount(run[step <= last_step], minlength=len(sheet.seeds))
        self._starts = np.cumsum(self.counts) - self.counts
        stops, sizes = self._starts + self.read, np.minimum(self.read, rows.window)
        self._windows = stops - sizes
        bounds = np.column_stack([self._windows, stops]).ravel()
        sums = np.add.reduceat(np.append(value, 0), bounds)[::2]
        self.finals = np.where(sizes, sums / np.maximum(sizes, 1), np.nan)
        self.lasts = np.where(sizes, np.append(step, 0)[stops - 1], np.nan)
        ends = sheet.ends if rows.ends is None else rows.ends
        self.ends = self.lasts if ends is None else ends

    def steps(self, run: int) -> Values:
        return self._step[self._starts[run] : self._starts[run] + self.counts[run]]

    def curve(self, run: int) -> Curve:
        """It starts at its first number: a mean of episodes is NaN until one has ended."""
        start, stop = self._starts[run], self._starts[run] + self.read[run]
        if len(self._spoilt) and stop > start:
            start += np.isnan(self._value[start:stop]).argmin()
        return self._step[start:stop], self._value[start:stop]

    def explain(self, run: int) -> str:
        """Why the run has no final value."""
        first = self._spoilt.searchsorted(self._windows[run])
        is_spoilt = first < len(self._spoilt)  # Opposite infinities make a NaN as well.
        return self._explain(int(self._spoilt_rows[first])) if is_spoilt else "is NaN"
