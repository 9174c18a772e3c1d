"""Colour pictures of a world's first copy."""

import numpy as np

from curiosity.envs.maze import DOOR, FLOOR, KEY, SCREEN, MazeWorld
from curiosity.envs.snake import SnakeWorld
from curiosity.envs.snake_board import CELLS, NO_FOOD, SIDE

_WALL, _GROUND = (52, 58, 70), (240, 240, 235)
_BLUE, _PALE_BLUE, _GOLD, _RED = (0, 90, 160), (110, 175, 220), (230, 170, 0), (205, 75, 30)
_PIXELS_A_CELL = 20


def _enlarged(cells: np.ndarray) -> np.ndarray:
    return cells.astype(np.uint8).repeat(_PIXELS_A_CELL, 0).repeat(_PIXELS_A_CELL, 1)


def maze_picture(world: MazeWorld) -> np.ndarray:
    game = world.games[0]
    cells = np.where(FLOOR[..., None], _GROUND, _WALL)
    if game["picture"].any():
        cells[SCREEN] = 255 * game["picture"][:, None]
    cells[DOOR[::-1]] = _RED
    cells[game["y"], game["x"]] = _BLUE
    cells[(game["y"], game["x"]) if game["has_key"] else KEY[::-1]] = _GOLD
    return _enlarged(cells)


def snake_picture(world: SnakeWorld) -> np.ndarray:
    game = world.games[0]
    cells = np.where(game["blocked"][:, None], _WALL, _GROUND)
    body = game["body"][(game["tail"] + np.arange(game["length"])) % CELLS]
    cells[body], cells[body[-1]] = _PALE_BLUE, _BLUE
    if game["food"] != NO_FOOD:
        cells[game["food"]] = _RED
    return _enlarged(cells.reshape(SIDE, SIDE, 3)[: game["size"] + 2, : game["size"] + 2])
