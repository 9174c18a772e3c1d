"""What a job would cost, and keeping runs across a harmless edit."""

from xml.etree import ElementTree

from curiosity.record.storage import read_record
from curiosity.report.summary import step_summary

CLAIMS = """
    CLEAR, CLOSE = Arm(train, mean=9).named("clear"), Arm(train).named("close")

    def test_clear(study):
        study.track(Arm(train, mean=1).named("tracked"), "score")
        assert study.median("score", CLEAR).above(0)

    def test_close(study):
        assert study.median("score", CLEAR).above(1)
        assert study.median("score", CLOSE, max_seeds=12).within(-0.01, 0.01)

    def test_without_the_fixture():
        raise SystemError
"""


def test_a_plan_trains_nothing_and_gives_the_least_and_most_runs(project):
    project.write(CLAIMS)
    result = project.run("--claims-plan", "--claims-report=out")
    result.assert_outcomes(skipped=2, deselected=1)
    result.stdout.fnmatch_lines(
        ["clear * 0 * 8 to 32", "close * 0 * 8 to 12", "tracked * 0 * 8 to 32"]
    )
    result.stdout.fnmatch_lines(
        ["*Stored: 0 runs. To train: 24 to 76.", "No run time is known for 3*"]
    )
    assert not list(project.path.glob("**/*.run")) and not (project.path / "out").exists()


def test_a_plan_counts_only_what_the_store_leaves_open_and_names_what_is_stale(project):
    project.write(CLAIMS)
    project.run("-k", "not without")
    project.run("--claims-plan").stdout.fnmatch_lines(["*Stored: 28 runs. To train: 0."])
    result = project.run("--claims-plan", "--claims-max-seeds=40")
    result.stdout.fnmatch_lines(["*To train: 2 to 28.", "That takes about *"])
    file = project.path / "test_claims.py"
    file.write_text(file.read_text().replace("noise[1]", "noise[2]"))
    project.run("--claims-plan").stdout.fnmatch_lines(["clear * 0 * 8 to 32 * s * *changed*"])


def test_a_plan_says_where_a_pilot_hides_further_runs(project):
    project.claim(
        "level = study.pilot('score', Arm(train)).mean()",
        "assert study.median('score', Arm(train, mean=level)).above(-9)",
    )
    project.run("--claims-plan").stdout.fnmatch_lines(["*To train: 6.", "More runs*test_it."])


def test_adopted_runs_are_named_in_the_report(project):
    project.claim("assert study.median('score', Arm(train, mean=9)).above(0)")
    project.run()
    file = project.path / "test_claims.py"
    file.write_text(file.read_text().replace("noise[1]", "noise[1] + 0"))
    result = project.run("--claims-adopt", "--claims-report=out")
    result.stdout.fnmatch_lines(["Trained 1 run and reused 7."])
    summary = step_summary(read_record(project.path / "out/claims.json"))
    assert "**Adopted runs.**" in summary and "train(mean=9) (1, 2, 3, 4, 5, 6, 7)" in summary


def test_xunit2_gets_its_properties_on_the_suite(project):
    project.claim("assert study.median('score', Arm(train, mean=9)).above(0)")
    project.run("--junitxml=junit.xml")
    suite = ElementTree.parse(project.path / "junit.xml").find("testsuite")
    found = {each.get("name"): each.get("value") for each in suite.findall("properties/property")}
    assert found["test_claims.py::test_it claim_verdict"] == "supported"
    assert suite.find("testcase/properties") is None
