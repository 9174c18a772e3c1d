"""Going on from where a job stopped."""

from curiosity.record.groups import group_verdicts
from curiosity.record.storage import read_record

CLAIMS = """
    def test_clear(study):
        assert study.median("score", Arm(train, mean=3), max_seeds=9).above(0)

    def test_close(study):
        assert study.median("score", Arm(train, mean=0.5), max_seeds=9).above(0)
"""


def findings(project):
    return {claim["name"]: claim["findings"][0] for claim in project.record()["claims"]}


def test_a_higher_cap_settles_what_was_open_and_moves_nothing_else(project):
    project.write(CLAIMS)
    project.run("--claims-report=out").stdout.fnmatch_lines(["*go on with --claims-max-seeds*"])
    before = findings(project)
    project.run("--claims-report=out", "--claims-max-seeds=300").assert_outcomes(passed=2)
    after = findings(project)
    assert (before["close"]["verdict"], before["close"]["seeds"]) == ("inconclusive", 9)
    assert 9 < after["close"]["seeds"] < 300
    assert after["clear"] == before["clear"] | {"design": after["clear"]["design"]}
    assert after["clear"]["design"]["max_seeds"] == 300


def test_a_cap_below_the_first_look_settles_nothing(project):
    project.claim("assert study.median('score', Arm(train, mean=9), min_seeds=20).above(0)")
    result = project.run("--claims-max-seeds=10")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*cap is below this claim's first look, at 20*"])


def test_a_refuted_cell_goes_on_until_it_refutes_its_group(project):
    line = "assert study.median('score', Arm(train, mean=-9)).above(0)"
    project.claim(line, marker="@pytest.mark.claim_group('H', cells=8)")
    for cap, overall in [(9, "incomplete"), (32, "refuted")]:
        project.run("--claims-report=out", f"--claims-max-seeds={cap}")
        assert (project.finding()["verdict"], project.finding()["seeds"]) == ("refuted", 8)
        assert group_verdicts(read_record(project.path / "out/claims.json"))[0][1] == overall


def test_the_summary_counts_the_runs_and_says_why_any_were_stale(project):
    (project.path / "level.txt").write_text("9")
    project.claim("assert study.median('score', Arm(train, mean=9).reading('level.txt')).above(0)")
    project.run().stdout.fnmatch_lines(["Trained 8 runs and reused 0."])
    project.run().stdout.fnmatch_lines(["Trained 0 runs and reused 8."])
    (project.path / "level.txt").write_text("10")
    project.run().stdout.fnmatch_lines(["Trained 8 runs*", "  stale: train(mean=9): *level.txt*"])
