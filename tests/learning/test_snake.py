import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from curiosity.envs import Snake
from curiosity.envs.snake import SHAPING, STEERING, coverage
from tests.learning.snake_positions import Position

STRAIGHT, RIGHT, LEFT = range(3)
FACING = {"left": (0, -1), "right": (0, 1), "up": (-1, 0), "down": (1, 0)}


def test_an_observation_as_the_studys_program_computes_it():
    position = Position(Snake(10), [(4, 7), (4, 6), (4, 5)], (4, 3))
    expected = [0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0.2, 0.2, 0.2, 0, 0, 0, 1]
    expected += [0.03, 1 / 9, 4 / 9, 5 / 9, 5 / 9, 4 / 9]
    np.testing.assert_allclose(position.observation, expected, rtol=1e-6)
    early = Position(Snake(10, observation_size=14), [(4, 7), (4, 6), (4, 5)], (4, 3))
    np.testing.assert_array_equal(early.observation, position.observation[:14])


@pytest.mark.parametrize(
    ("steering", "facing", "moves"),
    [
        ("repaired", "up", "up right left"),
        ("dqn_published", "left", "left up down"),
        ("ppo_published", "up", "up left down"),
        ("ppo_published", "right", "left right up"),
        ("ppo_published", "down", "right down left"),
        ("ppo_published", "left", "down up right"),
    ],
)
def test_steering(steering, facing, moves):
    for action, move in enumerate(moves.split()):
        position = Position(
            Snake(steering=steering), [np.subtract((5, 5), FACING[facing]), (5, 5)], (0, 0)
        )
        position.step(action)
        assert position.body[-1] == tuple(np.add((5, 5), FACING[move]))


@pytest.mark.parametrize(("steering", "end"), [("repaired", (6, 4)), ("dqn_published", (7, 5))])
def test_only_a_repaired_one_cell_snake_faces_where_it_went(steering, end):
    position = Position(Snake(steering=steering), [(5, 5)], (0, 0))
    position.step(RIGHT)
    position.step(RIGHT)
    assert position.body == [end]


@pytest.mark.parametrize(
    ("reward", "food", "recent", "expected"),
    [
        ("pure_sparse", (5, 9), [(5, 6)], 0),
        ("sparse", (5, 9), [(5, 6)], -0.01),
        ("dense", (5, 9), [], 0.09),
        ("dense", (5, 0), [], -0.11),
        ("dense", (5, 9), [(5, 6), (1, 1), (1, 2), (1, 3)], -0.41),
        ("dense", (5, 6), [(5, 6)], 1),
    ],
)
def test_rewards(reward, food, recent, expected):
    assert Position(Snake(10, reward), [(5, 5)], food, recent).step(STRAIGHT) == (
        pytest.approx(expected),
        False,
    )


def test_the_tails_cell_is_safe_and_the_rest_of_the_body_is_not():
    ring = [(1, 1), (1, 2), (2, 2), (2, 1)]
    assert Position(Snake(5, "pure_sparse"), ring, (4, 4)).step(RIGHT) == (0, False)
    assert Position(Snake(5, "pure_sparse"), [(1, 0), *ring], (4, 4)).step(RIGHT) == (-1, True)


def test_a_full_board_wins_and_shows_no_food():
    body = [(0, 0), (0, 1), (0, 2), (1, 2), (1, 1), (1, 0), (2, 0), (2, 1)]
    position = Position(Snake(3), body, (2, 2))
    assert position.step(STRAIGHT) == (5, True)
    assert position.food is None and position.world.score(0) == 8
    assert not position.observation[[7, 8, 9, 10, 19]].any()
    assert coverage(position.world, 1) == 0


@pytest.mark.parametrize(("size", "limit"), [(5, 500), (6, 3000), (8, 3000), (9, 5000)])
def test_the_step_after_the_limit_is_played_and_ends_the_game(size, limit):
    position = Position(Snake(size, "pure_sparse"), [(2, 2)], (0, 0))
    assert {position.step(RIGHT) for _ in range(limit)} == {(0, False)}
    assert position.step(RIGHT) == (-1, True)
    assert position.body == [(3, 2)]
    assert coverage(position.world, 1) == 4 / size**4


def test_food_is_uniform_over_the_free_cells():
    position, foods = Position(Snake(3)), []
    for _ in range(4000):
        position.world.reset(0, position.observation)
        foods.append(position.food)
    counts = np.unique(foods, axis=0, return_counts=True)[1]
    assert len(counts) == 8 and abs(counts - 500).max() < 85  # four standard deviations


def test_a_curriculum_changes_boards_between_games():
    position, sizes = Position(Snake(7, curriculum=((3, 1), (5, 2)))), []
    for _ in range(5):
        sizes.append(position.game["size"])
        while not position.step(STRAIGHT)[1]:
            pass
        position.world.reset(0, position.observation)
    assert sizes == [3, 5, 5, 7, 7]


def plain_room(size, body, start):
    free = np.pad(np.ones((size, size), bool), 1)
    free[tuple(np.add(body, 1).T)] = False
    regions, place = ndimage.label(free)[0], tuple(np.add(start, 1))
    return min((regions == regions[place]).sum(), max(3 * len(body), 20)) if free[place] else 0


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.integers(3, 6),
    st.sampled_from(list(SHAPING)),
    st.sampled_from(list(STEERING)),
    st.integers(0, 999),
)
def test_invariants_over_a_careful_game(size, reward, steering, seed):
    position, rng = Position(Snake(size, reward, steering), seed=seed), np.random.default_rng(seed)
    for _ in range(150):
        body, food, seen = position.body, position.food, position.observation.copy()
        assert len(set(body)) == len(body) and food not in body
        assert (abs(np.diff(body, axis=0)).sum(1) == 1).all()
        down, across = list(FACING.values())[seen[3:7].argmax()]
        for turn, move in enumerate([(down, across), (across, -down), (-across, down)]):
            room = plain_room(size, body, np.add(body[-1], move))
            assert seen[11 + turn] == np.float32(room / size**2)

        pay, ended = position.step(int(np.argmin(seen[:3] + rng.random(3))))
        assert len(position.body) == len(body) + (position.body[-1] == food)
        if ended:
            assert pay == (5 if len(position.body) == size**2 else -1)
            assert pay == 5 or (position.observation == seen).all()  # death changes nothing
            break


def test_a_stated_time_limit_replaces_the_boards_own():
    world = Snake(10, "pure_sparse", time_limit=7).build(1, np.random.default_rng(0))
    observation = np.empty(24, np.float32)
    world.reset(0, observation)
    outcomes = [world.step(0, RIGHT, observation)[:2] for _ in range(8)]  # a tight circle
    assert [ended for _, ended in outcomes] == [False] * 7 + [True]
    assert outcomes[-1][0] == -1
