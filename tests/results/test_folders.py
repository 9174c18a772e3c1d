import shutil

import numpy as np
import pytest

from curiosity.results import ResultFileError, read_results


def write(root, files):
    for name, contents in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(contents)
    return root


def curve(final, steps=3):
    rows = [f"1.7e9,{100 * step},{final if step == steps else 0}" for step in range(1, steps + 1)]
    return "\n".join(["Wall time,Step,Value", *rows])


def monitor(*episodes, start=0):
    rows = [f"{reward},10,{time}" for reward, time in episodes]
    return "\n".join([f'#{{"t_start": {start}, "env_id": "Toy-v0"}}', "r,l,t", *rows])


def by_arm(results, metric="r"):
    return {label: arm.values(metric).tolist() for label, arm in results.items()}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Real Stable-Baselines3 logs, and the mean return that each model itself last saw."""
    import torch
    from stable_baselines3 import A2C
    from stable_baselines3.common.callbacks import EvalCallback
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.logger import configure

    torch.set_num_threads(1)  # More only slow down a network this small.
    root, returns, evaluations = tmp_path_factory.mktemp("logs"), [], []
    for seed in range(2):
        folder = str(root / "a2c" / f"seed_{seed}")
        env = make_vec_env("CartPole-v1", n_envs=2, seed=seed, monitor_dir=folder)
        model = A2C("MlpPolicy", env, n_steps=50, seed=seed, device="cpu")
        model.set_logger(configure(folder, ["csv"]))
        judge = make_vec_env("CartPole-v1", seed=9)
        callback = EvalCallback(judge, eval_freq=70, n_eval_episodes=2, log_path=folder, verbose=0)
        model.learn(300, callback=callback, log_interval=1)
        env.close()
        returns.append(np.mean([episode["r"] for episode in model.ep_info_buffer]))
        evaluations.append(callback.last_mean_reward)
    return root, returns, evaluations


def test_stable_baselines3_logs_give_what_the_library_itself_reported(trained):
    root, returns, evaluations = trained
    arm = read_results(root)["a2c"]
    assert arm.seeds == [0, 1]
    assert arm.values("r") == pytest.approx(returns)
    assert arm.values("rollout/ep_rew_mean") == pytest.approx(returns)
    assert arm.values("eval/mean_reward") == pytest.approx(evaluations)
    with pytest.raises(ResultFileError, match="choose a metric"):
        arm.only_metric()


@pytest.mark.parametrize(
    ("pattern", "metric"), [("*monitor.csv", "r"), ("evaluations.npz", "eval/mean_reward")]
)
def test_one_kind_of_log_has_a_default_metric(trained, pattern, metric):
    assert read_results(trained[0], files=pattern)["a2c"].only_metric() == metric


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:200]), "not a readable evaluations.npz"),
        (lambda path: np.savez(path, timesteps=np.array([{}])), "not a readable evaluations.npz"),
        (lambda path: np.savez(path, timesteps=[140], results=[[1]]), "stops at step 140 of 280"),
        (lambda path: np.savez(path, timesteps=[280], results=[[np.nan]]), "seed 1 .*NaN"),
    ],
    ids=["truncated", "pickled", "stopped early", "NaN"],
)
def test_a_damaged_evaluation_is_named(trained, tmp_path, damage, message):
    root = shutil.copytree(trained[0], tmp_path / "logs")
    damage(root / "a2c/seed_1/evaluations.npz")
    with pytest.raises(ResultFileError, match=message):
        read_results(root)["a2c"].values("eval/mean_reward")


@pytest.mark.parametrize(
    "name",
    [
        "{arm}/seed_{seed}/monitor.csv",
        "{arm}/{seed}/monitor.csv",
        "{arm}_{seed}/0.monitor.csv",
        "logs/{arm}-seed{seed}/train/monitor.csv",
        "{arm}/{arm}_run{seed}/monitor.csv",
        "{arm}/CartPole-v1_{seed}/0.monitor.csv",
        "{arm}/2024-05-0{seed}_12-00-00/monitor.csv",
        "{arm}_seed{seed}.monitor.csv",
    ],
)
def test_arms_and_seeds_come_from_the_paths(tmp_path, name):
    files = {
        name.format(arm=arm, seed=seed): monitor((base + seed, 1))
        for arm, base in (("td3", 10), ("a2c", 20))
        for seed in (1, 2)
    }
    assert by_arm(read_results(write(tmp_path, files))) == {"td3": [11, 12], "a2c": [21, 22]}


def test_settings_in_a_run_s_name_are_never_pooled(tmp_path):
    names = ["ppo/lr1_seed0", "ppo/lr1_seed1", "ppo/lr2_seed2"]
    results = read_results(write(tmp_path, {f"{n}/monitor.csv": monitor((1, 1)) for n in names}))
    assert {label: len(arm) for label, arm in results.items()} == {"lr1": 2, "lr2": 1}


@pytest.mark.parametrize("name", ["{}.monitor.csv", "env_{}/monitor.csv"])
def test_parallel_monitors_are_one_run_whose_last_hundred_episodes_count(tmp_path, name):
    files = {
        f"ppo/seed0/{name.format(0)}": monitor(*[(4, time) for time in range(75)], start=1000),
        f"ppo/seed0/{name.format(1)}": monitor(*[(0, time) for time in range(75)]),
    }
    assert by_arm(read_results(write(tmp_path, files))) == {"ppo": [3]}


@pytest.mark.parametrize(
    "name",
    [
        "run-{arm}_{seed}-tag-rollout_ep_rew_mean.csv",
        "{arm}/seed{seed}.csv",
        "{arm}/seed{seed}/rollout_ep_rew_mean.csv",
        "{arm}_{seed}/run-.-tag-rollout_ep_rew_mean.csv",
    ],
)
def test_tensorboard_exports_are_a_run_each(tmp_path, name):
    files = {name.format(arm=a, seed=s): curve(s + len(a)) for a in ("PPO", "TRPO") for s in (1, 2)}
    results = read_results(write(tmp_path, files))
    assert by_arm(results, "rollout/ep_rew_mean") == {"PPO": [4, 5], "TRPO": [5, 6]}


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ({"ppo/seed2.csv": curve(1, steps=2)}, r"seed 2 \(ppo/seed2\) stops at step 200 of 300"),
        ({"ppo/seed2.csv": curve("nan")}, "seed 2 .*row 4\\) is NaN"),
        ({"ppo/seed2.csv": ""}, "may have crashed: ppo/seed2 .*is empty"),
        ({"ppo/seed2/stderr.log": "Killed"}, "may have crashed: ppo/seed2 .*holds no log"),
        ({"ppo/seed_1.csv": curve(1)}, "duplicated seed 1"),
        ({"ppo/seed2.csv": curve(1) + "\n1.7e9,100,0"}, "more than one run"),
    ],
)
def test_a_crashed_or_repeated_run_is_named(tmp_path, extra, message):
    write(tmp_path, {"ppo/seed0.csv": curve(1), "ppo/seed1.csv": curve(2), **extra})
    with pytest.raises(ResultFileError, match=message):
        read_results(tmp_path)["ppo"].values("score")


def test_training_and_evaluation_monitors_are_neither_merged_nor_counted_twice(tmp_path):
    write(tmp_path, {f"ppo/seed0/{n}/monitor.csv": monitor((len(n), 1)) for n in ("train", "eval")})
    with pytest.raises(ResultFileError, match=r"several logs.*--files"):
        read_results(tmp_path)["ppo"]
    assert by_arm(read_results(tmp_path, files="eval/*.csv")) == {"ppo": [4]}


def test_picking_one_kind_of_log_does_not_hide_a_run_that_lacks_it(tmp_path):
    write(tmp_path, {"ppo/seed0/monitor.csv": monitor((1, 1)), "ppo/seed1/progress.csv": ""})
    with pytest.raises(ResultFileError, match="may have crashed: ppo/seed1"):
        read_results(tmp_path, files="monitor.csv")["ppo"]


def test_a_condition_on_rows_is_not_ignored_for_logs(tmp_path):
    write(tmp_path, {"ppo/seed0.csv": curve(1)})
    with pytest.raises(ResultFileError, match="--where"):
        read_results(tmp_path, where={"env": "Ant"})["ppo"]


def test_a_file_an_arm(tmp_path):
    write(tmp_path, {"sac.txt": "1\n2\n", "td3.csv": "seed,r,length\n0,3,9\n", "notes.txt": "Hi"})
    results = read_results(tmp_path)
    assert [results[arm].values("r").tolist() for arm in ("sac", "td3")] == [[1, 2], [3]]
    listed = read_results([tmp_path / "sac.txt", tmp_path / "td3.csv"])
    assert by_arm(listed) == {"sac": [1, 2], "td3": [3]}


def test_the_lines_of_one_run_s_file_are_not_seeds(tmp_path):
    with pytest.raises(ResultFileError, match="not seeds"):
        by_arm(read_results(write(tmp_path, {"ppo_seed0.txt": "1\n2\n3\n"})))


def test_long_tables_in_several_files_are_joined(tmp_path):
    write(tmp_path, {"a.csv": "arm,seed,r\nA,0,1\n", "b.csv": "Arm;Seed;R\nA;1;2\n"})
    assert by_arm(read_results(tmp_path)) == {"A": [1, 2]}
    shutil.copy(tmp_path / "a.csv", tmp_path / "c.csv")
    with pytest.raises(ResultFileError, match=r"row 2 of a\.csv and row 2 of c\.csv"):
        read_results(tmp_path)["A"]
