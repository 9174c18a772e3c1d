from functools import partial

import numpy as np
import pytest

from curiosity.agents import DQN, Training
from curiosity.agents.priorities import SUM
from curiosity.agents.replay import REACHED, START, STEP, Window
from curiosity.nn import Trunk
from fixtures.protocols import protocol
from fixtures.replay_probe import ReplayProbe
from tests.learning.corridor import Corridor, PaysForPosition


def trained(games=1, bonus=None, corridor=(), **settings):
    agent = DQN(Trunk((16,)), 0, **{"discount": 0.5, "batch": 4} | settings)
    training = Training(0, partial(Corridor, **dict(corridor)), agent, bonus, games)
    list(training)
    return training.learner


def stored(learner):
    """Each transition's first state, gain, discount, and the state that it reached."""
    count = len(learner.replay)
    seen, rest = learner.replay.observations[:count, :, 0], learner.replay.transitions[:count]
    return list(zip(seen[:, START], rest["gain"], rest["discount"], seen[:, REACHED], strict=True))


ONE_GAME = [
    (0, 3.25, 1 / 16, 4),
    (1, 5.125, 1 / 16, 5),
    (2, 7, 0, 6),
    (3, 8, 0, 6),
    (4, 8, 0, 6),
    (5, 6, 0, 6),
]


def test_n_step_windows_never_cross_games():
    assert stored(trained(games=2)) == 2 * ONE_GAME


def test_the_published_duplicate_leaves_five_terminals():
    assert stored(trained(duplicate_terminal=True)) == ONE_GAME[:3] + ONE_GAME[2:]
    assert len(stored(trained(duplicate_terminal=True, corridor={"length": 3}))) == 3


def test_a_time_out_is_bootstrapped_from_the_last_observation():
    last = stored(trained(corridor={"cut_short": True}))[-2:]
    assert last == [(4, 8, 0.25, 6), (5, 6, 0.5, 6)]


@pytest.mark.parametrize(("masked", "last_bonus"), [(False, 2), (True, 0)])
def test_the_bonus_reaches_the_td_target_unless_masked(masked, last_bonus):
    corridor = {"length": 2, "pay": 0}
    learner = trained(300, PaysForPosition, corridor, eta=0.01, masked=masked, learning_rate=0.01)
    first_steps = np.arange(len(learner.replay))[-8::2]
    assert learner.replay.transitions["gain"][first_steps].tolist() == [1 + 0.5 * last_bonus] * 4
    assert abs(learner.q.learn(learner.replay.rings, first_steps, np.ones(4))).max() < 0.05
    results = learner.results()
    assert (results["mean_bonus"], results["terminal_bonus"]) == (1, 2)
    assert results["terminal_bonus_learned_from"] == last_bonus
    assert learner.bonus.seen[:2] == [1, 2]  # it trains on the last step either way
    np.testing.assert_array_equal(results["collected_bonus"], results["current_bonus"])


def test_new_entries_get_the_highest_priority_so_far():
    replay = trained(replay="prioritised", replay_updates=0, priority_exponent=1.0).replay
    rng = np.random.default_rng(0)
    replay.reprioritise(replay.sample(rng)[0][:1], np.array([-8.99]))
    replay.rings.store(Window(np.zeros(1, STEP), np.zeros((2, 1), np.float32)), 0, 1, False)
    replay.sample(rng)
    assert replay.tree[len(replay.tree) // 2 + 6, SUM] == pytest.approx(9)


def test_priorities_follow_the_errors_up_to_the_cap_and_beta_rises():
    settings = {"priority_exponent": 0.5, "priority_offset": 1.0, "priority_cap": 4.0}
    replay = trained(replay="prioritised", replay_updates=0, beta_step=0.3, **settings).replay
    rng = np.random.default_rng(0)
    replay.sample(rng)
    replay.reprioritise(np.arange(3), np.array([3.0, -8, 99]))
    priorities = replay.tree[len(replay.tree) // 2 :, SUM]
    assert priorities[:6].tolist() == [2, 3, 4, 1, 1, 1]
    slots, weights = replay.sample(rng)
    np.testing.assert_allclose(weights, 1 / priorities[slots])


def test_the_target_and_the_learning_rate_follow_their_schedules():
    late = {"late_learning_rate": 1e-5, "late_after": 0.5}
    for games, copied in ((2, False), (3, True)):
        q = trained(games, target_every=3, target_rate=1.0, **late).q
        assert np.array_equal(q.network.parameters()[0], q.target.parameters()[0]) == copied
        assert q.network.memory.optimiser["learning_rate"] == 1e-5
    assert trained(1, **late).q.network.memory.optimiser["learning_rate"] == 3e-4


def test_uniform_replay_waits_for_a_batch_and_draws_without_replacement():
    rng = np.random.default_rng(0)
    assert len(trained(batch=7).replay.sample(rng)[0]) == 0
    assert sorted(trained(batch=6).replay.sample(rng)[0]) == list(range(6))


def test_the_foundation_memory_holds_early_steps_and_supplies_its_share():
    learner = trained(
        games=3, replay="prioritised", batch=8, foundation_capacity=9, foundation_steps=5
    )
    slots, weights = learner.replay.sample(np.random.default_rng(0))
    twins = slots >= learner.settings.capacity
    assert (len(slots), weights[twins].tolist()) == (8, [1, 1])
    assert learner.replay.observations[-9:, START, 0].tolist() == [0, 1] * 3 + [0] * 3


@pytest.mark.parametrize(
    ("name", "games", "epsilon"),
    [
        ("snake-dqn-8x8-dense", 1250, 0.51),
        ("snake-dqn-8x8-dense", 4000, 0.02),
        ("snake-early-masked", 1000, 0.5),
    ],
)
def test_the_published_exploration_schedules(name, games, epsilon):
    learner = Training(0, **protocol(name).settings).learner
    learner.ledger.scores = [0] * games
    assert learner.epsilon() == pytest.approx(epsilon)


def weights_of(learner):
    return np.concatenate([layer.ravel() for layer in learner.q.network.parameters()])


def test_replay_only_takes_no_update_within_a_game():
    untrained = weights_of(trained(games=1, replay_only=True, replay_updates=0, learning_rate=0))
    assert (weights_of(trained(games=3, replay_only=True, replay_updates=0)) == untrained).all()
    assert (weights_of(trained(games=3, replay_only=True)) != untrained).any()
    assert (weights_of(trained(games=3, replay_updates=0)) != untrained).any()


@pytest.mark.parametrize(("games", "drawn_weigh"), [(1, False), (2, True)])
def test_prioritised_draws_can_weigh_nothing_until_the_buffer_is_full(games, drawn_weigh):
    settings = {"replay": "prioritised", "capacity": 12, "foundation_capacity": 4}
    learner = trained(games, weightless_until_full=True, **settings)
    slots, weights = learner.replay.sample(learner.rng)
    assert weights[slots >= 12].tolist() == [1]
    assert (weights[slots < 12] > 0).tolist() == [drawn_weigh] * 3


@pytest.mark.parametrize("duplicate", [False, True])
def test_the_replay_probe_counts_each_step_once_and_no_foundation_draw(duplicate):
    settings = {"replay": "prioritised", "foundation_capacity": 50, "foundation_share": 0.5}
    agent = DQN(Trunk((16,)), 0, batch=40, capacity=64, duplicate_terminal=duplicate, **settings)
    training = Training(0, Corridor, agent, PaysForPosition, games=200, measure=ReplayProbe)
    list(training)
    results, learner = training.results(), training.learner
    assert results["recent_ordinary_steps"].tolist() == [500, 500]
    assert results["recent_bonus"] == pytest.approx([results["mean_bonus"]] * 2)
    assert results["median_terminal_bonus"] == results["terminal_bonus"]
    terminal = learner.replay.transitions["terminal"][learner.latest_batch]
    assert results["drawn_terminal_share"][-1] == terminal[:20].mean()
    assert results["batch_terminal_share"][-1] == terminal.mean() != terminal[:20].mean()
