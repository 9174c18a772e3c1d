"""Regression mode, through pytest."""

import datetime

import pytest

from curiosity.nightly.baseline import Baseline
from curiosity.record.merge import merge
from curiosity.record.queries import comparisons
from curiosity.record.storage import read_record

CLAIMS = '''
    def learn(seed, rate=1):
        run = train(seed, mean=9, stream=1)
        return {"score": run["score"] + 0, "bonus": run["other"] + 10 * rate}

    def test_high(study):
        """It scores well."""
        study.track(Arm(learn), "bonus")
        assert study.mean("score", Arm(learn)).above(5)

    def test_better(study):
        assert study.difference("score", Arm(learn), Arm(train)).above(1)

    @pytest.mark.finding("inconclusive", reason="on the edge")
    def test_close(study):
        assert study.mean("score", Arm(train, stream=2), max_seeds=8).within(-0.1, 0.1)
'''
NIGHT = ("--claims-baseline=base/claims.json", "--claims-first-seed=500", "--claims-report=out")


@pytest.fixture
def baseline(project):
    project.write(CLAIMS)
    result = project.run("--claims-report=base", "--claims-record-seeds=12")
    result.assert_outcomes(passed=2, xfailed=1)
    return project


def night_after(project, *replacements, options=()):
    claims = CLAIMS
    for old, new in replacements:
        assert old in claims
        claims = claims.replace(old, new)
    project.write(claims)
    return project.run(*NIGHT, *options)


def test_recording_a_baseline_adds_seeds_but_leaves_the_verdicts(baseline):
    baseline.run("--claims-report=plain")
    assert baseline.finding("base") == baseline.finding("plain")
    arms = baseline.record("base")["arms"].values()
    assert {len(series["seeds"]) for arm in arms for series in arm["metrics"].values()} == {12}


def test_unchanged_code_raises_no_alarm_even_where_a_claim_is_inconclusive(baseline):
    result = night_after(baseline, options=["--claims-seeds=12"])
    result.assert_outcomes(passed=3)
    result.stdout.fnmatch_lines(["0 of 4 numbers shifted*1%. Detectable shift: *"])
    assert baseline.verdicts()["close"] == "inconclusive"
    assert baseline.finding()["arms"][0]["seeds"] == list(range(500, 512))
    assert not any(claim["edits"] or claim["added"] for claim in baseline.record()["claims"])


def test_a_shift_names_the_arm_metric_size_and_claims_though_every_claim_still_holds(baseline):
    result = night_after(baseline, ('"] + 0', '"] + 50'))
    result.assert_outcomes(failed=2, passed=1)
    result.stdout.fnmatch_lines(
        [
            "*against the baseline*",
            "Differs from the record: test_claims.py changed",
            "Moved most: score of learn() shifted by [45]?.* standard deviations*",
            "  affects test_claims.py::test_high: score of learn() moved",
            "  affects test_claims.py::test_better: score of learn() moved",
        ]
    )
    assert baseline.verdicts()["high"] == "supported"


def test_no_marker_hides_a_shift(baseline):
    file = baseline.path / "test_claims.py"
    file.write_text(file.read_text().replace("mean + spread", "mean + 9 * (stream == 2) + spread"))
    baseline.run(*NIGHT).assert_outcomes(failed=1, passed=2)


def test_a_changed_default_is_listed_and_still_compared_on_a_tracked_metric(baseline):
    result = night_after(baseline, ("rate=1", "rate=0"))
    result.assert_outcomes(failed=1, passed=2)
    result.stdout.fnmatch_lines(
        ["regression: bonus of learn() shifted by -*", "edited: *test_high: settings*rate 1 → 0"]
    )


def test_a_failed_precondition_still_shows_what_shifted(baseline):
    precondition = 'study.require("it is on", "bonus", Arm(learn), lambda b: b > 5); study.track'
    result = night_after(baseline, ("10 * rate", "0"), ("study.track", precondition))
    result.stdout.fnmatch_lines(["regression: bonus of*", "error: *not true that it is on"])


def test_added_removed_and_edited_claims_are_listed_without_an_alarm(baseline):
    result = night_after(
        baseline,
        ("above(5)", "above(4.5)"),
        ("scores well", "scores"),
        ("test_better", "test_renamed"),
        ("max_seeds=8", "max_seeds=64"),
    )
    result.assert_outcomes(passed=3)
    record = baseline.record()
    assert {claim["name"]: claim["edits"] for claim in record["claims"]} == {
        "high": ["statement: “It scores well.” → “It scores.”", "region: above 5 → above 4.5"],
        "renamed": [],
        "close": ["design: 6 to 8 seeds at 95% → 6 to 64 seeds at 95%"],
    }
    assert [claim["name"] for claim in record["claims"] if claim["added"]] == ["renamed"]
    assert record["baseline"]["removed"] == ["test_claims.py::test_better"]
    assert len(record["claims"][1]["confirmed"]) == 2


def test_a_dropped_finding_or_precondition_is_an_edit_but_an_unfinished_claim_is_not(project):
    finding = "assert study.mean('score', Arm(train, mean=9)).above(0)"
    project.claim(finding, "study.require('it ran', 'other', Arm(train), np.isfinite)", finding)
    project.run("--claims-report=base", "--claims-record-seeds=12")
    project.run(*NIGHT, "--claims-budget=0.001s").assert_outcomes(failed=1)
    assert project.record()["claims"][0]["edits"] == []
    project.claim(finding)
    project.run(*NIGHT).stdout.fnmatch_lines(["lost: other of train() was not compared"])
    edits = project.record()["claims"][0]["edits"]
    assert edits == ["findings: 2 → 1", "preconditions: it ran → none"]


def test_a_night_that_compares_nothing_does_not_pass(baseline):
    baseline.claim("assert study.mean('other', Arm(train, mean=3)).below(9)")
    result = baseline.run(*NIGHT)
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines(["*nothing was compared."])


def test_a_constant_that_is_rounded_differently_is_no_shift(project):
    claim = "assert study.mean('score', Arm(train, mean=0.3, spread=0)).above(0)"
    project.claim(claim)
    project.run("--claims-report=base", "--claims-record-seeds=12")
    file = project.path / "test_claims.py"
    file.write_text(file.read_text().replace("mean + spread", "mean + 1e-16 + spread"))
    project.run(*NIGHT).assert_outcomes(passed=1)
    assert project.record()["claims"][0]["comparisons"][0]["p_value"] < 1e-4


@pytest.mark.parametrize(
    ("option", "message"),
    [("--claims-seeds=3", "*cannot raise an alarm*"), ("--claims-first-seed=11", "*overlap*")],
)
def test_an_unsound_night_is_refused(baseline, option, message):
    result = baseline.run(*NIGHT, option)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([message])


def test_each_date_has_its_own_seeds_and_never_the_baselines(baseline):
    baseline.run("--claims-baseline=base/claims.json", "--claims-report=out", "--claims-seeds=12")
    used = baseline.finding()["design"]["first_seed"]
    today = datetime.date.fromordinal(used // 1000)
    recorded, tonight = (Baseline(baseline.path / name / "claims.json") for name in ("base", "out"))
    assert recorded.first_fresh_seed(None, 12, today) == used
    assert recorded.first_fresh_seed(None, 12, today + datetime.timedelta(1)) >= used + 12
    assert tonight.first_fresh_seed(None, 12, today) >= used + 12


def test_a_night_never_overwrites_its_baseline(baseline):
    before = baseline.record("base")
    baseline.run(*NIGHT, "--claims-report=base")
    assert baseline.record("base") == before
    assert baseline.record("base/nightly")["mode"] == "nightly"


def test_shards_make_up_the_whole_night_and_keep_shared_arms_together(baseline):
    night = (*NIGHT, "--claims-seeds=12")
    baseline.run(*night)
    parts = []
    for index in (1, 2, 3, 4):
        result = baseline.run(*night, f"--claims-shard={index}/4", f"--claims-report=s{index}")
        assert result.ret == pytest.ExitCode.OK
        parts += map(read_record, baseline.path.glob(f"s{index}/claims.json"))
    assert sorted([claim["name"] for claim in part["claims"]] for part in parts) == [
        ["close"],
        ["high", "better"],
    ]
    whole = merge(parts)
    assert comparisons(whole) == comparisons(read_record(baseline.path / "out" / "claims.json"))
    assert whole["baseline"]["removed"] == []
