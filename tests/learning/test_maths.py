"""Advantages, running moments, the state table and the sum tree."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from curiosity.agents import ppo_maths, priorities, states
from curiosity.bonuses.moments import RunningMoments

quick = settings(max_examples=50, derandomize=True, deadline=None)
numbers = st.floats(-100, 100)


def advantages(reward, value, next_value, terminal, ended, discount, trace):
    columns = [np.array(x, float).reshape(-1, 1) for x in (reward, value, next_value)]
    flags = [np.array(x, bool).reshape(-1, 1) for x in (terminal, ended)]
    out = np.empty_like(columns[0])
    ppo_maths.advantages(*columns, *flags, float(discount), float(trace), out)
    return out.ravel()


def test_a_time_out_is_bootstrapped_and_a_death_is_not():
    steps = [1, 100], [0, 0], [10, 0]
    assert advantages(*steps, [0, 0], [1, 0], 0.5, 1)[0] == 6
    assert advantages(*steps, [1, 0], [1, 0], 0.5, 1)[0] == 1
    assert advantages(*steps, [0, 0], [0, 0], 0.5, 1)[0] == 56


@quick
@given(arrays(float, 8, elements=numbers), arrays(float, 9, elements=numbers), st.floats(0, 1))
def test_advantages_run_from_td_errors_to_returns(reward, values, discount):
    steps = reward, values[:-1], values[1:], np.zeros(8), np.zeros(8), discount
    errors = reward + discount * values[1:] - values[:-1]
    np.testing.assert_allclose(advantages(*steps, 0), errors, atol=1e-9)
    full_return = np.append(reward, values[-1]) @ discount ** np.arange(9)
    assert advantages(*steps, 1)[0] == pytest.approx(full_return - values[0], abs=1e-9)


def test_the_return_filter_runs_along_time_for_each_copy():
    sums, out = np.array([0.0, 8]), np.empty((3, 2))
    ppo_maths.running_sums(np.array([[4.0, 0], [0, 0], [1, 0]]), 0.5, sums, out)
    assert out.tolist() == [[4, 4], [2, 2], [2, 1]]
    assert sums.tolist() == [2, 1]


@quick
@given(
    arrays(float, (9, 2), elements=numbers),
    arrays(np.int64, 9, elements=st.integers(0, 5)),
    st.integers(0, 9),
)
def test_running_moments_are_those_of_all_the_data(rows, repeats, split):
    moments = RunningMoments(2)
    moments.update(rows[:split], repeats[:split])
    moments.update(rows[split:], repeats[split:])
    # The starting state is a trace of data at −1 and +1.
    data, weights = np.vstack([rows, [[-1, -1], [1, 1]]]), [*repeats, 5e-5, 5e-5]
    mean = np.average(data, 0, weights)
    np.testing.assert_allclose(moments.mean, mean, atol=1e-9)
    np.testing.assert_allclose(
        moments.variance, np.average((data - mean) ** 2, 0, weights), atol=1e-6
    )


@quick
@given(arrays(np.float32, (40, 3), elements=st.sampled_from([0, 1, 0.5])))
def test_the_table_keeps_each_distinct_row_once(rows):
    table = states.state_table(*rows.shape)
    numbers = [states.add(table, row) for row in rows]
    np.testing.assert_array_equal(table.rows[numbers], rows)
    assert table.size[0] == len(np.unique(rows, axis=0))


def draw(tree, luck, beta=1.0):
    slots, weights = np.empty(len(luck), np.int64), np.empty(len(luck))
    priorities.draw(tree, np.array(luck, float), beta, slots, weights)
    return slots, weights


def test_draws_are_stratified_and_weighed_against_the_least_priority():
    tree = priorities.priority_tree(5)
    priorities.set_priorities(tree, np.arange(4), np.array([4, 0.25, 1, 2.75]))
    slots, weights = draw(tree, [0.5] * 8, beta=0.5)
    assert slots.tolist() == [0, 0, 0, 0, 2, 3, 3, 3]
    assert weights[[0, 4]].tolist() == [0.25, 0.5]


def test_the_tree_never_drifts_or_draws_an_empty_slot():
    rng, tree = np.random.default_rng(0), priorities.priority_tree(1000)
    priorities.set_priorities(
        tree, rng.integers(37, size=100_000), 10 ** rng.uniform(-9, 9, 100_000)
    )
    priorities.set_priorities(tree, np.arange(37), np.full(37, 0.125))
    assert tree[1, priorities.SUM] == 37 / 8
    assert draw(tree, [1.0] * 3)[0].max() == 36
