"""Did tonight's code shift any result? Exact rank tests, with one error rate for them all."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from typing import Any

import numpy as np

from curiosity.errors import SettingError
from curiosity.stats.sample import Sample, Values, median

FAMILY_ALPHA = 0.01
POWER = 0.8
_POWER_DRAWS = 4000


@dataclass(frozen=True)
class Shift:
    p_value: float
    alarm: bool
    size: float
    """The median of all fresh − baseline differences (Hodges and Lehmann's estimate)."""
    standardised: float
    """The size in the baseline's standard deviations; NaN if it has none."""


def find_shift(baseline: Any, fresh: Any, comparisons: int, alpha: float = FAMILY_ALPHA) -> Shift:
    """Test one of a night's comparisons, each at an equal share of α (Bonferroni).

    No test depends on another's outcome, so a night can be split across machines.
    """
    baseline, fresh = _values(baseline), _values(fresh)
    p_value = rank_test(baseline, fresh)
    return Shift(p_value, p_value <= alpha / comparisons, *_size(baseline, fresh))


def rank_test(baseline: Values, fresh: Values) -> float:
    """The two-sided Wilcoxon–Mann–Whitney p-value, exact given the ties: twice the smaller tail."""
    smaller, larger = sorted((fresh, baseline), key=len)
    pooled = np.sort(np.concatenate((smaller, larger)))

    def doubled_ranks(values: Values) -> np.ndarray:  # Doubled, so that midranks stay whole.
        return pooled.searchsorted(values, "left") + pooled.searchsorted(values, "right") - 1

    chances = _sum_distribution(tuple(doubled_ranks(pooled).tolist()), len(smaller))
    observed = int(doubled_ranks(smaller).sum())
    return min(1.0, 2 * float(min(chances[: observed + 1].sum(), chances[observed:].sum())))


def check_rank_design(
    baseline_seeds: int, fresh_seeds: int, comparisons: int, alpha: float = FAMILY_ALPHA
) -> None:
    """Refuse a design that stays silent even when every fresh run is below every baseline run."""

    def can_fire(baseline: int, fresh: int) -> bool:
        return 2 / math.comb(baseline + fresh, fresh) <= alpha / max(1, comparisons)

    if not can_fire(baseline_seeds, fresh_seeds):
        needed = next(n for n in count(1) if can_fire(max(n, baseline_seeds), max(n, fresh_seeds)))
        raise SettingError(
            f"{baseline_seeds} baseline seeds against {fresh_seeds} fresh ones cannot raise an "
            f"alarm over {comparisons} comparison(s) at their share of the false alarms, however "
            f"large the shift. Use at least {max(needed, baseline_seeds)} baseline and "
            f"{max(needed, fresh_seeds)} fresh seeds."
        )


@lru_cache(maxsize=256)
def detectable_shift(
    baseline_seeds: int, fresh_seeds: int, comparisons: int, alpha: float = FAMILY_ALPHA
) -> float:
    """The shift of one normal metric, in standard deviations, that is caught 80% of the time."""
    check_rank_design(baseline_seeds, fresh_seeds, comparisons, alpha)
    p_values = 2 * np.cumsum(pair_count_distribution(baseline_seeds, fresh_seeds))
    tolerated = max(0, int((p_values <= alpha / max(1, comparisons)).sum()) - 1)
    # So a night fires once the shift exceeds all but that many baseline − fresh differences.
    generator = np.random.default_rng(0)
    thresholds = np.empty(_POWER_DRAWS)
    for night in range(_POWER_DRAWS):
        gaps = generator.normal(size=(baseline_seeds, 1)) - generator.normal(size=fresh_seeds)
        thresholds[night] = np.partition(gaps, -tolerated - 1, axis=None)[-tolerated - 1]
    return float(np.quantile(thresholds, POWER))


def pair_count_distribution(first: int, second: int) -> Values:
    """The chance of each number of pairs out of order, between two equal arms without ties."""
    fewer = min(first, second)
    return _sum_distribution(tuple(range(first + second)), fewer)[math.comb(fewer, 2) :]


@lru_cache(maxsize=1024)
def _sum_distribution(scores: tuple[int, ...], drawn: int) -> Values:
    """The chance of each sum of `drawn` of the ascending scores, taken without replacement."""
    ways = np.zeros((drawn + 1, sum(scores[-drawn:]) + 1))
    ways[0, 0] = 1
    for score in scores:
        ways[1:, score:] += ways[:-1, : ways.shape[1] - score].copy()
    return ways[drawn] / ways[drawn].sum()


def _values(given: Any) -> Values:
    sample = given if isinstance(given, Sample) else Sample(given)
    sample.refuse_nan()
    return sample.values


def _size(baseline: Values, fresh: Values) -> tuple[float, float]:
    with np.errstate(invalid="ignore"):  # Two infinite values are a tie.
        size = median(np.where(fresh[:, None] == baseline, 0, fresh[:, None] - baseline).ravel())
    has_spread = np.isfinite(baseline).all() and np.ptp(baseline) > 0
    return size, size / float(baseline.std(ddof=1)) if has_spread else math.nan
