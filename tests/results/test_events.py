"""The files in written/ come from tensorboard 2.22, tensorboardX 2.6.5 and torch 2.16."""

import math
import sys
from pathlib import Path

import numpy as np
import pytest

from curiosity.results import ResultFileError, events, folders, read_results, read_run
from tests.results.event_writer import record, write_events

WRITTEN = Path(__file__).with_name("written")
RETURN = "charts/episodic_return"


def curve(folder, tag):
    (arm,) = read_results(folder).values()
    return np.array(arm.curves(tag)[0]).tolist()


def rising(final, steps=4, tag=RETURN):
    return [(tag, 100 * step, final * step / steps) for step in range(1, steps + 1)]


@pytest.mark.parametrize("writer", ["tensorboardx", "tensors", "torch"])
def test_each_writer_s_scalars_are_read_and_its_other_summaries_are_not(writer):
    steps = [100, 200, 300, 400, 500]
    assert read_results(WRITTEN / writer)[writer].metrics == (RETURN, "losses/größe")
    assert curve(WRITTEN / writer, RETURN) == [steps, [1.5, 3, 4.5, 6, 7.5]]
    assert curve(WRITTEN / writer, "losses/größe") == [steps, [-1, -2, -3, -4, -5]]


def test_a_purge_step_drops_what_every_tag_logged_from_there_on():
    results = read_run((WRITTEN / "resumed").iterdir())
    assert results["return_curve"].tolist() == [1, 2, 30, 40]
    assert results["loss_curve_steps"].tolist() == [100, 200]
    assert results["return"] == 40 and math.isnan(results["loss"])


def test_the_folders_of_add_scalars_and_add_hparams_belong_to_their_run(tmp_path):
    (WRITTEN / "subfolders").copy(tmp_path / "PPO_1")
    (arm,) = read_results(tmp_path).values()
    assert len(arm) == 1
    assert [arm.values(tag)[0] for tag in ("x", "ret_train/ret", "ret_test/ret")] == [5, 5, 10]


@pytest.fixture
def cleanrl(tmp_path):
    for task, scale in (("CartPole-v1", 1), ("Acrobot-v1", -1)):
        for arm, base in (("ppo", 40), ("ppo_lstm", 20)):
            for seed in (1, 2, 10):
                name = f"{task}__{arm}__{seed}__{1700000000 + seed}"
                scalars = [("losses/value_loss", 50, 1), *rising(scale * (base + 4 * seed))]
                write_events(tmp_path / "runs" / name, scalars)
    return tmp_path / "runs"


@pytest.mark.parametrize("pattern", [None, "{task}__{arm}__{seed}__*"])
def test_a_cleanrl_folder_needs_no_option(cleanrl, pattern):
    arms = read_results(cleanrl, pattern=pattern)
    assert sorted(arms) == ["ppo", "ppo_lstm"]
    assert arms["ppo"].seeds == [1, 2, 10] * 2
    assert arms["ppo"].tasks == ["Acrobot-v1"] * 3 + ["CartPole-v1"] * 3
    assert arms["ppo"].values(arms["ppo"].only_metric()).tolist() == [-44, -48, -80, 44, 48, 80]


def test_one_task_of_a_folder_can_be_selected(cleanrl, compare):
    assert compare("runs ppo ppo_lstm --where task=CartPole-v1") == (pytest.approx(20), [3, 3])
    assert "'Acrobot-v1', 'CartPole-v1'" in compare.refusal("runs ppo ppo_lstm --where task=Ant")


@pytest.mark.parametrize(
    ("name", "scalars", "message"),
    [
        ("CartPole-v1__ppo__3__1700000003", [], "seed 3 .* may have crashed"),
        ("CartPole-v1__ppo__3__1700000003", rising(9)[:2], "seed 3 .* stops at step 200 of 400"),
        ("CartPole-v1__ppo__1__1700009999", rising(9), "duplicated seed 1"),
        ("CartPole-v1__ppo__3__1700000003", rising(44), "look like copies"),
    ],
)
def test_a_faulty_run_spoils_only_its_arm(cleanrl, name, scalars, message):
    if "copies" in message:
        scalars = rising(1.2345)
        write_events(cleanrl / "CartPole-v1__ppo__4__1700000004", scalars)
    write_events(cleanrl / name, scalars)
    arms = read_results(cleanrl)
    with pytest.raises(ResultFileError, match=message):
        arms["ppo"].values(RETURN)
    assert len(arms["ppo_lstm"].values(RETURN)) == 6


@pytest.mark.parametrize("resumed_at", [300, 400])
def test_a_resumed_run_replaces_the_steps_that_it_repeats(tmp_path, resumed_at):
    write_events(tmp_path, rising(4))
    write_events(tmp_path, [(RETURN, step, 9) for step in range(resumed_at, 600, 100)], 1800000009)
    kept = list(range(1, resumed_at // 100))
    assert curve(tmp_path, RETURN) == [[100, 200, 300, 400, 500], kept + [9] * (5 - len(kept))]
    assert "a restart replaced" in read_results(tmp_path)[tmp_path.name].notes[-1]


def test_a_step_that_falls_within_one_file_is_a_restart_too(tmp_path):
    write_events(tmp_path, [*rising(4), (RETURN, 300, 9), (RETURN, 400, 8)])
    assert curve(tmp_path, RETURN)[1] == [1, 2, 9, 8]


def test_episodes_that_end_on_one_step_are_averaged(tmp_path):
    write_events(tmp_path, [(RETURN, 100, 1), (RETURN, 200, 2), (RETURN, 200, 6)])
    assert curve(tmp_path, RETURN) == [[100, 200], [1, 4]]


def test_cleanrl_s_evaluation_episodes_are_averaged(tmp_path):
    write_events(tmp_path, rising(4) + [("eval/episodic_return", n, n) for n in range(10)])
    assert curve(tmp_path, "eval/episodic_return") == [[400], [4.5]]


def test_a_tag_that_fell_silent_has_no_final_value_but_one_in_other_units_has(tmp_path):
    scalars = []
    for update in range(1, 21):
        scalars += [("loss", 100 * update, 0), ("by_update", update, update)]
        scalars += [("early", 100 * update, update)] * (update <= 8)
    write_events(tmp_path, scalars)
    (arm,) = read_results(tmp_path).values()
    assert arm.values("by_update").tolist() == [20]
    with pytest.raises(ResultFileError, match=r"--step 800 .*last logged it at step 800 of 2,000"):
        arm.values("early")
    assert read_results(tmp_path, step=800)[arm.label].values("early").tolist() == [8]


@pytest.mark.parametrize("padding", [0, 100])
def test_a_last_record_that_was_cut_off_anywhere_is_passed_over(tmp_path, padding):
    path = write_events(tmp_path, rising(4))
    whole = path.read_bytes()
    for cut in range(1, len(whole) // 4):
        path.write_bytes(whole[:-cut] + bytes(padding))
        assert read_run([path])[f"{RETURN}_curve"].tolist() == [1, 2, 3]


def test_damage_to_any_byte_before_the_last_record_is_refused(tmp_path):
    path = write_events(tmp_path, rising(4))
    whole = path.read_bytes()
    for position in range(len(whole) // 4, len(whole) // 2):
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 64]) + whole[position + 1 :])
        with pytest.raises(ResultFileError, match=f"damaged at byte {len(whole) // 4}"):
            read_run([path])


def test_records_that_hold_no_event_are_passed_over(tmp_path):
    path, random = write_events(tmp_path, rising(4)), np.random.default_rng(0)
    noise = b"".join(record(b"\x2a" + random.bytes(size % 30)) for size in range(300))
    path.write_bytes(noise + path.read_bytes())
    assert read_run([path])[RETURN] == 4


def test_a_long_file_is_read_in_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(events, "_BATCH", 3)
    write_events(tmp_path, rising(8, steps=8))
    assert curve(tmp_path, RETURN)[1] == [1, 2, 3, 4, 5, 6, 7, 8]


def test_too_many_events_are_refused_unread(tmp_path):
    with write_events(tmp_path, []).open("wb") as file:
        file.truncate(folders.MOST_EVENT_BYTES + 1)
    with pytest.raises(ResultFileError, match="limit of 20 GB"):
        read_results(tmp_path)


@pytest.mark.parametrize("is_terminal", [True, False])
def test_only_a_terminal_gets_a_progress_bar(cleanrl, capsys, monkeypatch, is_terminal):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    read_results(cleanrl)["ppo"]
    assert ("Reading 'ppo'" in capsys.readouterr().err) == is_terminal
