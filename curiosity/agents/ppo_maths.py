"""PPO's advantages and loss."""

from typing import NamedTuple

import numpy as np

from curiosity.agents.rollout import Rollout, softmax
from curiosity.agents.states import copy_row
from curiosity.nn.compiled import kernel


@kernel
def advantages(
    reward: np.ndarray,
    value: np.ndarray,
    next_value: np.ndarray,
    terminal: np.ndarray,
    ended: np.ndarray,
    discount: float,
    trace: float,
    out: np.ndarray,
) -> None:
    """Generalised advantage estimates, for arrays indexed [time, copy].

    Aₜ = rₜ + γ·Vₜ′·(not terminal) − Vₜ + γλ·Aₜ₊₁·(not ended)
    """
    for copy in range(reward.shape[1]):
        later = 0.0
        for t in range(len(reward) - 1, -1, -1):
            future = 0.0 if terminal[t, copy] else discount * next_value[t, copy]
            carried = 0.0 if ended[t, copy] else discount * trace * later
            later = out[t, copy] = reward[t, copy] + future - value[t, copy] + carried


@kernel
def running_sums(bonus: np.ndarray, discount: float, sums: np.ndarray, out: np.ndarray) -> None:
    """sₜ = γ·sₜ₋₁ + bonusₜ along each copy's time, going on from `sums` and updating them."""
    for t in range(len(bonus)):
        for copy in range(len(sums)):
            sums[copy] = out[t, copy] = discount * sums[copy] + bonus[t, copy]


def standardise(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std(ddof=1) + 1e-8)


@kernel
def gather_distinct(
    rollout: Rollout, steps: np.ndarray, order: np.ndarray, row_of: np.ndarray, out: np.ndarray
) -> int:
    """Copy these steps' distinct states to `out` in this order, noting their rows; count them."""
    count, states = 0, rollout.state.flat
    for state in range(len(order)):
        row_of[state] = -1
    for step in steps:
        row_of[states[step]] = 0
    for state in order:
        if row_of[state] == 0:
            row_of[state] = count
            copy_row(rollout.table.rows[state], out[count])
            count += 1
    return count


class Minibatch(NamedTuple):
    """Each array has an entry for every step."""

    row: np.ndarray  # of the step's state, among the distinct states that the network was given
    action: np.ndarray
    chance: np.ndarray  # the action's probability when it was taken
    advantage: np.ndarray
    targets: np.ndarray  # by [step, value head]


class LossWeights(NamedTuple):
    clip: float
    value: float
    entropy: float


@kernel
def loss_gradient(
    outputs: np.ndarray,
    batch: Minibatch,
    weights: LossWeights,
    policy: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """The gradient for `outputs`, each row's logits and then its values, of the batch's mean of

    −min(ρA, clip(ρ, 1 − ε, 1 + ε)·A) + value weight·Σ (V − target)² − entropy weight·entropy

    where ρ is the action's probability now over its `chance`. `policy` is room for each row's
    probabilities and its entropy's gradient.
    """
    actions, heads = policy.shape[2], batch.targets.shape[1]
    if outputs.shape[1] != actions + heads or gradient.shape != outputs.shape:
        raise ValueError("outputs and gradient need a column for each action and each value head")
    for row in range(len(outputs)):
        probabilities, entropy = policy[row, 0], 0.0
        normaliser = softmax(outputs[row], probabilities)
        for j in range(actions):
            entropy -= probabilities[j] * (outputs[row, j] - normaliser)
        for j in range(actions):
            policy[row, 1, j] = -probabilities[j] * (outputs[row, j] - normaliser + entropy)
        for j in range(gradient.shape[1]):
            gradient[row, j] = 0
    share = 1 / len(batch.row)
    for i, row in enumerate(batch.row):
        action, advantage = batch.action[i], batch.advantage[i]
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
