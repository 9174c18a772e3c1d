"""Set up and read Snake positions. Cells are (row, column), and a body runs from tail to head."""

import numpy as np

from curiosity.envs.snake_board import CELLS, NO_FOOD, OFFSETS, RIGHT, SIDE, observe
from curiosity.nn.compiled import kernel


def cell(place):
    return (place[0] + 1) * SIDE + place[1] + 1


def place(cell):
    return int(cell) // SIDE - 1, int(cell) % SIDE - 1


@kernel
def _look(games, observation):
    observe(games[0], observation)


class Position:
    def __init__(self, snake, body=None, food=None, recent=(), seed=0):
        self.world = snake.build(1, np.random.default_rng(seed))
        self.observation = np.zeros(snake.shape, np.float32)
        self.world.reset(0, self.observation)
        self.game = game = self.world.games[0]
        if body:
            cells = [cell(part) for part in body]
            game["blocked"][game["body"][0]] = False
            game["blocked"][cells], game["body"][: len(cells)] = True, cells
            game["length"], game["food"] = len(cells), cell(food)
            game["facing"] = OFFSETS.index(cells[-1] - cells[-2]) if body[1:] else RIGHT
            game["recent"][: len(recent)] = [cell(head) for head in recent]
            game["unfed_steps"] = len(recent)
            _look(self.world.games, self.observation)

    def step(self, action):
        """The reward, and whether the game ended."""
        return self.world.step(0, action, self.observation)[:2]

    @property
    def body(self):
        indices = (self.game["tail"] + np.arange(self.game["length"])) % CELLS
        return [place(part) for part in self.game["body"][indices]]

    @property
    def food(self):
        return None if self.game["food"] == NO_FOOD else place(self.game["food"])
