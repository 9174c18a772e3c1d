"""DQN's networks and loss on the compiled kernels. `torch_q.py` states the same in torch."""

from typing import NamedTuple

import numpy as np

from curiosity.agents.dqn_settings import DQN
from curiosity.agents.replay import REACHED, START, Rings
from curiosity.agents.states import StateTable, add, clear, copy_row, state_table
from curiosity.envs.world import Environment
from curiosity.nn import Network, similar_together
from curiosity.nn.compiled import FIRST, helper, kernel
from curiosity.nn.layout import Memory, last_head_alone
from curiosity.nn.passes import call_forward, call_learn

# Rows that nothing learns from go through in batches small enough to stay in the cache.
_CACHED_ROWS = 48
# The target network's values are kept until it moves, for so many batches' worth of states.
_REMEMBERED_BATCHES = 4


class _Dueling(NamedTuple):
    """A network, and its columns for the value and for the advantages."""

    network: Memory
    value: int
    advantages: int
    actions: int


class _Known(NamedTuple):
    """Distinct states, and their Q."""

    table: StateTable
    q: np.ndarray


class _Batch(NamedTuple):
    slots: np.ndarray
    weights: np.ndarray
    orders: np.ndarray  # in which the networks take the batch's s, and its s′
    rows: np.ndarray  # room for the rows of s and s′ in `seen`, of s′ in `remembered`, and a flag
    errors: np.ndarray  # room for the TD errors


@helper
def _action_values(dueling: _Dueling, known: _Known, first: int, end: int, together: int) -> None:
    """Q = V + A − mean A, for these of the known states."""
    network, value, advantages, actions = dueling
    for top in range(first, end, together):
        count = min(together, end - top)
        call_forward(network, known.table.rows, top, count)
        for i in range(count):
            outputs, total = network.values[i], 0.0
            for action in range(actions):
                total += outputs[advantages + action]
            for action in range(actions):
                advantage = outputs[advantages + action] - total / actions
                known.q[top + i, action] = (outputs[value] if value else 0.0) + advantage


@helper
def _best(values: np.ndarray) -> int:
    best = 0
    for action in range(len(values)):
        best = action if values[action] > values[best] else best
    return best


class _Networks(NamedTuple):
    online: _Dueling
    chooser: _Dueling  # the online network without its value, which changes no action's rank
    target: _Dueling
    seen: _Known  # by the online network, in one batch
    remembered: _Known  # by the target network, since it last moved
    alone: _Batch

    @kernel
    def greedy(self, observation: np.ndarray) -> int:
        copy_row(observation, self.seen.table.rows[0])
        _action_values(self.chooser, self.seen, FIRST, FIRST + 1, FIRST + 1)
        return _best(self.seen.q[0])

    @kernel
    def learn_from(self, rings: Rings, slot: int) -> None:
        self.alone.slots[0] = slot
        _learn(self, rings, self.alone)


@kernel
def _learn(networks: _Networks, rings: Rings, batch: _Batch) -> None:
    """One Adam step on the mean of weight·δ² / actions, where

    δ = gain + discount·Q_target(s′, argmax Q_online(s′, ·)) − Q_online(s, a)
    """
    online, seen, remembered = networks.online, networks.seen, networks.remembered
    slots, weights, orders, rows, errors = batch
    goes_on = rows[:, 3]
    clear(seen.table)
    if remembered.table.size[0] + len(slots) > len(remembered.q):
        clear(remembered.table)
    # In a loop of their own, these reads from all over the replay wait for memory together.
    for i in range(len(slots)):
        goes_on[i] = not rings.transitions[slots[i]].terminal
    for i in orders[0]:
        rows[i, 0] = add(seen.table, rings.observations[slots[i], START])
    starts, old = seen.table.size[0], remembered.table.size[0]
    for i in orders[1]:
        if goes_on[i]:
            rows[i, 1] = add(seen.table, rings.observations[slots[i], REACHED])
            rows[i, 2] = add(remembered.table, rings.observations[slots[i], REACHED])
    together = FIRST + _CACHED_ROWS
    _action_values(networks.target, remembered, old, remembered.table.size[0], together)
    _action_values(networks.chooser, seen, starts, seen.table.size[0], together)
    _action_values(online, seen, FIRST, starts, starts)

    deltas, actions = online.network.deltas, online.actions
    for row in range(starts):
        deltas[row, online.value] = 0
        for action in range(actions):
            deltas[row, online.advantages + action] = 0
    for i in orders[0]:
        transition, gradient = rings.transitions[slots[i]], deltas[rows[i, 0]]
        error = transition.gain - seen.q[rows[i, 0], transition.action]
        if goes_on[i]:
            error += transition.discount * remembered.q[rows[i, 2], _best(seen.q[rows[i, 1]])]
        errors[i] = error
        slope = -2 * weights[i] * error / (actions * len(slots))
        gradient[online.value] += slope
        for other in range(actions):
            share = (other == transition.action) - 1 / actions
            gradient[online.advantages + other] += slope * share
    call_learn(online.network, starts)


def _batch(slots: np.ndarray, weights: np.ndarray, orders: np.ndarray) -> _Batch:
    return _Batch(slots, weights, orders, np.empty((len(slots), 4), np.int64), np.empty(len(slots)))


class CompiledQ:
    def __init__(self, settings: DQN, env: Environment, rng: np.random.Generator) -> None:
        self.network, self.target = (
            Network(
                env.shape, settings.trunk, (1, env.actions), rng, settings.adam, settings.stream
            )
            for _ in range(2)
        )
        self.target.move_towards(self.network, 1)
        self.network.reserve(max(settings.batch, _CACHED_ROWS))
        self.target.reserve(_CACHED_ROWS)
        memory, (value, advantages) = self.network.memory, self.network.head_columns
        chooser = (
            memory._replace(layers=last_head_alone(memory.layers)) if settings.stream else memory
        )
        seen, remembered = (
            _Known(state_table(rows, self.network.inputs), np.zeros((rows, env.actions)))
            for rows in (2 * settings.batch, _REMEMBERED_BATCHES * settings.batch)
        )
        self.player = _Networks(
            _Dueling(memory, value, advantages, env.actions),
            _Dueling(chooser, 0, advantages, env.actions),
            _Dueling(self.target.memory, value, advantages, env.actions),
            seen,
            remembered,
            _batch(np.zeros(1, np.int64), np.ones(1), np.zeros((2, 1), np.int64)),
        )

    def learn(self, rings: Rings, slots: np.ndarray, weights: np.ndarray) -> np.ndarray:
        orders = [similar_together(rings.observations[:, at], slots) for at in (START, REACHED)]
        batch = _batch(slots, weights, np.array(orders))
        _learn(self.player, rings, batch)
        return batch.errors

    def move_target(self, rate: float) -> None:
        self.target.move_towards(self.network, rate)
        clear(self.player.remembered.table)

    def set_learning_rate(self, rate: float) -> None:
        self.network.set_learning_rate(rate)
