"""Two illustrations

Toy experiments that introduce the idea of a bonus for novelty. Neither trains an agent.
"""

import pytest

from curiosity import Arm
from fixtures import metrics
from fixtures.illustrations import grid_walk, linear_forward_model

pytestmark = pytest.mark.claims


def test_forward_model_gets_bored(study):
    """A forward model's bonus falls below a tenth of where it began.

    A linear model predicts a random walker's next cell on a 5×5 grid for 300 episodes. The last
    five episodes are set against the first five.
    """
    model = Arm(linear_forward_model).named("linear model")
    study.show("Mean bonus", "bonus_curve", model, x="episode", ylabel="bonus", log=True)
    decay = study.median(metrics.late_over_early_bonus, model, published="“decays”")
    assert decay.below(0.1)


def test_counts_beat_a_random_walk(study):
    """Heading for the least-visited neighbour sees more cells than a random walk.

    Both take 120 steps from the centre of a 14×14 grid, and neither wastes one on a wall.
    """
    counts = Arm(grid_walk, by_counts=True).named("least visited")
    random = Arm(grid_walk, by_counts=False).named("random walk")
    study.show("Cells seen so far", "cells_seen_curve", [counts, random], x="step", ylabel="cells")
    assert study.median_ratio("cells_seen", counts, random, published="illustrated").above(1)
