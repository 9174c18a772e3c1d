import json

import numpy as np
import pandas as pd
import pytest

from curiosity.results import ResultFileError, delimited, formats, read_results

SAC, TD3 = [1234.5, -980.125, 70.0], [800.5, 0.5]
LONG = "arm,seed,score\nSAC,0,1234.5\nSAC,1,-980.125\nSAC,2,70\nTD3,0,800.5\nTD3,1,0.5\n"
WIDE = "SAC,TD3\n1234.5,800.5\n-980.125,0.5\n70,\n"
RUNS_TABLE = (
    '"Name","State","Notes","Runtime","algo","seed","_step","score"\n'
    '"calm-sun-1","finished","-","61","SAC","0","998","1234.5"\n'
    '"wild-sea-2","finished","-","64","SAC","1","1000","-980.125"\n'
    '"blue-oak-3","finished","-","60","SAC","2","990","70"\n'
    '"warm-fog-4","finished","-","31","TD3","0","1000","800.5"\n'
    '"dark-elm-5","finished","-","33","TD3","1","1000","0.5"\n'
)
RECORDS = [
    {"arm": arm, "seed": seed, "score": score}
    for arm, scores in (("SAC", SAC), ("TD3", TD3))
    for seed, score in enumerate(scores)
]
CURVES = "arm,seed,step,score\nA,0,200,5\nA,0,100,1\nA,1,100,2\nA,1,200,6\nA,2,100,3\nA,2,200,7\n"


@pytest.fixture
def read(tmp_path):
    def read(contents, name="runs.csv", **options):
        path = tmp_path / name
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return read_results(path, **options)

    return read


def scores(results, arm="SAC"):
    return results[arm].values("score").tolist()


def european(table):
    return table.replace(",", ";").replace(".", ",")


SAVED_AS = {
    "clean": lambda table: table,
    "byte-order mark": lambda table: "\ufeff" + table,
    "windows line ends": lambda table: table.replace("\n", "\r\n"),
    "tabs": lambda table: table.replace(",", "\t"),
    "semicolons": lambda table: table.replace(",", ";"),
    "decimal commas": european,
    "thousands points": lambda table: european(table).replace("1234", "1.234"),
    "thousands commas": lambda table: table.replace("1234.5", '"1,234.5"'),
    "spaces": lambda table: table.replace(",", " , "),
    "minus sign": lambda table: table.replace("-", "−"),
    "lower case": str.lower,
    "upper case": str.upper,
    "empty rows": lambda table: table.replace("\n", "\n\n,\n  \n"),
    "title": lambda table: "Results, final\n\n" + table,
    "export details": lambda table: "Results\nExported on,2024-05-01\n\n" + table,
    "separator line": lambda table: "sep=;\n" + european(table),
    "trailing separator": lambda table: table.replace("\n", ",\n"),
    "totals": lambda table: (
        table + "Total,1125.375\n".replace(",", "," * table.split()[0].count(","))
    ),
    "code fence": lambda table: f"```csv\n{table}```\n",
    "header repeated": lambda table: table + table.splitlines()[0],
}


@pytest.mark.parametrize("table", [LONG, WIDE], ids=["long", "wide"])
@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(read, table, save):
    results = read(save(table))
    assert (len(results), scores(results), scores(results, "TD3")) == (2, SAC, TD3)


@pytest.mark.parametrize(
    "contents",
    [
        ",SAC,TD3\n0,1234.5,800.5\n1,-980.125,0.5\n2,70,\n",
        "SAC,TD3,\n1234.5,800.5,0\n-980.125,0.5,1\n70,,2\n",
        "seed,SAC,TD3,remark\n7,1234.5,800.5,ok\n8,-980.125,0.5,ok\n9,70,,late\n",
        LONG.replace("arm,seed", "Learner,Run ID"),
        LONG.replace("TD3,0", "SAC,mean,108.125\nTD3,0") + "TD3,mean,400.5\n",
        ",SAC,TD3\n0,1234.5,800.5\n1,-980.125,0.5\n2,70,\nmean,108,400\nCI95,9,9\n",
        "arm,pool,score\nSAC,x,1234.5\nSAC,max,-980.125\nSAC,x,70\nTD3,min,800.5\nTD3,x,0.5\n",
        RUNS_TABLE,
        "\n".join(map(json.dumps, RECORDS)),
        "\n".join(json.dumps({"score": r["score"], "config": r}) for r in RECORDS),
        json.dumps(RECORDS, indent=2),
        json.dumps({"SAC": SAC, "TD3": TD3}),
    ],
)
def test_every_layout_gives_the_same_arms(read, contents):
    results = read(contents)
    assert (list(results), scores(results), scores(results, "TD3")) == (["SAC", "TD3"], SAC, TD3)


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(RECORDS),
        pd.DataFrame(RECORDS).set_index(["arm", "seed"]),
        pd.DataFrame(RECORDS).assign(curve=[np.zeros(2)] * 5).astype({"arm": "category"}),
        pd.DataFrame({"SAC": SAC, "TD3": [*TD3, np.nan]}),
    ],
)
def test_a_dataframe_is_read_like_a_file(frame):
    results = read_results(frame)
    assert (scores(results), scores(results, "TD3")) == (SAC, TD3)


@pytest.mark.parametrize("heading", ["", "score\n", "# final scores\n", "Results\n\nscore\n"])
def test_a_list_of_numbers_is_one_arm_named_after_its_file(read, heading):
    assert scores(read(f"{heading}1234.5\n\n-980.125\n7e1\n", "sac.txt"), "sac") == SAC


def test_arms_may_be_named_by_numbers_or_by_words_that_mean_something_else(read):
    assert scores(read(",0.1,0.01\n0,1,2\n1,3,4\n"), 0.01) == [2, 4]
    assert list(read("arm,seed,score\nNone,0,1\nNA,0,2\nmean,0,3\n")) == ["None", "NA", "mean"]
    assert list(read("agent,baseline\n1,2\n3,4\n")) == ["agent", "baseline"]


def test_steps_are_not_seeds_and_the_last_is_the_default(read):
    assert scores(read(CURVES), "A") == [5, 6, 7]
    assert scores(read(CURVES, step=100), "A") == [1, 2, 3]
    assert "step 200" in read(CURVES)["A"].notes[0]


def test_each_run_s_curve_is_kept(read):
    curves = read(CURVES)["A"].curves("score")
    assert np.array(curves).tolist() == [[[100, 200], [n + 1, n + 5]] for n in range(3)]
    assert read(LONG)["SAC"].curves("score") is None


def test_a_crashed_run_can_be_judged_only_on_request(read):
    crashed = CURVES.removesuffix("A,2,200,7\n")
    with pytest.raises(ResultFileError, match="seed 2 stops at step 100 of 200"):
        scores(read(crashed), "A")
    assert scores(read(crashed, step=100), "A") == [1, 2, 3]
    assert scores(read(crashed, step="end"), "A") == [5, 6, 3]


def test_one_missing_checkpoint_in_a_hundred_is_noticed(read):
    rows = [f"A,{seed},{step},1" for seed in range(2) for step in range(1, 101 - seed)]
    with pytest.raises(ResultFileError, match="seed 1 stops at step 99 of 100"):
        scores(read("\n".join(["arm,seed,step,score", *rows])), "A")


def test_runs_that_log_each_episode_need_not_end_on_one_step(read):
    table = "arm,seed,step,score\nA,0,480,1\nA,0,990,2\nA,1,510,3\nA,1,1000,4\n"
    assert scores(read(table), "A") == [2, 4]


def test_a_count_of_steps_can_be_the_result(read):
    arm = read("arm,seed,steps\nA,0,300\nA,1,9000\nA,2,50\n")["A"]
    assert arm.values(arm.only_metric()).tolist() == [300, 9000, 50]


def test_tasks_are_kept_apart_or_selected(read):
    table = "algo,env,seed,score\nA,Ant,0,1\nA,Ant,1,2\nA,Hop,0,3\nA,Hop,1,4\n"
    assert read(table)["A"].tasks == ["Ant", "Ant", "Hop", "Hop"]
    assert scores(read(table, where={"env": "hop"}), "A") == [3, 4]


def test_a_metric_function_needs_only_its_own_columns_to_be_sound(read):
    arm = read("arm,seed,won,played,loss\nA,0,1,4,nan\nA,1,TRUE,2,\n")["A"]
    assert arm.values(lambda run: run["won"] / run["played"]).tolist() == [0.25, 0.5]
    with pytest.raises(ResultFileError, match=r"'loss': seed 0 \(row 2\) is NaN, seed 1 .* empty"):
        arm.values(lambda run: run["loss"])


def test_a_fault_in_one_arm_leaves_the_others_usable(read):
    assert scores(read(LONG + "TD3,1,9\n")) == SAC


def test_an_arm_with_a_single_row_is_pointed_out(read):
    assert "'SCA'" in read(LONG + "SCA,3,9\n")["SAC"].notes[0]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (LONG + "SAC,1.0,5\n", "duplicated seed 1: row 3 and row 7"),
        (LONG.replace("70", "nan"), r"seed 2 \(row 4\) is NaN"),
        (LONG.replace("70", ""), r"seed 2 \(row 4\) is empty"),
        (LONG.replace("70", "crashed"), "'crashed', which is not a number"),
        (LONG.replace("SAC,2", "sac,2"), "'sac' look like one arm"),
        (LONG.replace("SAC,2", ",2"), "row 4 names no arm"),
        (LONG.replace("SAC,2", "SAC,"), "row 4 has no seed"),
        (LONG.replace("1234.5", "1234,5"), "row 2 has a value in column 4, which has no name"),
        (LONG.replace("score", "reward"), "no metric 'score'.* 'reward'"),
        (LONG.replace("SAC", "PPO"), "no arm 'SAC'.* 'PPO', 'TD3'"),
        (LONG.partition("\n")[2], "no row that names them"),
        (LONG.partition("\n")[0], "no rows of data"),
        (LONG + 'SAC,3,"5\n', "not a regular table"),
        (LONG.encode("utf-16"), "--encoding"),
        ("", "is empty"),
        (WIDE.replace("-980.125", ""), r"seed 1 \(row 3\) is empty"),
        (WIDE.replace("TD3", "SAC"), "more than one column is named 'SAC'"),
        ("SAC,TD3\n1.5,100\n2.5,200\n3.25,300\n7.25,600\n", "row 5 is the total"),
        ('SAC,TD3\n"1,234",5\n"2,100",6\n', "depends on the decimal mark.*--decimal"),
        ("SAC;TD3\n1.234;5,5\n980;6\n", "depends on the decimal mark"),
        ("1234,5\n70,25\n", "--decimal"),
        ("n/a\n1\n2\n", r"seed 0 \(row 1\) holds 'n/a'"),
        ('score\n1\n""\n2\n', r"seed 1 \(row 3\) is NaN"),
        ("step,SAC,TD3\n1,1,2\n2,3,4\n1,5,6\n", "steps are not seeds"),
        (RUNS_TABLE.replace('"990"', '"700"'), "seed 2 stops at step 700 of 1,000"),
        ("r,l,t\n1,2,3\n4,5,6\n", "episodes are not seeds"),
        (
            "arm,seed,timesteps,score\nSAC,0,90,1\nSAC,1,90,2\nSAC,2,40,3\n",
            "seed 2 stops at step 40",
        ),
        ("arm,seed,steps,score\nSAC,0,90,1\nSAC,1,70,2\nSAC,2,80,3\nSAC,2,89,3\n", "duplicated"),
        (
            "algo,model,seed,score\nSAC,a,0,1\nSAC,b,1,2\nTD3,a,0,3\n",
            "'algo', 'model'.*--arm-column",
        ),
        (RUNS_TABLE.replace('3","finished', '3","crashed'), r"seed 2 \(blue-oak-3\) is 'crashed'"),
        (RUNS_TABLE.replace('"SAC","2"', '"SAC","1"'), "duplicated seed 1"),
        (RUNS_TABLE.replace("SAC", "3").replace("TD3", "4").replace("algo", "n"), "column=.*'n'"),
        ('{"arm": "SAC", "score": 1}\n{"arm": "SAC", "sco', "line 2 is not JSON"),
    ],
)
def test_what_could_be_misread_is_named(read, contents, message):
    with pytest.raises(ResultFileError, match=message):
        scores(read(contents, "sac.csv"))


@pytest.mark.parametrize(
    ("contents", "options", "expected"),
    [
        ('SAC,TD3\n"1,234",5\n', {"decimal": "."}, [1234]),
        ('SAC,TD3\n"1,234",5\n', {"decimal": ","}, [1.234]),
        ("1234,5\n70,25\n", {"decimal": ","}, [1234.5, 70.25]),
        (LONG.encode("utf-16"), {"encoding": "utf-16"}, SAC),
        (
            "algo,model,seed,score\nSAC,a,0,1\nSAC,b,1,2\nTD3,a,0,3\n",
            {"arm_column": "ALGO"},
            [1, 2],
        ),
        (
            RUNS_TABLE.replace('3","finished', '3","killed'),
            {"where": {"State": "finished"}},
            SAC[:2],
        ),
    ],
)
def test_the_named_option_settles_it(read, contents, options, expected):
    assert scores(read(contents, "sac.csv", **options)) == expected


def test_a_large_file_is_read_as_carefully_as_a_small_one(read, monkeypatch):
    monkeypatch.setattr(delimited, "_SAMPLED_CHARACTERS", 2000)
    values = np.arange(300) / 16 + 0.5
    table = "Title\n\narm,seed,score\n" + "".join(f"0.10,{n},{x}\n" for n, x in enumerate(values))
    assert scores(read(table, arm_column="arm"), "0.10") == values.tolist()
    with pytest.raises(ResultFileError, match=r"seed 300 \(row 304\) holds 'n/a'"):
        scores(read(table + "0.10,300,n/a", arm_column="arm"), "0.10")


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(formats.MOST_BYTES + 1)
    with pytest.raises(ResultFileError, match="limit of 250 MB"):
        read_results(tmp_path / "huge.csv")


def test_a_misspelt_option_is_refused(read):
    with pytest.raises(ValueError, match="Did you mean 'arm_column'"):
        read(LONG, arm_colum="arm")


def test_an_arm_s_identity_follows_its_values(read):
    assert read(LONG)["SAC"].id == read(european(LONG))["SAC"].id
    assert read(LONG)["SAC"].id != read(LONG.replace("70", "71"))["SAC"].id
