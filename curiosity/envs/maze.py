"""Two rooms and a tunnel: fetch the key from the far room, and carry it home to the door."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from curiosity.envs.measurement import Measurement, Played
from curiosity.envs.world import seeded_games, uniform
from curiosity.nn.compiled import NO, helper, kernel
from curiosity.settings import check_choice, check_whole

HEIGHT, WIDTH = 9, 15
START, KEY, DOOR, TELEVISION = (1, 4), (13, 1), (1, 7), (13, 7)  # (x, y)
TUNNEL_MOUTH = (6, 4)
MOVES = ((0, -1), (0, 1), (-1, 0), (1, 0), (0, 0))  # up, down, left, right, and the remote
REMOTE_ACTION = 4
WALL_PLANE, AGENT_PLANE, KEY_PLANE, DOOR_PLANE, HELD_PLANE, SCREEN_PLANE = range(6)
VARIANTS = ("open", "sealed", "television", "remote")


def _area(left: int, right: int, top: int, bottom: int) -> np.ndarray:
    cells = np.zeros((HEIGHT, WIDTH), bool)
    cells[top : bottom + 1, left : right + 1] = True
    return cells


HOME_ROOM, FAR_ROOM = _area(1, 5, 1, 7), _area(11, 13, 1, 7)
FLOOR = HOME_ROOM | FAR_ROOM | _area(6, 10, 4, 4)
SCREEN = _area(TELEVISION[0] - 1, TELEVISION[0] + 1, TELEVISION[1] - 1, TELEVISION[1] + 1)

_GAME = np.dtype(
    [(name, np.int64) for name in ("x", "y", "has_key", "steps", "max_steps", "sealed", "remote")]
    + [("luck", np.uint64), ("picture", np.float32, (9,))],
    align=True,
)


@kernel
def draw(background: np.ndarray, x: int, y: int, has_key: int, observation: np.ndarray) -> None:
    """Write the frame of an agent at (x, y), with the screen blank."""
    planes = len(background) // (HEIGHT * WIDTH)
    for i in range(len(background)):
        observation[i] = background[i]
    agent = (y * WIDTH + x) * planes
    observation[agent + AGENT_PLANE] = 1
    observation[(agent if has_key else (KEY[1] * WIDTH + KEY[0]) * planes) + KEY_PLANE] = 1
    for cell in range(HEIGHT * WIDTH if has_key else 0):
        observation[cell * planes + HELD_PLANE] = 1


@helper
def _is_solved(game: np.record) -> bool:
    return game.has_key == 1 and (game.x, game.y) == DOOR


class MazeWorld(NamedTuple):
    games: np.ndarray
    background: np.ndarray  # the walls and the door, as a flat frame
    visits: np.ndarray  # steps taken from each [key held, y, x]

    @kernel
    def reset(self, copy: int, observation: np.ndarray) -> None:
        game = self.games[copy]
        game.x, game.y = START
        game.has_key = game.steps = 0
        for pixel in range(9):
            game.picture[pixel] = 0
        _observe(self, game, NO, observation)

    @kernel
    def step(self, copy: int, action: int, observation: np.ndarray) -> tuple[float, bool, bool]:
        game = self.games[copy]
        self.visits[game.has_key, game.y, game.x] += 1
        game.steps += 1
        x, y = game.x + MOVES[action][0], game.y + MOVES[action][1]
        if FLOOR[y, x] and not (game.sealed and (x, y) == TUNNEL_MOUTH):
            game.x, game.y = x, y
        if (game.x, game.y) == KEY:
            game.has_key = 1
        _observe(self, game, action == REMOTE_ACTION, observation)
        solved = _is_solved(game)
        return 1.0 if solved else 0.0, solved, game.steps >= game.max_steps and not solved

    @kernel
    def score(self, copy: int) -> float:
        return 1.0 if _is_solved(self.games[copy]) else 0.0


@helper
def _observe(world: MazeWorld, game: np.record, pressed: bool, observation: np.ndarray) -> None:
    draw(world.background, game.x, game.y, game.has_key, observation)
    planes = len(world.background) // (HEIGHT * WIDTH)
    if planes > SCREEN_PLANE and SCREEN[game.y, game.x]:
        for pixel in range(9):
            if pressed or not game.remote:
                game.picture[pixel] = uniform(game)
            x, y = TELEVISION[0] - 1 + pixel % 3, TELEVISION[1] - 1 + pixel // 3
            observation[(y * WIDTH + x) * planes + SCREEN_PLANE] = game.picture[pixel]


class _Visits(Measurement):
    def __init__(self, visits: np.ndarray, played: Played) -> None:
        self._visits, self._earlier, self._played = visits, visits.copy(), played
        self._curves: dict[str, list[Any]] = defaultdict(list)

    def after_round(self) -> None:
        recent = self._visits - self._earlier
        self._earlier += recent
        self._curves["curve_steps"].append(self._played.steps)
        self._curves["coverage_curve"].append(np.count_nonzero(self._visits))
        self._curves["television_curve"].append(recent[:, SCREEN].sum() / recent.sum())

    def results(self) -> dict[str, Any]:
        visits = self._visits
        return {name: np.array(curve) for name, curve in self._curves.items()} | {
            "coverage": np.count_nonzero(visits),
            "found_reward": int(any(self._played.scores)),
            "key_share": visits[1].sum() / visits.sum(),
            "television_share": visits[:, SCREEN].sum() / visits.sum(),
        }


@dataclass(frozen=True)
class Maze:
    """The maze's settings. Observations are channels-last: 9 × 15 × 5 planes, 6 with a screen.

    `sealed` blocks the tunnel, unseen. `television` shows fresh noise to an agent in the far
    room's corner. `remote` changes that picture only on a fifth action.
    """

    variant: str = "open"
    max_steps: int = 200

    def __post_init__(self) -> None:
        check_choice("variant", self.variant, VARIANTS)
        check_whole("max_steps", self.max_steps)

    @property
    def shape(self) -> tuple[int, int, int]:
        return HEIGHT, WIDTH, SCREEN_PLANE + (self.variant in ("television", "remote"))

    @property
    def actions(self) -> int:
        return REMOTE_ACTION + (self.variant == "remote")

    def background(self) -> np.ndarray:
        frame = np.zeros(self.shape, np.float32)
        frame[..., WALL_PLANE] = ~FLOOR
        frame[DOOR[1], DOOR[0], DOOR_PLANE] = 1
        return frame.ravel()

    def build(self, copies: int, rng: np.random.Generator) -> MazeWorld:
        games = seeded_games(_GAME, copies, rng)
        games["max_steps"] = self.max_steps
        games["sealed"] = self.variant == "sealed"
        games["remote"] = self.variant == "remote"
        return MazeWorld(games, self.background(), np.zeros((2, HEIGHT, WIDTH), np.int64))

    def measure(self, world: MazeWorld, played: Played) -> Measurement:
        return _Visits(world.visits, played)
