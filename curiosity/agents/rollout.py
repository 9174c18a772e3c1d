"""Playing a fixed policy for one rollout."""

import math
from typing import NamedTuple

import numpy as np

from curiosity.agents.states import StateTable, add, clear, intern, state_table
from curiosity.envs.world import World, reset, score, step
from curiosity.nn import Network
from curiosity.nn.compiled import FIRST, helper, interpreted, kernel
from curiosity.nn.layout import Memory
from curiosity.nn.passes import forward


class Rollout(NamedTuple):
    """Steps are indexed [time, copy], and refer to observations by their row in `table`."""

    table: StateTable
    policy: np.ndarray  # by row of the table
    values: np.ndarray  # likewise
    state: np.ndarray  # has one more time than the rest: where each copy goes on from
    reached: np.ndarray  # where the step led, before any restart
    action: np.ndarray
    reward: np.ndarray
    terminated: np.ndarray
    ended: np.ndarray  # terminated or cut short
    score: np.ndarray  # the game's, where it ended


def first_rollout(
    world: World, steps: int, copies: int, width: int, actions: int, heads: int
) -> Rollout:
    """An empty rollout that ends on each copy's first observation."""
    capacity = (2 * steps + 1) * copies
    rollout = Rollout(
        state_table(capacity, width),
        np.zeros((capacity, actions)),
        np.zeros((capacity, heads)),
        np.zeros((steps + 1, copies), np.int64),
        *(
            np.zeros((steps, copies), kind)
            for kind in (np.int64, np.int64, float, bool, bool, float)
        ),
    )
    for copy in range(copies):
        reset(world, copy, rollout.table.rows[rollout.table.size[0]])
        rollout.state[-1, copy] = intern(rollout.table)
    return rollout


@helper
def softmax(logits: np.ndarray, out: np.ndarray) -> float:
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


@kernel
def _evaluate(network: Memory, rollout: Rollout, known: int) -> int:
    """Run the network on the states from `known` on, and remember what it says of them."""
    count, actions = rollout.table.size[0] - known, rollout.policy.shape[1]
    if count:
        forward(network, rollout.table.rows, known, count)
    for i in range(count):
        outputs = network.values[i, network.layers[-1].target :]
        softmax(outputs, rollout.policy[known + i])
        for head in range(rollout.values.shape[1]):
            rollout.values[known + i, head] = outputs[actions + head]
    return known + count


@kernel
def _play(world: World, network: Memory, rollout: Rollout, luck: np.ndarray) -> None:
    table, actions, known = rollout.table, rollout.policy.shape[1], FIRST
    for t in range(len(luck)):
        known = _evaluate(network, rollout, known)
        for copy in range(luck.shape[1]):
            action, remaining = 0, luck[t, copy]
            for j in range(actions - 1):
                remaining -= rollout.policy[rollout.state[t, copy], j]
                action += int(remaining >= 0)
            reward, terminated, truncated = step(world, copy, action, table.rows[table.size[0]])
            rollout.state[t + 1, copy] = rollout.reached[t, copy] = intern(table)
            rollout.action[t, copy], rollout.reward[t, copy] = action, reward
            rollout.terminated[t, copy], rollout.ended[t, copy] = (
                terminated,
                terminated or truncated,
            )
            if terminated or truncated:
                rollout.score[t, copy] = score(world, copy)
                reset(world, copy, table.rows[table.size[0]])
                rollout.state[t + 1, copy] = intern(table)
    _evaluate(network, rollout, known)


def collect(world: World, network: Network, rollout: Rollout, rng: np.random.Generator) -> None:
    """Overwrite the rollout with the next one, going on from where it ended."""
    observations = rollout.table.rows[rollout.state[-1]]
    clear(rollout.table)
    rollout.state[0] = [add(rollout.table, observation) for observation in observations]
    network.reserve(2 * len(observations))
    # One loop serves both kinds of world: compiled for ours, as plain Python for any other.
    play = _play if isinstance(world, tuple) else interpreted(_play)
    play(world, network.memory, rollout, rng.random(rollout.action.shape))
