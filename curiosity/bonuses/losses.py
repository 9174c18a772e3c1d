"""The bonus models' inputs and losses. Each loss writes its gradient, summed with `weights`."""

import math

import numpy as np

from curiosity.nn.compiled import helper, kernel


@helper
def join_action(features: np.ndarray, action: int, out: np.ndarray) -> None:
    """The features, and then the action one-hot."""
    for j in range(len(features)):
        out[j] = features[j]
    for j in range(len(features), len(out)):
        out[j] = j == len(features) + action


@kernel
def with_action(
    features: np.ndarray, state: np.ndarray, action: np.ndarray, out: np.ndarray
) -> None:
    for i in range(len(state)):
        join_action(features[state[i]], action[i], out[i])


@kernel
def standardised(
    rows: np.ndarray, mean: np.ndarray, deviation: np.ndarray, limit: float, out: np.ndarray
) -> None:
    for i in range(len(rows)):
        for j in range(len(mean)):
            out[i, j] = min(max((rows[i, j] - mean[j]) / deviation[j], -limit), limit)


@helper
def squared_error(
    predicted: np.ndarray, wanted: np.ndarray, scale: float, weight: float, gradient: np.ndarray
) -> float:
    """scale·‖predicted − wanted‖²."""
    total, slope = 0.0, 2 * scale * weight
    for j in range(len(wanted)):
        difference = predicted[j] - wanted[j]
        total += difference * difference
        gradient[j] = slope * difference
    return scale * total


@kernel
def squared_errors(
    predicted: np.ndarray,
    targets: np.ndarray,
    target: np.ndarray,
    scale: float,
    weights: np.ndarray,
    gradient: np.ndarray,
    errors: np.ndarray,
) -> None:
    for i in range(len(target)):
        errors[i] = squared_error(predicted[i], targets[target[i]], scale, weights[i], gradient[i])


@kernel
def cross_entropy(
    logits: np.ndarray, labels: np.ndarray, weights: np.ndarray, scale: float, gradient: np.ndarray
) -> float:
    """For −scale·log softmax(logits[i])[labels[i]]. Returns the weighted share of right guesses."""
    right = 0.0
    for i in range(len(labels)):
        best, total = 0, 0.0
        for j in range(logits.shape[1]):
            best = j if logits[i, j] > logits[i, best] else best
        for j in range(logits.shape[1]):
            total += math.exp(logits[i, j] - logits[i, best])
        for j in range(logits.shape[1]):
            probability = math.exp(logits[i, j] - logits[i, best]) / total
            gradient[i, j] = scale * weights[i] * (probability - (j == labels[i]))
        right += weights[i] * (best == labels[i])
    return right


@kernel
def add_rows(totals: np.ndarray, index: np.ndarray, rows: np.ndarray, sign: float) -> None:
    """totals[index[i]] += sign·rows[i]."""
    for i in range(len(index)):
        for j in range(totals.shape[1]):
            totals[index[i], j] += np.float32(sign) * rows[i, j]
