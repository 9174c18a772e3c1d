"""Playing a fixed policy for one rollout."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from curiosity.agents.states import StateTable, add, clear, intern, state_table
from curiosity.envs.world import Environment, World, reset, score, step
from curiosity.nn.compiled import FIRST, kernel, method_caller, runner


class Actor(Protocol):
    """A policy as a rollout uses it. A named tuple whose method is a kernel keeps it compiled."""

    def evaluate(self, states: np.ndarray, policy: np.ndarray, values: np.ndarray) -> None:
        """Write each state's probabilities and values."""
        ...


_evaluate = method_caller("evaluate")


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

    def states(self) -> np.ndarray:
        return self.table.rows[: self.table.size[0]]


def first_rollout(world: World, env: Environment, steps: int, copies: int, heads: int) -> Rollout:
    """An empty rollout that ends on each copy's first observation."""
    capacity = (2 * steps + 1) * copies
    rollout = Rollout(
        state_table(capacity, math.prod(env.shape)),
        np.zeros((capacity, env.actions)),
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


@kernel
def _play(world: World, actor: Actor, rollout: Rollout, luck: np.ndarray) -> None:
    table, actions, known = rollout.table, rollout.policy.shape[1], FIRST
    for t in range(len(luck) + 1):
        if table.size[0] > known:  # the network runs once for each state
            new = slice(known, table.size[0])
            _evaluate(actor, table.rows[new], rollout.policy[new], rollout.values[new])
            known = new.stop
        if t == len(luck):
            return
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


def collect(world: World, actor: Actor, rollout: Rollout, rng: np.random.Generator) -> None:
    """Overwrite the rollout with the next one, going on from where it ended."""
    observations = rollout.table.rows[rollout.state[-1]]
    clear(rollout.table)
    rollout.state[0] = [add(rollout.table, observation) for observation in observations]
    runner(_play, world, actor)(world, actor, rollout, rng.random(rollout.action.shape))
