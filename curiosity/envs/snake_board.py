"""Snake's board, and what the snake sees of it.

A cell is row·SIDE + column, both counted from 1, so that a ring of blocked cells makes the edge.
"""

import numpy as np

from curiosity.nn.compiled import FIRST, helper

MIN_SIZE, MAX_SIZE = 3, 30
SIDE = 32
CELLS = SIDE * SIDE
UP, RIGHT, DOWN, LEFT = range(4)  # clockwise
OFFSETS = (-SIDE, 1, SIDE, -1)
TURNS = (0, 1, 3)  # straight, right, left
NO_FOOD = -1
RECENT = 4
FULL_OBSERVATION, EARLY_OBSERVATION = 24, 14

GAME = np.dtype(
    [
        (name, np.int64)
        for name in (
            *("size", "time_limit", "tail", "length", "facing", "food"),
            *("steps", "unfed_steps", "searches"),
        )
    ]
    + [("luck", np.uint64), ("recent", np.int64, (RECENT,)), ("blocked", np.uint8, (CELLS,))]
    + [(name, np.int64, (CELLS,)) for name in ("body", "frontier", "reached_by")]
)


@helper
def segment(game: np.record, index: int) -> int:
    """The cell of a body segment, counted from the tail. The body is a ring buffer."""
    return game.body[(game.tail + index) % CELLS]


@helper
def is_fatal(game: np.record, cell: int) -> bool:
    return game.blocked[cell] != 0 and cell != game.body[game.tail]


@helper
def distance(a: int, b: int) -> int:
    return abs(a // SIDE - b // SIDE) + abs(a % SIDE - b % SIDE)


@helper
def _room(game: np.record, start: int, cap: int) -> int:
    """Free cells connected to the free cell `start`, itself included, up to `cap`."""
    game.searches += 1
    search, reached_by, frontier = game.searches, game.reached_by, game.frontier
    reached_by[start] = search
    frontier[0] = start
    done, found = 0, 1
    while done < found < cap:
        for offset in OFFSETS:
            cell = np.uint64(frontier[np.uint64(done)] + offset)
            # Without a branch, since the processor cannot guess this one.
            frontier[np.uint64(found)] = cell
            found += (game.blocked[cell] == 0) & (reached_by[cell] != search)
            reached_by[cell] = search
        done += 1
    return min(found, cap)


@helper
def observe(game: np.record, observation: np.ndarray) -> None:
    size, head, tail = game.size, segment(game, game.length - 1), segment(game, FIRST)
    row, column = head // SIDE, head % SIDE
    food = head if game.food == NO_FOOD else game.food
    cap, room = max(3 * game.length, 20), 0
    for i in range(3):
        cell = head + OFFSETS[(game.facing + TURNS[i]) % 4]
        observation[i] = is_fatal(game, cell)
        # A lone head cuts no cell off, so a one-cell snake needs no search.
        if game.length == 1:
            room = min(cap, size**2 - 1)
        # Nor does a cell that the search just made for another direction came upon.
        elif not game.blocked[cell] and not (room and game.reached_by[cell] == game.searches):
            room = _room(game, cell, cap)
        observation[11 + i] = 0 if game.blocked[cell] else room / size**2
    for i, direction in enumerate((LEFT, RIGHT, UP, DOWN)):
        observation[3 + i] = game.facing == direction
    observation[7], observation[8] = food % SIDE < column, food % SIDE > column
    observation[9], observation[10] = food // SIDE < row, food // SIDE > row
    if len(observation) == EARLY_OBSERVATION:
        return
    observation[14], observation[15] = tail // SIDE < row, tail // SIDE > row
    observation[16], observation[17] = tail % SIDE < column, tail % SIDE > column
    observation[18] = game.length / size**2
    observation[19] = distance(head, food) / (2 * (size - 1))
    for i, cells in enumerate((row - 1, size - row, column - 1, size - column)):
        observation[20 + i] = cells / (size - 1)
