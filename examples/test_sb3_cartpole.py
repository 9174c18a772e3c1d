"""Stable-Baselines3 on CartPole

Another library's agents as arms, each with its default settings. Needs `stable-baselines3`.
"""

import pytest
from stable_baselines3 import A2C, PPO
from stable_baselines3.common.evaluation import evaluate_policy

from curiosity import Arm

ALGORITHMS = {"PPO": PPO, "A2C": A2C}


def train(seed, algorithm, steps=4_096, episodes=10):
    model = ALGORITHMS[algorithm]("MlpPolicy", "CartPole-v1", seed=seed, device="cpu").learn(steps)
    # Evaluation episodes make one number for this seed. They are never counted as seeds.
    final_return, _ = evaluate_policy(model, model.get_env(), n_eval_episodes=episodes)
    return {"final_return": final_return}


@pytest.mark.claims
def test_ppo_beats_a2c(study):
    """After 4,096 steps of CartPole, PPO's policy earns a higher return than A2C's."""
    ppo, a2c = (Arm(train, algorithm=name).named(name) for name in ALGORITHMS)
    assert study.median_difference("final_return", ppo, a2c).above(0)
