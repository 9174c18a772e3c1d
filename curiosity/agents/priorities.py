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
    remaining, nodes = weights, slots
    for i in range(len(luck)):
        nodes[i], remaining[i] = 1, (i + luck[i]) * tree[1, SUM] / len(luck)
    # All the draws go down a level together, so that they wait for memory together.
    while len(luck) and nodes[0] < len(tree) // 2:
        for i in range(len(luck)):
            left = tree[2 * nodes[i], SUM]
            # Rounding must never lead into empty slots.
            go_right = (remaining[i] >= left) & (tree[2 * nodes[i] + 1, SUM] > 0)
            remaining[i] -= left * go_right
            nodes[i] = 2 * nodes[i] + go_right
    for i, node in enumerate(nodes):
        slots[i] = node - len(tree) // 2
        weights[i] = (tree[node, SUM] / tree[1, LEAST]) ** -beta
