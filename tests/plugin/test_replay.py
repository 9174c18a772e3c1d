import shutil

import pytest

CLAIMS = """
    SCALE = 2

    def test_it(study):
        amount = float(study.pilot("score", Arm(train, mean=5)).mean())
        arm = Arm(train, mean=amount, stream=1)
        study.show("Learning", "curve", arm, x="steps")
        study.require("it is finite", "other", arm, np.isfinite)
        assert study.median_difference(lambda r: SCALE * r["score"], arm, Arm(train)).above(4)
"""


@pytest.fixture
def recorded(project):
    project.write(CLAIMS)
    project.run("--claims-report=out", "--claims-first-seed=40").assert_outcomes(passed=1)
    shutil.rmtree(project.path / ".curiosity")
    return project


def test_replay_gives_the_same_claims_without_training_and_says_so(recorded):
    result = recorded.run("--claims-replay=out/claims.json", "--claims-report=again")
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["*Replayed from claims.json: nothing was trained."])
    original, again = recorded.record(), recorded.record("again")
    assert again == original | {"mode": "replay", "replayed_from": "claims.json"}
    assert not (recorded.path / ".curiosity").exists()


def test_replay_judges_an_edited_region_afresh(recorded):
    recorded.write(CLAIMS.replace("above(4)", "below(0)"))
    recorded.run("--claims-replay=out/claims.json", "--claims-report=again")
    assert recorded.verdicts("again") == {"it": "refuted"}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("stream=1", "stream=2", "*with these settings*stream 1 → 2*"),
        ("SCALE = 2", "SCALE = 3", "*as it is now defined*"),
        ('r["score"]', 'r["other"]', "*lacks metric*"),
        ("Arm(train))", "Arm(train), min_seeds=64)", "*of the 64 seeds needed*"),
    ],
)
def test_replay_is_an_error_where_the_record_differs(recorded, old, new, cause):
    excused = 'pytestmark = pytest.mark.finding("inconclusive", reason="close")\n    SCALE'
    recorded.write(CLAIMS.replace(old, new).replace("SCALE", excused, 1))
    result = recorded.run("--claims-replay=out/claims.json")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines([f"error: Cannot replay{cause}"])


def test_replay_does_not_launder_an_ignored_setting(project):
    project.write("""
        def deaf(seed, lr):
            return {"steps": seed}

        def test_it(study):
            arms = Arm(deaf, lr=1), Arm(deaf, lr=2)
            assert study.difference("steps", *arms, max_seeds=8).within(-1, 1)
    """)
    project.run("--claims-report=out")
    project.run("--claims-replay=out/claims.json").stdout.fnmatch_lines(["error: *ignored*"])


def test_a_replay_that_runs_out_of_seeds_is_inconclusive_and_says_so(recorded):
    estimate = recorded.finding()["estimate"]
    recorded.write(CLAIMS.replace("above(4)", f"above({estimate})"))
    result = recorded.run("--claims-replay=out/claims.json")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["inconclusive: *", "*record has no more seeds*"])
