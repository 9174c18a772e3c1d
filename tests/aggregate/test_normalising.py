import numpy as np
import pytest

PONG, QBERT = np.random.default_rng(0).normal([[5], [9000]], [[3], [900]], size=(2, 6))


@pytest.fixture
def arguments(results, tmp_path):
    def write(text):
        (tmp_path / "scales").write_text(text, newline="")
        return results({"a": {"Pong": PONG, "Qbert": QBERT}}), "--normalise", tmp_path / "scales"

    return write


def test_raw_scores_on_different_scales_are_refused(arguments, refusal):
    message = refusal(arguments("")[0])
    assert "'Pong'" in message and "'Qbert'" in message and "--normalise" in message


@pytest.mark.parametrize(
    "text",
    [
        "task,low,high\nPong,-20.5,14.5\nQbert,164,13455\nUnused,0,1\n",
        '\ufeffAll\r\n\r\nHuman, Game, Random\r\n14.5, pong ,−20.5\r\n"13,455",QBERT,164\r\n,,',
        "task;min;max\nPong;-20,5;14,5\nQbert;164;13.455\n",
        "task\tlow\thigh\nPong\t-20.5\t14.5\nQbert\t164\t13455",
        '{"Pong": [-20.5, 14.5], "Qbert": {"high": 13455, "low": 164}}',
    ],
)
def test_each_task_is_put_on_its_own_scale(arguments, aggregate, text):
    found = aggregate(*arguments(text))
    expected = np.mean([(PONG + 20.5) / 35, (QBERT - 164) / 13291])
    assert found["arms"]["a"]["mean"]["estimate"] == pytest.approx(expected)
    assert found["by_task"]["a"]["Pong"]["mean"] == pytest.approx(PONG.mean())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("task,low,high\nPong,0,1\nQ-bert,0,1", "for 'Qbert'. Did you mean 'q-bert'?"),
        ("task,low,high\nPong,1,1", "must be below high"),
        ("task,low,high\nPong,0,1\nPong,0,2", "twice"),
        ('{"Pong": [0, 1], "Pong": [0, 2]}', "twice"),
        ("task,low,high\nPong,,1", "is empty"),
        ("task,low,high\nPong,0,inf", "infinite"),
        ("task,low,high\nPong,0,13,455", "line 2"),
        ('task,low,high\nPong,0,"13,455"', "decimal mark"),
        ('{"Pong": 3}', "one low and one high"),
        ("Pong,0,1", "the columns task, low and high"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(arguments, refusal, text, cause):
    assert cause in refusal(*arguments(text))
