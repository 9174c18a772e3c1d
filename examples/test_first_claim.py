import numpy as np
import pytest

from curiosity import Arm


def bandit(seed, epsilon):
    random, odds = np.random.default_rng(seed), np.linspace(0.3, 0.7, 5)
    wins, pulls = np.zeros(5), np.zeros(5)
    for _ in range(1000):
        lever = random.integers(5) if random.random() < epsilon else np.argmax(wins / (pulls + 1))
        pulls[lever] += 1
        wins[lever] += random.random() < odds[lever]
    return {"reward": wins.sum()}


@pytest.mark.claims
def test_exploring_pays(study):
    """Exploring a tenth of the time typically earns 20% more than never exploring."""
    exploring, greedy = Arm(bandit, epsilon=0.1), Arm(bandit, epsilon=0.0)
    assert study.median_ratio("reward", exploring, greedy).above(1.2)
