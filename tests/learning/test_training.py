"""Whole runs: seeds, settings, divergence, and what PPO shows a bonus."""

from functools import partial

import gymnasium
import numpy as np
import pytest

from curiosity.agents import DQN, PPO, Measurement, Training, train
from curiosity.bonuses import ICM, RND, Constant, Pixel
from curiosity.envs import Maze, Snake
from curiosity.errors import SettingError
from curiosity.nn import Trunk
from fixtures.maze_probe import probe
from fixtures.protocols import protocol
from tests.learning.corridor import Corridor, PaysForPosition

SMALL = {
    "maze-rnd": {"steps": 4096, "variant": "television"},
    "maze-icm": {"steps": 4096},
    "snake-ppo-icm-8x8-sparse": {"games": 300},
    "snake-early-unmasked": {"games": 100},
}


@pytest.mark.parametrize("name", SMALL)
def test_a_seed_fixes_every_bit(name):
    arm = protocol(name, **SMALL[name])
    np.testing.assert_equal(arm(1), arm(1))
    assert arm(1)["mean_bonus"] != arm(2)["mean_bonus"]


@pytest.mark.parametrize(
    "bonus", [None, RND(), ICM(), Pixel(), Constant(0.1)], ids=lambda b: type(b).__name__
)
@pytest.mark.parametrize(
    "agent", [PPO(rollout_steps=64), DQN(Trunk((32,)), batch=16)], ids=["ppo", "dqn"]
)
def test_any_agent_and_bonus_train_on_gymnasium(agent, bonus):
    results = train(0, "CartPole-v1", agent, bonus, steps=128)
    assert results["steps"] == 128
    assert (results["bonus_learned_from"] > 0) == (bonus is not None)


def test_ppo_learns_cartpole_and_without_a_learning_rate_does_not():
    def last_games(**settings):
        training = Training(0, "CartPole-v1", PPO(**settings), steps=20_480)
        list(training)
        return np.mean(training.learner.ledger.scores[-20:])

    assert last_games() > 100 > 40 > last_games(learning_rate=0)


@pytest.mark.parametrize(("restarts", "seen"), [(False, [1, 2, 3, 1]), (True, [1, 2, 0, 1])])
def test_a_restart_hides_the_last_observation_only_when_asked(restarts, seen):
    agent = PPO(rollout_steps=4, minibatches=1, bonus_sees_restarts=restarts)
    training = Training(0, partial(Corridor, length=3), agent, PaysForPosition, steps=4)
    list(training)
    assert training.learner.bonus.seen == seen


@pytest.mark.parametrize(("detach", "moves"), [(True, False), (False, True)])
def test_the_forward_loss_reaches_only_an_attached_encoder(detach, moves):
    model = ICM(detach=detach, forward_share=1)(Maze(), np.random.default_rng(0))
    model.update(probe(Maze()))
    assert any(gradient.any() for gradient in model.encoder.gradients()) == moves


@pytest.mark.parametrize(
    "bonus", [RND(), ICM(forward_share=1), Pixel()], ids=["rnd", "icm", "pixel"]
)
def test_scoring_trains_nothing_and_training_lowers_the_bonus(bonus):
    model, batch = bonus(Maze(), np.random.default_rng(0)), probe(Maze())
    model.update(batch)
    first = model.score(batch)
    np.testing.assert_array_equal(model.score(batch), first)
    for _ in range(10):
        model.update(batch)
    assert model.score(batch).mean() < first.mean()


def test_the_maze_is_probed_at_every_twentieth_rollout_and_the_last():
    results = protocol("maze-icm", copies=2, rollout_steps=8, steps=16 * 45 + 9)(0)
    assert results["checkpoint_steps"].tolist() == [320, 640, 720]
    assert np.isfinite(results["probe_bonus"]).sum() == 3 * 61
    assert results["inverse_accuracy"] == results["inverse_accuracy_curve"][40:].mean()


class StepsByRound(Measurement):
    name = "steps_by_round"

    def __init__(self, training):
        self.ledger, self.steps = training.learner.ledger, []

    def after_round(self):
        self.steps.append(self.ledger.steps)

    def results(self):
        return {self.name: self.steps}


@pytest.mark.parametrize(
    ("agent", "steps"), [(PPO(rollout_steps=4, minibatches=1), [4, 8]), (DQN(), [6, 8])]
)
def test_a_measurement_sees_every_round_and_changes_nothing_else(agent, steps):
    results = train(0, Corridor, agent, steps=8, measure=StepsByRound)
    assert results.pop("steps_by_round") == steps
    np.testing.assert_equal(results, train(0, Corridor, agent, steps=8))


def test_a_measurement_cannot_replace_a_result(monkeypatch):
    monkeypatch.setattr(StepsByRound, "name", "score")
    with pytest.raises(SettingError, match="returns 'score', which the run already reports"):
        train(0, Corridor, DQN(), games=1, measure=StepsByRound)


def test_a_games_budget_counts_exactly_that_many():
    results = protocol("snake-ppo-10x10-dense", games=300)(0)
    assert results["curve_games"].tolist() == [100, 200, 300]
    assert (
        results["score"]
        == results["score_curve"][-1]
        == pytest.approx(results["recent_score_curve"].mean())
    )
    assert results["coverage"] == results["coverage_curve"][-1] > results["coverage_curve"][0]


@pytest.mark.parametrize(
    "agent", [PPO(learning_rate=1e30), DQN(learning_rate=1e30)], ids=["ppo", "dqn"]
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_divergence_is_an_error(agent):
    with pytest.raises(FloatingPointError, match="diverged"):
        train(0, Snake(), agent, games=500)


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("snake-dqn-2x2-dense", {}, "size must be a whole number from 3 to 30, not 2"),
        ("snake-ppo-31x31-dense", {}, "size must be a whole number from 3 to 30, not 31"),
        ("snake-dqn-8x8-rich", {}, "reward must be one of 'dense', 'sparse', 'pure_sparse'"),
        ("snake-dqn-8x8-dense", {"steering": "fixed"}, "steering must be one of 'repaired'"),
        ("snake-dqn-icm-8x8-dense", {"eta": -0.1}, "eta must be a finite number of at least 0"),
        ("snake-dqn-icm-8x8-dense", {"etta": 1}, "no setting 'etta'. Did you mean 'eta'"),
        ("snake-dqn-8x8-dense", {"masked": "no"}, "masked must be True or False"),
        ("snake-dqn-8x8-dense", {"games": 0}, "games must be a whole number of at least 1"),
        ("maze-icm", {"steps": 100}, "steps must be a whole number of at least 2,048"),
        ("maze-icm", {"games": 5}, "give one budget"),
        ("maze-icn", {}, "Did you mean 'maze-icm'"),
    ],
)
def test_bad_settings_are_refused_before_training(name, changes, message):
    with pytest.raises(SettingError, match=message):
        protocol(name, **changes)


def test_a_bare_name_means_the_agents_setting_and_a_dotted_one_the_bonuss():
    settings = protocol("maze-icm", **{"learning_rate": 0.1, "bonus.learning_rate": 0.2}).settings
    assert (settings["agent"].learning_rate, settings["bonus"].learning_rate) == (0.1, 0.2)


@pytest.mark.parametrize(
    ("env", "message"),
    [("Pendulum-v1", "Discrete actions"), ("Corridor-v0", "pass a function that makes it")],
)
def test_an_unusable_environment_is_refused(env, message, monkeypatch):
    spec = gymnasium.envs.registration.EnvSpec("Corridor-v0", Corridor)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    with pytest.raises(SettingError, match=message):
        train(0, env, PPO(), games=1)
