"""DQN's action values and loss. `heads` is (value's column, advantages' first column, actions)."""

import numpy as np

from curiosity.agents.replay import REACHED, START
from curiosity.agents.states import StateTable, add, clear
from curiosity.nn.compiled import helper, kernel
from curiosity.nn.layout import Memory
from curiosity.nn.passes import forward

Heads = tuple[int, int, int]


@helper
def _best_action(outputs: np.ndarray, heads: Heads) -> int:
    _, first, actions = heads
    best = 0
    for action in range(actions):
        best = action if outputs[first + action] > outputs[first + best] else best
    return best


@helper
def _action_value(outputs: np.ndarray, heads: Heads, action: int) -> float:
    """Q = V + A − mean A."""
    value, first, actions = heads
    total = 0.0
    for other in range(actions):
        total += outputs[first + other]
    return outputs[value] + (outputs[first + action] - total / actions)


@kernel
def greedy_action(network: Memory, heads: Heads, observations: np.ndarray) -> int:
    """For the first row of `observations`."""
    forward(network, observations, np.int64(0), np.int64(1))
    return _best_action(network.values[0], heads)


@kernel
def loss_gradient(
    online: Memory,
    target: Memory,
    heads: Heads,
    observations: np.ndarray,
    transitions: np.ndarray,
    slots: np.ndarray,
    weights: np.ndarray,
    table: StateTable,
    rows: np.ndarray,
    errors: np.ndarray,
) -> int:
    """Ready `online` to learn from the mean of weight·δ² / actions; count its distinct rows.

    δ = gain + discount·Q_target(s′, argmax Q_online(s′, ·)) − Q_online(s, a), written to `errors`.
    `table` and `rows` are working room.
    """
    value, first, actions = heads
    clear(table)
    for i, slot in enumerate(slots):
        errors[i] = transitions[slot].gain
        rows[i] = -1 if transitions[slot].terminal else add(table, observations[slot, REACHED])
    forward(online, table.rows, np.int64(0), table.size[0])
    forward(target, table.rows, np.int64(0), table.size[0])
    for i, slot in enumerate(slots):
        if rows[i] >= 0:
            best = _best_action(online.values[rows[i]], heads)
            errors[i] += transitions[slot].discount * _action_value(
                target.values[rows[i]], heads, best
            )

    clear(table)
    for i, slot in enumerate(slots):
        rows[i] = add(table, observations[slot, START])
    forward(online, table.rows, np.int64(0), table.size[0])
    for row in range(table.size[0]):
        for column in range(value, first + actions):
            online.deltas[row, column] = 0
    for i, slot in enumerate(slots):
        action, gradient = transitions[slot].action, online.deltas[rows[i]]
        errors[i] -= _action_value(online.values[rows[i]], heads, action)
        slope = -2 * weights[i] * errors[i] / (actions * len(slots))
        gradient[value] += slope
        for other in range(actions):
            gradient[first + other] += slope * ((other == action) - 1 / actions)
    return table.size[0]
