"""Prioritised replay's sum tree (Schaul et al. 2016, arXiv:1511.05952)."""

import numpy as np

from curiosity.nn.compiled import kernel

SUM, LEAST = 0, 1


def priority_tree(capacity: int) -> np.ndarray:
    """A binary heap from node 1, each with its leaves' sum and least. The leaves come last."""
    tree = np.zeros((2 << (capacity - 1).bit_length(), 2))
    tree[:, LEAST] = np.inf
    return tree


@kernel
def set_priorities(tree: np.ndarray, slots: np.ndarray, priorities: np.ndarray) -> None:
    for i in range(len(slots)):
        node = len(tree) // 2 + slots[i]
        tree[node, SUM] = tree[node, LEAST] = priorities[i]
        while node > 1:
            # Recomputed from the children, since adding differences would drift.
            tree[node // 2, SUM] = tree[node, SUM] + tree[node ^ 1, SUM]
            tree[node // 2, LEAST] = min(tree[node, LEAST], tree[node ^ 1, LEAST])
            node //= 2


@kernel
def draw(
    tree: np.ndarray, luck: np.ndarray, beta: float, slots: np.ndarray, weights: np.ndarray
) -> None:
    """One slot from each equal slice of the total priority, and its weight (p / least p)^−β."""
    leaves = len(tree) // 2
    for i in range(len(luck)):
        node, remaining = 1, (i + luck[i]) * tree[1, SUM] / len(luck)
        while node < leaves:
            left = tree[2 * node, SUM]
            # Rounding must never lead into empty slots.
            go_right = (remaining >= left) & (tree[2 * node + 1, SUM] > 0)
            remaining -= left * go_right
            node = 2 * node + go_right
        slots[i] = node - leaves
        weights[i] = (tree[node, SUM] / tree[1, LEAST]) ** -beta
