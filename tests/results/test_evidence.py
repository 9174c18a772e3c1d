"""Nothing counts as a seed without evidence, and each refusal's advice works."""

import gzip
import json
import re

import numpy as np
import pandas as pd
import pytest

from curiosity.results import ResultFileError, read_results, read_run
from tests.results.test_folders import curve, monitor, write


def runs_in(root, names, **options):
    files = {f"{name}/monitor.csv": monitor((n, 1)) for n, name in enumerate(names.split())}
    arms = read_results(write(root, files), **options)
    return {label: (len(arm), len(set(arm.tasks))) for label, arm in arms.items()}


@pytest.mark.parametrize(
    "names",
    [
        "ppo sac td3",
        "PPO_1 SAC_1 TD3_1",
        "ppo/cheetah ppo/walker ppo/hopper",
        "ppo/lr_1 ppo/lr_3 ppo/lr_10",
        "ppo/lr1e-3 ppo/lr1e-4 ppo/lr1e-5",
        "ppo/0.1 ppo/0.2 ppo/0.3",
        "ppo_64 ppo_128 ppo_256",
        "ppo/checkpoint_1 ppo/checkpoint_2 ppo/checkpoint_3",
        "ppo/resnet18 ppo/resnet34 ppo/resnet50",
        "ppo-clip-1 ppo-kl-2 ppo-rnd-3",
        "ppo_2026-03-01_10-00-00 sac_2026-03-01_10-00-01 td3_2026-03-01_10-00-02",
    ],
)
def test_agents_tasks_and_settings_in_paths_are_not_seeds(tmp_path, names):
    assert list(runs_in(tmp_path, names).values()) == [(1, 0)] * 3


@pytest.mark.parametrize(
    "runs",
    [
        "x7f3k2a1 9bq2m0zz abcdwxyz",
        "calm-owl-1 bold-fox-2 wild-sea-7",
        "run_a run_b run_c",
        "1700000000 1700000900 1700009000",
        "Mar01_10-00-00_host Mar01_10-20-00_host Mar02_09-00-00_host",
        "seed1_20260301-100000 seed2_20260301-110000 seed3_20260301-120000",
        "run-20260301_100000-x7f3k2a1 run-20260301_110000-9bq2m0zz run-20260302_100000-abcdwxyz",
        "42 123 2048",
    ],
)
def test_names_that_can_only_be_runs_are_seeds(tmp_path, runs):
    names = " ".join(f"{arm}/{run}" for arm in ("ppo", "sac") for run in runs.split())
    assert runs_in(tmp_path, names) == {"ppo": (3, 0), "sac": (3, 0)}


@pytest.mark.parametrize(
    "name", ["{arm}/{task}_{seed}", "{task}/{arm}_{seed}", "logs/{arm}/{task}/seed{seed}"]
)
@pytest.mark.parametrize("seeds", [1, 2])
def test_gymnasium_ids_in_paths_are_tasks(tmp_path, name, seeds):
    names = [
        name.format(arm=arm, task=task, seed=seed + 1)
        for arm in ("ppo", "sac")
        for task in ("CartPole-v1", "Acrobot-v1")
        for seed in range(seeds)
    ]
    assert runs_in(tmp_path, " ".join(names)) == {"ppo": (2 * seeds, 2), "sac": (2 * seeds, 2)}


@pytest.mark.parametrize(
    ("name", "tasks"),
    [
        ("{arm}/{word}", 0),
        ("{arm}_{word}", 0),
        ("seed{seed}/{arm}", 0),
        ("{arm}/{task}/seed_{seed}", 2),
        ("{task}/{arm}/{seed}", 2),
        ("{task}/{arm}_seed{seed}", 2),
        ("{arm}_{task}_{seed}", 2),
        ("{task}-{arm}-s{seed}", 2),
    ],
)
def test_the_first_pattern_advised_gives_the_arm_asked_for(tmp_path, name, tasks):
    names = {
        name.format(arm=arm, task=task, seed=seed, word=word)
        for arm in ("ppo", "sac")
        for task in ("cheetah_run", "walker")
        for seed, word in enumerate(("first", "second", "third"))
    }
    write(tmp_path, {f"{name}/monitor.csv": monitor((1, 1)) for name in names})
    with pytest.raises(ResultFileError) as refusal:
        read_results(tmp_path)["ppo"]
    arm = read_results(tmp_path, pattern=re.search("--pattern '(.*?)'", str(refusal.value))[1])[
        "ppo"
    ]
    assert (len(arm), len(set(arm.tasks))) == (len(names) / 2, tasks)


def test_a_pattern_can_list_the_arms_and_says_what_it_left_out(tmp_path):
    names = "ppo_ant_1 ppo_ant_2 ppo_lag_ant_1 old"
    assert runs_in(tmp_path, names, pattern="{arm:ppo|ppo_lag}_{task}_{seed}") == {
        "ppo": (2, 1),
        "ppo_lag": (1, 1),
    }
    assert "old/monitor.csv" in read_results(tmp_path, pattern="{arm}_{seed}")["ppo_ant"].notes[-1]


@pytest.mark.parametrize(
    ("pattern", "message"), [("{algo}_{seed}", "{arm}"), ("{arm", "{arm}"), ("x{arm}", "'ppo_1/")]
)
def test_a_bad_pattern_is_refused(tmp_path, pattern, message):
    with pytest.raises(ValueError, match=message):
        runs_in(tmp_path, "ppo_1", pattern=pattern)


def test_a_pattern_neither_hides_a_crashed_run_nor_pools_settings(tmp_path):
    with pytest.raises(ResultFileError, match=r"lr1_seed0.*lr2_seed1"):
        runs_in(tmp_path / "a", "ppo/ant/lr1_seed0 ppo/ant/lr2_seed1", pattern="{arm}/{task}")
    (tmp_path / "b/ppo-second").mkdir(parents=True)
    with pytest.raises(ResultFileError, match="may have crashed: ppo-second"):
        runs_in(tmp_path / "b", "ppo-first", pattern="{arm}-{seed}")


def test_monitors_of_different_environments_are_not_seeds(tmp_path):
    files = {f"PPO_{n}/monitor.csv": monitor((1, 1)).replace("Toy", "AB"[n]) for n in (0, 1)}
    with pytest.raises(ResultFileError, match="different environments, 'A-v0', 'B-v0'"):
        read_results(write(tmp_path, files))["PPO"]


def test_rllib_trials_are_grouped_by_their_params(tmp_path):
    header = "num_env_steps_sampled_lifetime,training_iteration,env_runners/episode_return_mean"
    for n, (lr, env, seed) in enumerate(np.ndindex(2, 2, 2)):
        trial = f"PPO_{env}_a1b2c_0000{n}_{n}_lr={lr}_2026-03-01_10-00-0{n}"
        params = {"env": f"Toy{env}", "lr": lr, "seed": seed if lr else None, "f": f"<f at 0x{n}>"}
        files = {"progress.csv": f"{header}\n400,1,nan\n800,2,99\n1200,3,99\n800,2,5\n1200,3,{n}"}
        write(tmp_path / trial, files | {"params.json": json.dumps(params)})
    arms = read_results(tmp_path)
    assert list(arms) == ["PPO_lr=0", "PPO_lr=1"]
    assert (len(arms["PPO_lr=0"]), arms["PPO_lr=1"].seeds) == (4, [0, 1, 0, 1])
    curves = arms["PPO_lr=1"].curves(arms["PPO_lr=1"].only_metric())
    assert np.array(curves).tolist() == [[[800, 1200], [5, n]] for n in range(4, 8)]


@pytest.mark.parametrize("suffix", [".csv", ".csv.gz", ".json"])
def test_tensorboard_s_downloads_are_named_after_their_runs(tmp_path, suffix):
    for name, final in (("PPO_1", 1), ("PPO_2", 2), ("Toy-v0__dqn__7__1700000000", 3)):
        text = (
            json.dumps([[1.7e9, 100, 0], [1.7e9, 300, final]]) if "js" in suffix else curve(final)
        )
        (tmp_path / f"{name}{suffix}").write_bytes(
            gzip.compress(text.encode()) if "gz" in suffix else text.encode()
        )
    arms = read_results(tmp_path)
    assert {k: arm.values(arm.only_metric()).tolist() for k, arm in arms.items()} == {
        "PPO": [1, 2],
        "dqn": [3],
    }


def test_a_run_s_folder_may_hold_one_row_of_results(tmp_path):
    write(tmp_path, {f"ppo/seed{n}/result.json": json.dumps({"score": n, "n": 9}) for n in (3, 4)})
    assert read_results(tmp_path)["ppo"].values("score").tolist() == [3, 4]


DRIFT = "\n".join(f"{n + 3 * (n % 2)}.5,{n % 7}.5" for n in range(30))


@pytest.mark.parametrize(
    ("table", "flag", "values"),
    [
        ("x,A,B\n10,1.5,2\n20,4.5,3\n30,5.5,1", "--step-column", [[5.5], [1]]),
        ("arm,x,score\nA,1,1\nA,5,4\nB,1,2\nB,5,3", "--step-column", [[4], [3]]),
        ("arm,who,score\nA,al,1\nA,bo,4\nB,al,2\nB,bo,3", "--seed-column", [[1, 4], [2, 3]]),
        ("level,A,B\nice,1,2\nlava,4,3", "--rows", [[1, 4], [2, 3]]),
        (f"A,B\n{DRIFT}", "--rows", [[32.5], [1.5]]),
        ("arm,seed,score\nA,0,1\nA,0,4\nB,0,2\nB,0,4", "--rows", [[2.5], [3]]),
        ("arm,seed,step,score\nA,0,1,1\nA,0,2,4\nB,0,1,2\nB,0,2,3\nB,0,1,9", "--rows", [[4], [3]]),
        ("A,B\n1.8392615,1\n0.5,2\n1.8392615,3\n2.7,4", "--allow-ties", None),
    ],
)
def test_rows_in_doubt_are_refused_with_a_flag_that_settles_them(
    compare, tmp_path, table, flag, values
):
    write(tmp_path, {"t.csv": table})
    found = compare.values(compare.advised("t.csv A B", flag))
    assert found == (values or [[1.8392615, 0.5, 1.8392615, 2.7], [1, 2, 3, 4]])


def table(columns, *rows):
    return read_results(pd.DataFrame(rows, columns=columns.split()))["A"]


def test_episodes_at_the_last_step_are_averaged_but_settings_are_not():
    rows = [("A", s, t, e, s + t * e) for s in (0, 1) for t in (10, 20) for e in (1, 2)]
    assert table("arm seed step episode r", *rows).values("r").tolist() == [30, 31]
    assert table("arm seed step r", *(r[:3] + r[4:] for r in rows)).values("r").tolist() == [30, 31]
    with pytest.raises(ResultFileError, match="differ in 'lr'"):
        table("arm seed step lr r", *rows)


def test_an_episode_s_length_is_not_its_step():
    rows = [("A", 0, episode, (episode * 7) % 11 + 1, episode) for episode in range(150)]
    assert table("arm seed episode steps r", *rows).values("r").tolist() == [149]


def test_episodes_are_averaged_unless_they_are_a_learning_curve():
    noise = np.random.default_rng(0).normal(size=(3, 20))
    rows = [("A", s, e, noise[s, e], noise[s, e] + e) for s, e in np.ndindex(noise.shape)]
    arm = table("arm seed episode flat rising", *rows)
    assert arm.values("flat") == pytest.approx(noise.mean(axis=1))
    assert arm.values("rising") == pytest.approx(noise[:, -1] + 19)
    with pytest.raises(ResultFileError, match=r"seed 0 \(row 1\) is empty"):
        table("arm seed episode flat rising", ("A", 0, 0, None, 0), *rows[1:]).values("flat")


@pytest.mark.parametrize(
    "contents",
    [
        'Time Steps,A\n0,1.5\n"100,000",2.5\n"200,000",3.5',
        "Time Steps;A\n0;1,5\n100.000;2,5\n200.000;3,5",
        "A - r,A - r__MIN,Step,remark\n1.5,1.5,0,x\n3.5,3.5,9,y",
        '[{"arm": "A", "seed": 0, "xs": ["1", "2"], "ys": ["1.5", "3.5"]}]',
    ],
)
def test_a_curve_is_one_run_however_it_was_saved(tmp_path, contents):
    arm = read_results(write(tmp_path, {"t.csv": contents}) / "t.csv")["A"]
    assert arm.values(arm.only_metric()).tolist() == [3.5]


def test_parallel_monitors_below_a_pattern_are_still_one_run(tmp_path):
    write(tmp_path, {f"ppo/ant/{rank}.monitor.csv": monitor((rank, 1)) for rank in (0, 1)})
    assert read_results(tmp_path, pattern="{arm}/{task}")["ppo"].values("r").tolist() == [0.5]


def test_a_column_may_name_the_metrics():
    rows = [("A", 0, t, tag, t * len(tag)) for t in (1, 2) for tag in ("r", "loss")]
    assert table("arm seed step tag value", *rows).results() == [{"step": 2, "r": 2, "loss": 8}]


def test_a_metric_may_be_logged_rarely_but_not_fall_silent():
    rows = [("A", 0, t, t if t % 4 == 0 else None, t if t < 4 else None) for t in range(1, 11)]
    arm = table("arm seed step rare early", *rows)
    assert arm.values("rare").tolist() == [8]
    with pytest.raises(ResultFileError, match="last logged it at step 3 of 10"):
        arm.values("early")


@pytest.mark.parametrize(
    "values",
    [
        [3, 5, 3, 5, 7, 7],
        [0.9876543, 0.9876543, 0.9876543, 0.41, 0.7321987],
        [1 / 3, 1 / 3, 2 / 3, 2 / 3, 0.01, 0.97],
        np.float32([7.99, 7.99, 4.99, 4.99, 1, 9.99]),
        [1 - 0.9 * steps / 640 for steps in (11, 13, 13, 15, 15, 18)],
        np.random.default_rng(0).normal(50, 3, 20_000).round(5),
    ],
    ids=["whole", "ceiling", "thirds", "single precision", "lattice", "many seeds"],
)
def test_honest_ties_pass(values):
    assert len(read_results(pd.DataFrame({"r": values}))["results"].values("r")) == len(values)


@pytest.mark.parametrize(
    "values", [[51.37, 48.2, 55.91] * 2, [*(v := np.random.default_rng(0).normal(size=5)), v[0]]]
)
def test_copies_are_refused(values):
    with pytest.raises(ResultFileError, match=r"look like copies.*seed 0 = seed"):
        read_results(pd.DataFrame({"r": values}))["results"].values("r")


def test_tasks_may_end_at_different_steps_but_arms_may_not(compare, tmp_path):
    ends = {"A": (2, 4), "B": (2, 4), "C": (2, 3)}
    rows = [
        f"{arm},{task},{seed},{step},{ord(arm) + seed + step}"
        for arm in ends
        for task, end in zip("xy", ends[arm], strict=True)
        for seed in range(3)
        for step in range(1, end + 1)
    ]
    write(tmp_path, {"t.csv": "\n".join(["arm,task,seed,step,r", *rows])})
    flags = "--estimand probability-of-improvement"
    assert compare(f"t.csv A B {flags}")[1] == [3] * 4
    assert "arm 'C' on task 'y' stops at step 3 of 4" in compare.refusal(f"t.csv A C {flags}")
    assert compare(f"t.csv A C {flags} --step end")[1] == [3] * 4


@pytest.mark.parametrize(
    ("options", "values"),
    [
        ({"rows": "seeds"}, [2, 5]),
        ({"rows": "steps"}, [3, 4, 5]),
        ({"columns": "tasks"}, [0, 3, 1, 4, 2, 5]),
    ],
)
def test_an_array_s_axes_need_an_option(tmp_path, options, values):
    np.save(tmp_path / "sac.npy", np.arange(6).reshape(2, 3))
    with pytest.raises(ResultFileError, match=r"--rows seeds or --rows steps.*--columns tasks"):
        read_results(tmp_path)["sac"]
    for source in (tmp_path, tmp_path / "sac.npy"):
        assert read_results(source, **options)["sac"].values("r").tolist() == values


def test_parquet_is_read_like_a_csv(tmp_path):
    pytest.importorskip("pyarrow")
    rows = {"arm": "A", "seed": [0, 1], "r": [1.5, 2], "xs": [[1, 2]] * 2, "ys": [[0, 3], [0, 4]]}
    pd.DataFrame(rows).to_parquet(tmp_path / "runs.parquet")
    arm = read_results(tmp_path)["A"]
    assert arm.results() == [{"r": 1.5, "xs": 2, "ys": 3}, {"r": 2, "xs": 2, "ys": 4}]


@pytest.mark.parametrize("name", ["t.parquet", "t.npy", "t.csv.gz"])
def test_a_damaged_file_is_named(tmp_path, name):
    write(tmp_path, {name: "arm,seed,r\nA,0,1"})
    with pytest.raises(ResultFileError, match=name):
        read_results(tmp_path / name)


def test_one_run_s_files_give_its_results(tmp_path):
    files = {
        "log.csv": "step,loss,note\n1,4,a\n2,3,b",
        "final.json": '{"score": 7}',
        "notes.txt": "Hello",
        "model.pt": "x",
    }
    results = read_run(write(tmp_path, files).iterdir())
    assert {name: np.array(value).tolist() for name, value in results.items()} == {
        "score": 7,
        "loss": 3,
        "loss_curve": [4, 3],
        "loss_curve_steps": [1, 2],
    }
    assert read_run([tmp_path / "notes.txt"]) == {}
