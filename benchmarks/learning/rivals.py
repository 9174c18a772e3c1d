"""The torch backend, Stable-Baselines3 and rejax, each timed on a stretch of training."""

import time
from typing import Any

import gymnasium
import numpy as np
import torch
from torch import nn
lazy import jax
lazy import stable_baselines3 as sb3
lazy from rejax import PPO as RejaxPPO
lazy from stable_baselines3.common.torch_layers import BaseFeaturesExtractor, create_mlp

from benchmarks.learning.cases import Case
from benchmarks.learning.timing import Cost, seconds_a_call
from curiosity.agents import PPO, Training
from fixtures.protocols import protocol

torch.set_num_threads(1)
torch.set_flush_denormal(True)


def torch_backend(case: Case) -> Cost:
    changes = case.changes | {"backend": "torch"}
    agent = protocol(case.protocol, **changes).settings["agent"]
    if not isinstance(agent, PPO):
        changes |= {"replay_updates": 0, "exploration_games": 1, "final_epsilon": 0.2}
    training = Training(0, **protocol(case.protocol, **changes).settings)
    rounds, learner = iter(training), training.learner
    next(rounds)
    steps, started = learner.ledger.steps, time.process_time()
    next(_ for _ in rounds if time.process_time() - started > 1.5)
    a_step = (time.process_time() - started) / (learner.ledger.steps - steps)
    if isinstance(agent, PPO):
        return Cost(a_step)
    # Repeats of those steps fill a batch, which costs the same whatever it holds.
    batch = learner.replay.rings, np.arange(agent.batch) % len(learner.replay), np.ones(agent.batch)
    return Cost(a_step, agent.replay_updates * seconds_a_call(lambda: learner.q.learn(*batch)))


def stable_baselines3(case: Case) -> Cost:
    """On the same compiled Snake and the same schedule, with no bonus."""
    settings = protocol(case.protocol, **case.changes).settings
    env, agent = gymnasium.make("curiosity/Snake-v0", **vars(settings["env"])), settings["agent"]
    return _sb3_ppo(env, agent) if isinstance(agent, PPO) else _sb3_dqn(env, agent)


def _sb3_ppo(env: gymnasium.Env, agent: PPO) -> Cost:
    class SharedTrunk(BaseFeaturesExtractor):
        def __init__(self, space: Any) -> None:
            super().__init__(space, agent.trunk.hidden[-1])
            self.layers = nn.Sequential(*create_mlp(space.shape[0], 0, list(agent.trunk.hidden)))

        def forward(self, observations: torch.Tensor) -> torch.Tensor:
            return self.layers(observations)

    steps = agent.rollout_steps
    model = sb3.PPO(
        "MlpPolicy",
        env,
        n_steps=steps,
        batch_size=steps // agent.minibatches,
        n_epochs=agent.epochs,
        policy_kwargs={"features_extractor_class": SharedTrunk, "net_arch": []},
        device="cpu",
    )
    return Cost(seconds_a_call(lambda: model.learn(steps, reset_num_timesteps=False), 1) / steps)


def _sb3_dqn(env: gymnasium.Env, agent: Any) -> Cost:
    """It has no dueling streams, so one layer of their joint width stands in, and no double Q."""
    steps = 500
    model = sb3.DQN(
        "MlpPolicy",
        env,
        batch_size=1,
        train_freq=1,
        learning_starts=0,
        n_steps=agent.n_steps,
        buffer_size=agent.capacity,
        policy_kwargs={"net_arch": [*agent.trunk.hidden, 2 * agent.stream]},
        device="cpu",
    )
    a_step = seconds_a_call(lambda: model.learn(steps, reset_num_timesteps=False), 1) / steps
    return Cost(a_step, seconds_a_call(lambda: model.train(agent.replay_updates, agent.batch)))


def rejax(case: Case) -> Cost:
    """Compiled JAX on its own CartPole. Its actor and critic each have the trunk's layer sizes."""
    agent = protocol(case.protocol, **case.changes).settings["agent"]
    steps = 32 * agent.rollout_steps
    algorithm = RejaxPPO.create(
        env="CartPole-v1",
        agent_kwargs={"hidden_layer_sizes": agent.trunk.hidden, "activation": "relu"},
        total_timesteps=steps,
        eval_freq=steps,
        num_envs=agent.copies,
        num_steps=agent.rollout_steps,
        num_epochs=agent.epochs,
        num_minibatches=agent.minibatches,
        skip_initial_evaluation=True,
    ).replace(eval_callback=lambda *_: np.zeros(()))
    train = jax.jit(algorithm.train)
    return Cost(
        seconds_a_call(lambda: jax.block_until_ready(train(jax.random.PRNGKey(0))), 2) / steps
    )


COSTS = {"torch": torch_backend, "stable_baselines3": stable_baselines3, "rejax": rejax}
