"""PPO's advantages, and the steps that its loss is taken over."""

from typing import NamedTuple

import numpy as np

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


class Minibatch(NamedTuple):
    """Each array has an entry for every step."""

    state: np.ndarray  # a row of the rollout's states
    action: np.ndarray
    chance: np.ndarray  # the action's probability when it was taken
    advantage: np.ndarray
    targets: np.ndarray  # by [step, value head]
