"""DQN's action values and loss. `heads` is the value's column and the advantages' first."""

from typing import NamedTuple

import numpy as np

from curiosity.agents.replay import REACHED, START
from curiosity.agents.states import StateTable, add, clear, state_table
from curiosity.nn.compiled import helper, kernel
from curiosity.nn.layout import Memory
from curiosity.nn.passes import forward

Heads = tuple[int, ...]
# Rows that nothing learns from go through in batches small enough to stay in the cache.
CACHED_ROWS = 96


class QNetworks(NamedTuple):
    online: Memory
    target: Memory
    heads: Heads


class ReplayBatch(NamedTuple):
    observations: np.ndarray  # the whole replay's
    transitions: np.ndarray  # likewise
    slots: np.ndarray  # those of this batch
    weights: np.ndarray
    orders: np.ndarray  # in which the networks take the batch's s, and its s′


class Workspace(NamedTuple):
    """Room for one batch's distinct states, for each network, and for its TD errors."""

    online: StateTable
    target: StateTable
    values: np.ndarray  # Q, by [online or target, row, action]
    rows: np.ndarray  # each transition's s and s′ in `online`, and its s′ in `target`
    errors: np.ndarray


def workspace(batch: int, width: int, actions: int) -> Workspace:
    tables = state_table(2 * batch, width), state_table(batch, width)
    rows = np.zeros((batch, 3), np.int64)
    return Workspace(*tables, np.zeros((2, 2 * batch, actions)), rows, np.zeros(batch))


@helper
def _action_values(
    network: Memory, heads: Heads, states: np.ndarray, rows: tuple[int, int, int], out: np.ndarray
) -> None:
    """Q = V + A − mean A, for `rows` = (first, end, how many at a time)."""
    actions = out.shape[1]
    for top in range(*rows):
        count = min(rows[2], rows[1] - top)
        forward(network, states, top, count)
        for i in range(count):
            outputs, total = network.values[i], 0.0
            for action in range(actions):
                total += outputs[heads[1] + action]
            for action in range(actions):
                out[top + i, action] = outputs[heads[0]] + (
                    outputs[heads[1] + action] - total / actions
                )


@helper
def _best(values: np.ndarray) -> int:
    best = 0
    for action in range(len(values)):
        best = action if values[action] > values[best] else best
    return best


@kernel
def greedy_action(network: Memory, heads: Heads, states: np.ndarray, values: np.ndarray) -> int:
    """For the first row of `states`, whose Q is left in the first row of `values`."""
    _action_values(network, heads, states, (0, 1, 1), values)
    return _best(values[0])


@kernel
def loss_gradient(networks: QNetworks, batch: ReplayBatch, room: Workspace) -> int:
    """Ready `online` to learn from the mean of weight·δ² / actions; count its distinct rows.

    δ = gain + discount·Q_target(s′, argmax Q_online(s′, ·)) − Q_online(s, a)
    """
    online, target, heads = networks
    observations, transitions, slots, weights, orders = batch
    rows, online_q, target_q = room.rows, room.values[0], room.values[1]
    clear(room.online)
    clear(room.target)
    for i in orders[0]:
        rows[i, 0] = add(room.online, observations[slots[i], START])
    starts = room.online.size[0]
    for i in orders[1]:
        if not transitions[slots[i]].terminal:
            rows[i, 1] = add(room.online, observations[slots[i], REACHED])
            rows[i, 2] = add(room.target, observations[slots[i], REACHED])
    _action_values(target, heads, room.target.rows, (0, room.target.size[0], CACHED_ROWS), target_q)
    _action_values(
        online, heads, room.online.rows, (starts, room.online.size[0], CACHED_ROWS), online_q
    )
    _action_values(online, heads, room.online.rows, (0, starts, starts), online_q)

    actions = online_q.shape[1]
    for row in range(starts):
        for column in range(heads[0], heads[1] + actions):
            online.deltas[row, column] = 0
    for i in orders[0]:
        transition, gradient = transitions[slots[i]], online.deltas[rows[i, 0]]
        error = transition.gain - online_q[rows[i, 0], transition.action]
        if not transition.terminal:
            error += transition.discount * target_q[rows[i, 2], _best(online_q[rows[i, 1]])]
        room.errors[i] = error
        slope = -2 * weights[i] * error / (actions * len(slots))
        gradient[heads[0]] += slope
        for other in range(actions):
            gradient[heads[1] + other] += slope * ((other == transition.action) - 1 / actions)
    return starts
