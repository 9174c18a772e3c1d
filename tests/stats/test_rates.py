"""Coverage of the 0/1 intervals, summed exactly over every possible outcome."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import binom, multinomial

from tests.stats.helpers import ends

RATES = np.linspace(0.003, 0.997, 29)


def paired_runs(wins, losses, seeds):
    outcome = np.array([1] * wins + [-1] * losses + [0] * (seeds - wins - losses))
    return outcome > 0, outcome < 0


@pytest.mark.parametrize(("seeds", "level"), [(6, 0.95), (12, 0.99375)])
def test_the_paired_difference_errs_no_more_than_allowed(seeds, level):
    counts = np.array(
        [(w, x, seeds - w - x) for w in range(seeds + 1) for x in range(seeds + 1 - w)]
    )
    runs = [paired_runs(wins, losses, seeds) for wins, losses, _ in counts]
    low, high = np.array([ends("difference", *pair, paired=True, level=level) for pair in runs]).T
    errors = []
    for disagree, favour in product(RATES, RATES):
        win, lose = disagree * favour, disagree * (1 - favour)
        chance = multinomial.pmf(counts, seeds, [win, lose, 1 - disagree])
        errors += [chance @ (low > win - lose), chance @ (high < win - lose)]
    assert 0 < max(errors) <= (1 - level) / 2


def test_the_paired_difference_is_the_sign_test_on_the_seeds_that_disagree():
    for wins, losses in product(range(6, 19, 2), range(5)):
        by_signs = ends("median", [1] * wins + [-1] * losses, sequential=True)[0] > 0
        assert (ends("difference", *paired_runs(wins, losses, 24), paired=True)[0] > 0) == by_signs


@pytest.mark.parametrize("rate", [0.02, 0.3, 0.5, 0.75])
def test_a_rate_errs_no_more_than_allowed_over_all_looks(rate):
    chances, missed = np.ones(1), 0.0
    for seeds in range(1, 41):
        chances = np.convolve(chances, (1 - rate, rate))
        for hits in range(seeds, int(rate * seeds), -1):
            if ends("rate", np.arange(seeds) < hits, sequential=True)[0] <= rate:
                break
            missed, chances[hits] = missed + chances[hits], 0
    assert 0.005 < missed <= 0.025


@pytest.mark.parametrize(
    ("kind", "weights", "truth"),
    [
        ("difference", (), lambda a, b: a - b),
        ("ratio", (), lambda a, b: a / b),
        ("contrast", (-2, 2), lambda a, b: 2 * (b - a)),
        ("contrast", (1, -2), lambda a, b: a - 2 * b),
    ],
)
def test_independent_rates_err_no_more_than_allowed(kind, weights, truth):
    hits = np.array(list(product(range(8), range(12))))
    runs = [(np.arange(7) < a, np.arange(11) < b) for a, b in hits]
    low, high = np.array([ends(kind, *pair, weights=weights) for pair in runs]).T
    chances = [binom.pmf(hits[:, arm], n, RATES[:, None]) for arm, n in enumerate((7, 11))]
    for (a, chance_a), (b, chance_b) in product(*(zip(RATES, c, strict=True) for c in chances)):
        chance = chance_a * chance_b
        assert max(chance @ (low > truth(a, b)), chance @ (high < truth(a, b))) <= 0.025


def test_thousands_of_seeds_still_get_an_interval():
    low, high = ends("difference", np.arange(5000) < 3000, np.arange(5000) < 2500)
    assert 0.05 < low < 0.1 < high < 0.15
