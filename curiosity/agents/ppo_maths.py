"""PPO's advantages and loss."""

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


@kernel
def loss_gradient(
    rollout: Rollout,
    steps: np.ndarray,
    advantage: np.ndarray,
    targets: np.ndarray,
    row_of: np.ndarray,
    outputs: np.ndarray,
    coefficients: tuple[float, float, float],
    policy: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """The gradient, for each distinct state's logits and values, of the mean over `steps` of

    −min(ρA, clip(ρ, 1 − ε, 1 + ε)·A) + c₁·Σ (V − target)² − c₂·entropy

    where ρ is the action's probability now over that when it was taken, and `coefficients` are
    (ε, c₁, c₂). `policy` is room for each row's probabilities and its entropy's gradient.
    """
    clip, value_weight, entropy_weight = coefficients
    actions, states, taken = rollout.policy.shape[1], rollout.state.flat, rollout.action.flat
    for row in range(len(outputs)):
        probabilities, entropy = policy[row, 0], 0.0
        normaliser = softmax(outputs[row], probabilities)
        for j in range(actions):
            entropy -= probabilities[j] * (outputs[row, j] - normaliser)
        for j in range(actions):
            policy[row, 1, j] = -probabilities[j] * (outputs[row, j] - normaliser + entropy)
        for j in range(gradient.shape[1]):
            gradient[row, j] = 0
    share = 1 / len(steps)
    for i, step in enumerate(steps):
        row, action = row_of[states[step]], taken[step]
        ratio = policy[row, 0, action] / rollout.policy[states[step], action]
        clipped = ((advantage[i] > 0) & (ratio > 1 + clip)) | (
            (advantage[i] < 0) & (ratio < 1 - clip)
        )
        push = 0.0 if clipped else ratio * advantage[i]
        for j in range(actions):
            surrogate = push * ((j == action) - policy[row, 0, j])
            gradient[row, j] -= share * (surrogate + entropy_weight * policy[row, 1, j])
        for head in range(len(targets)):
            error = outputs[row, actions + head] - targets[head, step]
            gradient[row, actions + head] += share * 2 * value_weight * error
