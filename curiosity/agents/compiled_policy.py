"""PPO's network and loss on the compiled kernels. `torch_policy.py` states the same in torch."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from curiosity.agents.ppo import PPO
from curiosity.agents.ppo_maths import Minibatch
from curiosity.agents.rollout import Actor
from curiosity.agents.states import copy_row
from curiosity.envs.world import Environment
from curiosity.nn import Network, similar_together
from curiosity.nn.compiled import helper, kernel
from curiosity.nn.layout import Memory, block
from curiosity.nn.passes import call_forward, call_learn


@helper
def _softmax(logits: np.ndarray, out: np.ndarray) -> float:
    """Writes the probabilities of the first len(out) logits; returns log Σ exp(logits)."""
    highest, total = logits[0], 0.0
    for j in range(len(out)):
        highest = max(highest, logits[j])
    for j in range(len(out)):
        out[j] = math.exp(logits[j] - highest)
        total += out[j]
    for j in range(len(out)):
        out[j] /= total
    return highest + math.log(total)


class _CompiledActor(NamedTuple):
    network: Memory

    @kernel
    def evaluate(self, states: np.ndarray, policy: np.ndarray, values: np.ndarray) -> None:
        call_forward(self.network, states, 0, len(states))
        for i in range(len(states)):
            outputs = self.network.values[i, self.network.layers[-1].target :]
            _softmax(outputs, policy[i])
            for head in range(values.shape[1]):
                values[i, head] = outputs[policy.shape[1] + head]


@helper
def _gather_distinct(
    states: np.ndarray, used: np.ndarray, order: np.ndarray, row_of: np.ndarray, out: np.ndarray
) -> int:
    """Copy each state that is used to `out`, in this order, noting their rows; count them."""
    count = 0
    for state in range(len(order)):
        row_of[state] = -1
    for state in used:
        row_of[state] = 0
    for state in order:
        if row_of[state] == 0:
            row_of[state] = count
            copy_row(states[state], out[count])
            count += 1
    return count


class _LossWeights(NamedTuple):
    clip: float
    value: float
    entropy: float


@helper
def _loss_gradient(
    outputs: np.ndarray,
    row_of: np.ndarray,
    batch: Minibatch,
    weights: _LossWeights,
    policy: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """The gradient for `outputs`, each row's logits and then its values, of the batch's mean of

    −min(ρA, clip(ρ, 1 − ε, 1 + ε)·A) + value weight·Σ (V − target)² − entropy weight·entropy

    where ρ is the action's probability now over its `chance`. `row_of` gives each state's row of
    `outputs`, and `policy` is room for each row's probabilities and its entropy's gradient.
    """
    actions, heads = policy.shape[2], batch.targets.shape[1]
    if outputs.shape[1] != actions + heads:
        raise ValueError("the network needs an output for each action and each value head")
    for row in range(len(outputs)):
        probabilities, entropy = policy[row, 0], 0.0
        normaliser = _softmax(outputs[row], probabilities)
        for j in range(actions):
            entropy -= probabilities[j] * (outputs[row, j] - normaliser)
        for j in range(actions):
            policy[row, 1, j] = -probabilities[j] * (outputs[row, j] - normaliser + entropy)
        for j in range(gradient.shape[1]):
            gradient[row, j] = 0
    share = 1 / len(batch.state)
    for i, state in enumerate(batch.state):
        row, action, advantage = row_of[state], batch.action[i], batch.advantage[i]
        ratio = policy[row, 0, action] / batch.chance[i]
        clipped = ((advantage > 0) & (ratio > 1 + weights.clip)) | (
            (advantage < 0) & (ratio < 1 - weights.clip)
        )
        push = 0.0 if clipped else ratio * advantage
        for j in range(actions):
            surrogate = push * ((j == action) - policy[row, 0, j])
            gradient[row, j] -= share * (surrogate + weights.entropy * policy[row, 1, j])
        for head in range(heads):
            error = outputs[row, actions + head] - batch.targets[i, head]
            gradient[row, actions + head] += share * 2 * weights.value * error


class _Room(NamedTuple):
    """For one rollout's updates."""

    order: np.ndarray  # in which the network takes the states
    row_of: np.ndarray
    inputs: np.ndarray
    policy: np.ndarray


@kernel
def _update(
    network: Memory, states: np.ndarray, batch: Minibatch, weights: _LossWeights, room: _Room
) -> None:
    count = _gather_distinct(states, batch.state, room.order, room.row_of, room.inputs)
    call_forward(network, room.inputs, 0, count)
    last = network.layers[-1]
    outputs = block(network.values, 0, count, last.target, last.outputs)
    gradient = block(network.deltas, 0, count, last.target, last.outputs)
    _loss_gradient(outputs, room.row_of, batch, weights, room.policy, gradient)
    call_learn(network, count)


class CompiledPolicy:
    def __init__(self, settings: PPO, env: Environment, rng: np.random.Generator) -> None:
        heads = env.actions, settings.value_heads
        steps = math.ceil(settings.copies * settings.rollout_steps / settings.minibatches)
        self.network = Network(env.shape, settings.trunk, heads, rng, settings.adam)
        self.network.reserve(max(steps, 2 * settings.copies))
        self._weights = _LossWeights(
            float(settings.clip), float(settings.value_weight), float(settings.entropy_weight)
        )
        self._inputs = np.zeros((steps, self.network.inputs), np.float32)
        self._policy = np.zeros((steps, 2, env.actions))

    def actor(self) -> Actor:
        return _CompiledActor(self.network.memory)

    def logits(self, observation: np.ndarray) -> np.ndarray:
        return self.network.forward(observation[None])[0, : self._policy.shape[2]]

    def learn(self, states: np.ndarray, minibatches: Iterable[Minibatch]) -> None:
        order = similar_together(states, np.arange(len(states)))
        room = _Room(order, np.empty_like(order), self._inputs, self._policy)
        for batch in minibatches:
            _update(self.network.memory, states, batch, self._weights, room)
