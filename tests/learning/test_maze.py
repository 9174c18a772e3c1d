import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from curiosity.envs import Maze
from curiosity.envs.maze import FAR_ROOM, FLOOR, HOME_ROOM, MOVES, VARIANTS
from curiosity.envs.registered import MazeEnv
from fixtures.maze_probe import far_over_home, probe
from fixtures.random_play import random_play

UP, DOWN, LEFT, RIGHT, PRESS = range(5)
TO_KEY = [RIGHT] * 12 + [UP] * 3
TO_DOOR = [DOWN] * 3 + [LEFT] * 12 + [DOWN] * 3
TO_TELEVISION = [RIGHT] * 12 + [DOWN] * 2


def walk(actions, **settings):
    env = MazeEnv(**settings)
    env.reset(seed=0)
    return env, [env.step(action) for action in actions]


def marked(plane):
    return [(x, y) for y, x in np.argwhere(plane)]


def test_the_floor():
    assert (FLOOR.sum(), HOME_ROOM.sum(), FAR_ROOM.sum()) == (61, 35, 21)


def test_only_the_door_with_the_key_pays():
    env, steps = walk([DOWN] * 3 + [UP] * 3 + TO_KEY + TO_DOOR)
    assert [step[1:4] for step in steps] == [(0, False, False)] * 38 + [(1, True, False)]
    assert env.world.visits.sum() == 39
    assert not env.world.visits[1, 7, 1]  # no step is taken from the door with the key


def test_the_key_moves_from_its_shelf_to_the_agent():
    _, steps = walk([*TO_KEY, DOWN])
    before, after = steps[-3][0], steps[-1][0]
    assert [marked(before[..., plane]) for plane in (1, 2, 3, 4)] == [
        [(13, 2)],
        [(13, 1)],
        [(1, 7)],
        [],
    ]
    assert marked(after[..., 1]) == marked(after[..., 2]) == [(13, 2)]
    assert after[..., 4].all()


def test_step_200_is_a_time_out():
    _, steps = walk([LEFT] * 200)
    assert [step[2:4] for step in steps[-2:]] == [(False, False), (False, True)]


def test_the_seal_cannot_be_seen_or_passed():
    sealed, opened = (walk([RIGHT] * 6, variant=variant)[1] for variant in ("sealed", "open"))
    np.testing.assert_array_equal(sealed[-1][0], opened[3][0])
    assert marked(sealed[-1][0][..., 1]) == [(5, 4)]


def test_the_television_shows_fresh_noise_only_nearby():
    _, steps = walk([*TO_TELEVISION, RIGHT, UP], variant="television")
    outside, first, second, gone = (step[0][..., 5] for step in steps[-4:])
    assert marked(first) == [(x, y) for y in (6, 7, 8) for x in (12, 13, 14)]
    assert (first != second).sum() == 9
    assert not outside.any() and not gone.any()


def test_the_remote_alone_changes_the_picture():
    env, steps = walk([PRESS, *TO_TELEVISION, PRESS, UP, PRESS, DOWN, PRESS], variant="remote")
    blank, drawn, hidden, _, kept, redrawn = (step[0][..., 5] for step in steps[-6:])
    assert not blank.any() and not hidden.any() and drawn.any()
    assert (kept == drawn).all() and (redrawn != drawn).sum() == 9
    env.reset()
    assert not [env.step(action) for action in TO_TELEVISION][-1][0][..., 5].any()


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.sampled_from(VARIANTS), st.lists(st.integers(0, 3), max_size=40))
def test_the_agent_moves_one_cell_or_meets_a_wall(variant, actions):
    env, steps = walk([RIGHT] * 11, variant=variant)
    [(x, y)] = marked(steps[-1][0][..., 1])
    for action in actions:
        observation = env.step(action)[0]
        wanted = x + MOVES[action][0], y + MOVES[action][1]
        if FLOOR[wanted[::-1]] and (variant, wanted) != ("sealed", (6, 4)):
            x, y = wanted
        assert marked(observation[..., 1]) == [(x, y)]
        np.testing.assert_array_equal(observation[..., 0], ~FLOOR)


def test_the_probe_enters_each_cell_by_the_first_action_that_can():
    batch = probe(Maze())
    before, after = (
        frames.reshape(61, 9, 15, 5) for frames in (batch.observations, batch.next_observations)
    )
    entries = {
        marked(b[..., 1])[0]: (marked(a[..., 1])[0], action)
        for a, b, action in zip(before, after, batch.action, strict=True)
    }
    assert list(entries) == marked(FLOOR)
    assert entries[13, 1] == ((13, 2), UP)
    assert entries[1, 7] == ((1, 6), DOWN)
    assert entries[8, 4] == ((9, 4), LEFT)
    assert not batch.states.reshape(61, -1, 5)[..., 4].any()


def test_the_ratio_is_far_over_home_and_leaves_out_the_tunnel():
    assert far_over_home(np.where(FAR_ROOM, 6.0, np.where(HOME_ROOM, 2.0, 99))[FLOOR]) == 3


def test_random_play_succeeds_as_often_as_the_markov_chain_says():
    # The chain gives 0.00054, so 27 of 50,000 with a standard deviation of 5.2.
    assert random_play(0, Maze(), 50_000)["success_rate"] == pytest.approx(0.00054, abs=0.0003)
