"""What PPO's loop hands to either backend, against sums written out step by step."""

from functools import partial

import numpy as np
import pytest

from curiosity.agents import PPO, Training
from tests.learning.corridor import Corridor, PaysForPosition

DISCOUNT, TRACE, ETA = 0.9, 0.5, 0.01


def estimates(pay, value, next_value, carries):
    later, found = 0.0, []
    for t in reversed(range(len(pay))):
        later = pay[t] + DISCOUNT * next_value[t] - value[t] + DISCOUNT * TRACE * carries[t] * later
        found.insert(0, later)
    return np.array(found)


@pytest.mark.parametrize("oddity", [False, True])
@pytest.mark.parametrize("bonus_head", [False, True])
def test_each_epoch_has_every_step_once_with_its_advantage_and_targets(bonus_head, oddity):
    agent = PPO(
        rollout_steps=5,
        epochs=2,
        minibatches=2,
        discount=DISCOUNT,
        gae_lambda=TRACE,
        standardise_per="rollout",
        eta=ETA,
        masked=True,
        normalise_bonus=True,
        bonus_head=bonus_head,
        extrinsic_weight=2.0,
        timeouts_are_terminal=oddity,
    )
    corridor = partial(Corridor, length=3, cut_short=True)
    training, batches = Training(0, corridor, agent, PaysForPosition, steps=5), []
    training.learner.policy.learn = lambda states, minibatches: batches.extend(minibatches)
    list(training)

    # The table numbers the corridor's positions as they are first seen: 0 to 3.
    position, reached = np.array([0, 1, 2, 0, 1]), np.array([1, 2, 3, 1, 2])
    goes_on, values = reached != 3, training.learner.rollout.values
    bonus = 100.0 * reached * goes_on
    sums = [bonus[: t + 1] @ DISCOUNT ** np.arange(t, -1, -1) for t in range(5)]
    bonus = ETA * bonus / np.std(sums)
    future = values[reached, 0] * (goes_on if oddity else 1)
    pay = reached + (0 if bonus_head else bonus)
    heads = [estimates(pay, values[position, 0], future, goes_on)]
    if bonus_head:
        heads.append(estimates(bonus, values[position, 1], values[reached % 3, 1], np.ones(5)))
    total = 2 * heads[0] + sum(heads[1:])
    advantage = (total - total.mean()) / total.std(ddof=1)
    expected = np.column_stack([advantage, position, np.transpose(heads) + values[position]])

    assert [len(batch.state) for batch in batches] == [3, 2, 3, 2]
    for epoch in (batches[:2], batches[2:]):
        found = np.vstack([np.column_stack([b.advantage, b.state, b.targets]) for b in epoch])
        np.testing.assert_allclose(sorted(found.tolist()), sorted(expected.tolist()), atol=1e-5)
    for batch in batches:
        chances = training.learner.rollout.policy[batch.state, batch.action]
        np.testing.assert_array_equal(batch.chance, chances)


def test_advantages_are_standardised_in_each_minibatch():
    training, batches = Training(0, Corridor, PPO(rollout_steps=9, minibatches=2), steps=9), []
    training.learner.policy.learn = lambda states, minibatches: batches.extend(minibatches)
    list(training)
    moments = [(batch.advantage.mean(), batch.advantage.std(ddof=1)) for batch in batches]
    np.testing.assert_allclose(moments, [(0, 1)] * 20, atol=1e-6)
