"""Snake's rules."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from curiosity.envs.measurement import Measurement, Played
from curiosity.envs.snake_board import (
    CELLS,
    DOWN,
    EARLY_OBSERVATION,
    FULL_OBSERVATION,
    GAME,
    LEFT,
    MAX_SIZE,
    MIN_SIZE,
    NO_FOOD,
    OFFSETS,
    RECENT,
    RIGHT,
    SIDE,
    TURNS,
    UP,
    distance,
    is_fatal,
    observe,
    segment,
)
from curiosity.envs.world import seeded_games, uniform
from curiosity.nn.compiled import helper, kernel
from curiosity.settings import check_choice, check_kind, check_number, check_whole

# The move that each action makes, for a snake that faces up, right, down, left.
_AS_NAMED = tuple(tuple((facing + turn) % 4 for turn in TURNS) for facing in range(4))
STEERING = {
    "repaired": _AS_NAMED,
    "dqn_published": _AS_NAMED,
    "ppo_published": ((UP, LEFT, DOWN), (LEFT, RIGHT, UP), (RIGHT, DOWN, LEFT), (DOWN, UP, RIGHT)),
}
# On a step that neither eats nor ends the game: its cost, the pay for nearing the food (charged
# for anything else), and the cost of doubling back.
SHAPING = {"dense": (0.01, 0.1, 0.5), "sparse": (0.01, 0.0, 0.0), "pure_sparse": (0.0, 0.0, 0.0)}
# Steps allowed to a game, by the largest board that each limit covers.
TIME_LIMITS = ((5, 500), (8, 3000), (MAX_SIZE, 5000))

_RULES = np.dtype(
    [(name, np.float64) for name in ("death", "food", "full", "step_cost", "approach", "loop_cost")]
    + [(name, np.int64) for name in ("lone_head_turns", "games")]
    + [("moves", np.int64, (4, 3))]
)


@helper
def _place_food(game: np.record) -> None:
    game.food = NO_FOOD
    skip = int(uniform(game) * (game.size**2 - game.length))
    for cell in range(SIDE, (game.size + 1) * SIDE):
        if not game.blocked[cell]:
            if skip == 0:
                game.food = cell
                return
            skip -= 1


@helper
def _shaping(rules: np.record, game: np.record, head: int, new_head: int) -> float:
    nearer = distance(new_head, game.food) < distance(head, game.food)
    doubles_back = game.length > 1 and new_head == segment(game, game.length - 2)
    for i in range(min(game.unfed_steps, RECENT)):
        doubles_back |= game.recent[i] == new_head
    approach = rules.approach if nearer else -rules.approach
    return approach - rules.step_cost - rules.loop_cost * doubles_back


@helper
def _move(rules: np.record, game: np.record, direction: int) -> tuple[float, bool]:
    head = segment(game, game.length - 1)
    new_head = head + OFFSETS[direction]
    if is_fatal(game, new_head):
        return rules.death, True
    eats = new_head == game.food
    reward = rules.food if eats else _shaping(rules, game, head, new_head)
    game.body[(game.tail + game.length) % CELLS] = new_head
    if eats:
        game.length += 1
    else:
        game.blocked[game.body[game.tail]] = False
        game.tail = (game.tail + 1) % CELLS
        game.recent[game.unfed_steps % RECENT] = new_head
        game.unfed_steps += 1
    game.blocked[new_head] = True
    if game.length > 1 or rules.lone_head_turns:
        game.facing = direction
    if eats:
        _place_food(game)
    return (rules.full, True) if game.food == NO_FOOD else (reward, False)


class SnakeWorld(NamedTuple):
    games: np.ndarray
    rules: np.ndarray  # one record, which also counts the games ended
    boards: np.ndarray  # each stage's size, time limit, and the game at which it gives way
    first_seen: (
        np.ndarray
    )  # the game, from 1, that first showed each [head, food] on the last board

    @kernel
    def reset(self, copy: int, observation: np.ndarray) -> None:
        game, stage = self.games[copy], 0
        while self.rules[0].games >= self.boards[stage, 2]:
            stage += 1
        game.size, game.time_limit = self.boards[stage, 0], self.boards[stage, 1]
        for cell in range((game.size + 2) * SIDE):
            game.blocked[cell] = not (
                0 < cell // SIDE <= game.size and 0 < cell % SIDE <= game.size
            )
        game.tail = game.steps = game.unfed_steps = 0
        game.length, game.facing = 1, RIGHT
        game.body[0] = (game.size // 2 + 1) * (SIDE + 1)
        game.blocked[game.body[0]] = True
        _place_food(game)
        observe(game, observation)

    @kernel
    def step(self, copy: int, action: int, observation: np.ndarray) -> tuple[float, bool, bool]:
        game, rules = self.games[copy], self.rules[0]
        reward, ended = _move(rules, game, rules.moves[game.facing, action])
        game.steps += 1
        if game.steps > game.time_limit:
            reward, ended = rules.death, True
        head = segment(game, game.length - 1)
        counts = game.food != NO_FOOD and game.size == self.boards[-1, 0]
        if counts and not self.first_seen[head, game.food]:
            self.first_seen[head, game.food] = rules.games + 1
        rules.games += ended
        observe(game, observation)
        return reward, ended, False

    @kernel
    def score(self, copy: int) -> float:
        """The food eaten."""
        return self.games[copy].length - 1.0


def coverage(world: SnakeWorld, games: int | np.ndarray) -> np.ndarray:
    """The (head, food) pairs seen after a step within so many games, over size⁴."""
    first_seen = np.sort(world.first_seen[world.first_seen > 0])
    return np.searchsorted(first_seen, games, side="right") / world.boards[-1, 0] ** 4


@dataclass
class _Coverage(Measurement):
    world: SnakeWorld
    played: Played

    def results(self) -> dict[str, Any]:
        final = float(coverage(self.world, self.played.games))
        return {
            "coverage": final,
            "coverage_of_ceiling": final / (1 - 1 / int(self.world.boards[-1, 0]) ** 2),
            "coverage_curve": coverage(self.world, self.played.curve_games),
        }


@dataclass(frozen=True)
class Snake:
    """Snake's settings. Running out of time is one of the game's rules, and counts as a death.

    The two published steerings keep a study's defects, in which a one-cell snake always faces
    right. `curriculum` lists (size, games) stages to play before the board of `size`.
    """

    size: int = 10
    reward: str = "dense"
    steering: str = "repaired"
    observation_size: int = FULL_OBSERVATION
    death_reward: float = -1.0
    food_reward: float = 1.0
    full_board_reward: float = 5.0
    curriculum: tuple[tuple[int, int], ...] = ()
    time_limit: int | None = None  # steps a game; by default, it depends on the board

    def __post_init__(self) -> None:
        check_whole("size", self.size, MIN_SIZE, MAX_SIZE)
        check_choice("reward", self.reward, SHAPING)
        check_choice("steering", self.steering, STEERING)
        check_whole("observation_size", self.observation_size)
        check_choice(
            "observation_size", self.observation_size, (FULL_OBSERVATION, EARLY_OBSERVATION)
        )
        for name in ("death_reward", "food_reward", "full_board_reward"):
            check_number(name, getattr(self, name), -1_000_000, 1_000_000)
        if self.time_limit is not None:
            check_whole("time_limit", self.time_limit, 1, 10**9)
        check_kind("curriculum", self.curriculum, tuple, "a tuple of (size, games) pairs")
        for size, games in self.curriculum:
            check_whole("a curriculum's size", size, MIN_SIZE, MAX_SIZE)
            check_whole("a curriculum's games", games)

    @property
    def shape(self) -> tuple[int]:
        return (self.observation_size,)

    @property
    def actions(self) -> int:
        return len(TURNS)

    def build(self, copies: int, rng: np.random.Generator) -> SnakeWorld:
        pay = (self.death_reward, self.food_reward, self.full_board_reward, *SHAPING[self.reward])
        rules = np.array([(*pay, self.steering == "repaired", 0, STEERING[self.steering])], _RULES)
        sizes = [size for size, _ in self.curriculum] + [self.size]
        limits = [
            self.time_limit or next(steps for most, steps in TIME_LIMITS if size <= most)
            for size in sizes
        ]
        ends = [*np.cumsum([games for _, games in self.curriculum]), np.iinfo(np.int64).max]
        boards = np.array(list(zip(sizes, limits, ends, strict=True)), np.int64)
        return SnakeWorld(
            seeded_games(GAME, copies, rng), rules, boards, np.zeros((CELLS, CELLS), np.int32)
        )

    def measure(self, world: SnakeWorld, played: Played) -> Measurement:
        return _Coverage(world, played)
