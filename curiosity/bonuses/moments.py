"""A running mean and variance."""

import numpy as np

from curiosity.nn.compiled import kernel


@kernel
def _merge(moments: np.ndarray, count: float, rows: np.ndarray, repeats: np.ndarray) -> float:
    """Welford's update, with each row counted `repeats` times."""
    mean, variance = moments[0], moments[1]
    for i in range(len(rows)):
        if repeats[i]:
            count += repeats[i]
            share, row = repeats[i] / count, rows[i]
            for j in range(len(mean)):
                deviation = row[j] - mean[j]
                mean[j] += share * deviation
                variance[j] = (1 - share) * (variance[j] + share * deviation * deviation)
    return count


class RunningMoments:
    """Per column, in float64. It starts as a trace of data with mean 0 and variance 1."""

    def __init__(self, columns: int) -> None:
        self._moments = np.array([np.zeros(columns), np.ones(columns)])
        self.mean, self.variance = self._moments
        self.count = 1e-4

    def update(self, rows: np.ndarray, repeats: np.ndarray | None = None) -> None:
        repeats = np.ones(len(rows), np.int64) if repeats is None else repeats
        self.count = _merge(self._moments, self.count, rows, repeats)

    def deviation(self) -> np.ndarray:
        return np.sqrt(self.variance + 1e-8)
