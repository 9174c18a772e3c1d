"""Breakages that a night, a group or a replay must not pass."""

import pytest

from curiosity.cli import main
from curiosity.record.groups import group_verdicts
from curiosity.record.storage import read_record
from curiosity.report.figures.gallery import Gallery
from curiosity.report.render import render

BASE = ("--claims-report=base", "--claims-record-seeds=12")
NIGHT = ("--claims-baseline=base/claims.json", "--claims-first-seed=1000", "--claims-report=out")


def edit(project, *pairs, name="test_claims.py"):
    text = (project.path / name).read_text()
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    (project.path / name).write_text(text)


def test_a_reversed_pairing_fails_though_neither_arm_shifts(project):
    project.write("""
        SIGN = 1
        def paired(seed, bonus):
            r = np.random.default_rng(seed)
            return {"score": r.normal(100, 15) + SIGN * bonus * r.normal(5, 0.5)}
        def test_it(study):
            arms = Arm(paired, bonus=1), Arm(paired, bonus=0)
            assert study.median_difference("score", *arms).above(0)
    """)
    project.run(*BASE)
    edit(project, ("SIGN = 1", "SIGN = -1"))
    result = project.run(*NIGHT)
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["regression: the median diff*now refuted*", "0 of 1*"])


@pytest.mark.parametrize("broken", ["100 + 50 * z", "z if r.random() < 0.5 else 100 + 5 * z"])
def test_a_wider_spread_or_a_collapse_fails_and_the_report_leads_with_it(project, broken):
    project.write("""
        def learn(seed):
            z = (r := np.random.default_rng(seed)).normal()
            return {"score": 100 + 5 * z}
        def test_it(study): assert study.median("score", Arm(learn)).above(-99)
    """)
    project.run("--claims-report=base", "--claims-record-seeds=32")
    edit(project, ("100 + 5 * z", broken))
    project.run(*NIGHT, "--claims-seeds=32").assert_outcomes(failed=1)
    (comparison,) = project.record()["claims"][0]["comparisons"]
    assert comparison["outside"] >= comparison["detectable_outside"]
    assert main(["report", "out", "--history", "base"]) == 0
    record, gallery = read_record(project.path / "out/claims.json"), Gallery()
    markdown = render(record, gallery)
    order = ["test_claims.py changed", "Moved most", "moved-most.png", "To repeat", "## Over time"]
    assert sorted(order, key=markdown.index) == order
    assert record["history"][0]["label"] == "learn()"


def test_cells_that_differ_by_a_patch_have_their_own_series(project):
    (project.path / "agent.py").write_text(
        "import numpy as np\nSIZE = 5\n"
        "def learn(seed): return {'score': 100 / SIZE + np.random.default_rng(seed).normal()}\n"
    )
    project.write("""
        import agent
        @pytest.mark.parametrize("size", [2, 10])
        def test_it(study, monkeypatch, size):
            monkeypatch.setattr(agent, "SIZE", size)
            assert study.median("score", Arm(agent.learn)).above(5)
    """)
    project.run(*BASE)
    project.run(*NIGHT, "--claims-seeds=12").assert_outcomes(passed=2)
    edit(project, ("[2, 10]", "[2, 10, 4]"))
    project.run(*NIGHT).assert_outcomes(passed=3)
    assert project.record()["claims"][2]["not_compared"] == ["score of learn()"]
    project.run("--claims-replay=base/claims.json").assert_outcomes(passed=2, failed=1)
    edit(project, ("100 / SIZE", "10"), name="agent.py")
    project.run(*NIGHT).stdout.fnmatch_lines(["FAILED*test_it[[]2[]]*", "*1 failed, 2 passed*"])


@pytest.mark.parametrize(
    ("edits", "line"),
    [
        ([("learn", "renamed"), ("+ 9", "+ 0")], "regression: score of renamed() shifted*"),
        ([('"score", Arm(learn)', '"b", Arm(learn)')], "lost: score of learn() was not compared"),
        ([("def test_it", "@pytest.mark.skip\ndef test_it")], "lost: *test_it was skipped*"),
        ([("test_it", "test_new"), ("learn", "renamed")], "lost: *test_it is gone*"),
        ([("def learn", "pytest.importorskip('absent')\ndef learn")], "lost: *was skipped*"),
    ],
)
def test_lost_coverage_fails_a_night(project, edits, line):
    project.write("""
        def learn(seed): return {"score": train(seed)["score"] + 9, "b": seed + 1.5}
        def test_it(study): assert study.median("score", Arm(learn)).above(0)
        def test_other(study): assert study.median("other", Arm(train)).above(-9)
    """)
    project.run(*BASE)
    edit(project, *edits)
    result = project.run(*NIGHT, "-m", "claims")
    assert result.ret != pytest.ExitCode.OK
    result.stdout.fnmatch_lines([line])


@pytest.mark.parametrize(("good", "overall"), [("b", "incomplete"), ("a", "refuted")])
def test_a_group_is_judged_from_cells_of_one_code(project, good, overall):
    def verdict():
        return group_verdicts(read_record(project.path / "out/claims.json"))[0].verdict

    (project.path / "agent.py").write_text(
        "import numpy as np\nGOOD = 'a'\ndef learn(seed, env):\n"
        "    return {'score': 10 * (env in GOOD) + np.random.default_rng(seed).normal()}\n"
    )
    project.write("""
        import agent
        @pytest.mark.claim_group("H", cells=2)
        @pytest.mark.parametrize("env", ["a", "b"])
        def test_it(study, env): assert study.median("score", Arm(agent.learn, env=env)).above(5)
    """)
    project.run("--claims-report=out")
    edit(project, ("'a'", repr(good)), name="agent.py")
    project.run("--claims-report=out", "test_claims.py::test_it[b]")
    assert verdict() == overall
    edit(project, (repr(good), "'ab'"), name="agent.py")
    for cell in "ab":
        project.run("--claims-report=out", f"test_claims.py::test_it[{cell}]")
    assert verdict() == "supported"


def test_replay_refuses_or_judges_afresh_every_edit(project):
    project.write("""
        import functools, operator
        from numpy import max as agg
        def run(seed, k=1):
            return {"c": np.arange(100.) + train(seed)["score"], "a": 99.5 + seed, "b": -9 - seed}
        W = -10
        def const(r): return r["c"][W:].mean()
        class Pub:
            START = -10
            def __call__(s, r): return r["c"][s.START:].mean()
        class Priv:
            _START = -10
            def __call__(s, r): return r["c"][s._START:].mean()
        def dflt(r, w=-10): return r["c"][w:].mean()
        def bound(r, w): return r["c"][w:].mean()
        def libname(r): return agg(r["c"])
        def signed(s): return lambda f: functools.wraps(f)(lambda r: s * f(r))
        @signed(+1)
        def deco(r): return r["a"]
        M = [const, Pub(), Priv(), dflt, functools.partial(bound, w=-10), libname, deco]
        @pytest.mark.parametrize("m", [*M, operator.itemgetter("a")], ids=range(8))
        def test_metric(study, m): assert study.median(m, Arm(run)).above(80)
        def test_setting(study): assert study.median("a", Arm(run, k=2)).above(80)
        def test_region(study): assert study.median("a", Arm(run)).above(81)
        def test_input(study): assert study.median("a", Arm(run).reading("easy.txt")).above(80)
        def test_content(study): assert study.median("a", Arm(run).reading("map.txt")).above(80)
        def test_require(study):
            study.require("x", "a", Arm(run), lambda v: v > 0)
            assert study.median("a", Arm(run)).above(80)
    """)
    project.pytester.makefile(".txt", easy="1", hard="2", map="3")
    project.run("--claims-report=base").assert_outcomes(passed=13)
    project.run("--claims-replay=base/claims.json").assert_outcomes(passed=13)
    project.pytester.makefile(".txt", map="4")
    edit(
        project,
        *[("-10", "0"), ("max as", "min as"), ("+1", "-1"), ('getter("a', 'getter("b')],
        *[("k=2", "k=3"), ("(81)", "(810)"), ("easy", "hard"), ("v > 0", "v < 0")],
    )
    project.run("--claims-replay=base/claims.json").assert_outcomes(failed=13)


def test_training_renews_a_report_that_holds_a_replay(project):
    project.claim("assert study.median('score', Arm(train, mean=9)).above(0)")
    project.run("--claims-report=base")
    project.run("--claims-replay=base/claims.json", "--claims-report=out")
    project.run("--claims-report=out")
    assert (project.record()["mode"], project.record()["replayed_from"]) == ("claims", None)


@pytest.mark.parametrize(
    "options",
    [
        "--claims-baseline=base/claims.json --claims-seeds=100000000",
        "--claims-baseline=base/claims.json --claims-seeds=2",
        "--claims-first-seed=99999999999",
        "--claims-first-seed=-1",
        "--claims-workers=0",
        "--claims-shard=5/4",
        "--claims-budget=nan",
        "--claims-retrain=arm:0",
        "--claims-audit=base/claims.json --claims-retrain=arm:0",
        "--claims-audit=base/claims.json --claims-baseline=base/claims.json",
    ],
)
def test_an_option_past_its_limit_is_refused(project, options):
    project.claim("assert study.median('score', Arm(train, mean=9)).above(0)")
    if "base" in options:
        project.run(*BASE)
    assert project.run(*options.split()).ret == pytest.ExitCode.USAGE_ERROR
