"""A failed or narrower job never silently replaces a fuller report."""

import pytest

TWO_CLAIMS = """
    def test_first(study):
        assert study.mean("score", Arm(train, mean=9)).above(0)

    def test_second(study):
        assert study.mean("score", Arm(train, mean=9)).below(20)
"""


@pytest.fixture
def reported(project):
    project.write(TWO_CLAIMS)
    project.run("--claims-report=out").assert_outcomes(passed=2)
    return project


@pytest.mark.parametrize("selection", ["-kfirst", "test_claims.py::test_first"])
def test_a_narrower_job_keeps_the_other_claims_and_says_so(reported, selection):
    result = reported.run("--claims-report=out", selection)
    result.stdout.fnmatch_lines(["*keeps the earlier result of 1 claim that this job did not run."])
    first, second = reported.record()["claims"]
    assert first["job"] != second["job"]


def test_a_failed_job_keeps_the_verdict_and_notes_the_failure(reported):
    reported.write(TWO_CLAIMS.replace("mean=9", "mean=8"))
    result = reported.run("--claims-report=out", "--claims-budget=0.001s")
    result.stdout.fnmatch_lines(["*of 2 claims on which this job reached no verdict."])
    for claim in reported.record()["claims"]:
        assert (claim["verdict"], claim["later_attempt"]["verdict"]) == ("supported", "incomplete")


def test_a_new_verdict_replaces_the_old_one(reported):
    reported.write(TWO_CLAIMS.replace("below(20)", "below(1)"))
    reported.run("--claims-report=out")
    assert reported.verdicts() == {"first": "supported", "second": "refuted"}


def test_a_deleted_claim_leaves_the_report_with_a_message_and_a_copy(reported):
    before = (reported.path / "out" / "claims.json").read_text()
    reported.write(TWO_CLAIMS.replace("test_second", "test_renamed"))
    result = reported.run("--claims-report=out")
    result.stdout.fnmatch_lines(["Dropped*test_claims.py::test_second*"])
    assert list(reported.verdicts()) == ["first", "renamed"]
    assert (reported.path / "out" / "claims.previous.json").read_text() == before


def test_runs_of_other_code_are_not_pooled_with_earlier_ones(reported):
    file = reported.path / "test_claims.py"
    file.write_text(file.read_text().replace("mean + spread", "1 + mean + spread"))
    reported.run("--claims-report=out", "-kfirst")
    reported.run("--claims-replay=out/claims.json", "--claims-report=again")
    for folder in ("out", "again"):
        first, second = (c["findings"][0]["estimate"] for c in reported.record(folder)["claims"])
        assert first - second == pytest.approx(1)


def test_a_replay_does_not_overwrite_its_own_input(reported):
    before = reported.record()
    reported.run("--claims-replay=out/claims.json", "--claims-report=out")
    assert reported.record() == before
    assert reported.record("out/replay")["mode"] == "replay"


def test_a_report_in_a_newer_format_is_refused_and_left_alone(reported):
    file = reported.path / "out" / "claims.json"
    file.write_text('{"format": 99}')
    result = reported.run("--claims-report=out")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*has format 99, which is newer*"])
    result = reported.run("-o", "claims_report=out")
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines(["The report was not written: *format 99*"])
    assert file.read_text() == '{"format": 99}'


def test_an_interrupted_job_reports_what_it_finished(project):
    project.write(TWO_CLAIMS + "        raise KeyboardInterrupt\n")
    project.pytester.inline_run("-pcuriosity.plugin", "--claims-report=out", no_reraise_ctrlc=True)
    assert project.verdicts() == {"first": "supported"}
