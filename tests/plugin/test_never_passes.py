"""One test for each way in which a claim must never pass."""

import pytest

EXCUSES = [
    "",
    '@pytest.mark.finding("refuted", reason="known")',
    '@pytest.mark.finding("inconclusive", reason="close")',
    "@pytest.mark.xfail",
]


def assert_error(project, *fragments, verdict="error", arguments=()):
    result = project.run("--claims-report=out", *arguments)
    result.assert_outcomes(failed=1)
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    (claim,) = project.record()["claims"]
    assert claim["verdict"] == verdict
    for fragment in fragments:
        assert fragment in claim["message"]
        assert fragment in result.stdout.str()
    return result


@pytest.mark.parametrize(
    ("estimand", "third_result", "cause"),
    [
        ("mean", "{'score': float('nan')}", "NaN"),
        ("median", "{'score': float('nan')}", "NaN"),
        ("mean", "{}", "no such result"),
        ("mean", "{'score': None}", "not a number"),
        ("mean", "{'score': '1.5'}", "not a number"),
        ("mean", "{'score': [1.0, 2.0]}", "array"),
        ("mean", "{'score': float('inf')}", "infinite"),
        ("geometric_mean", "{'score': 0.0}", "above 0"),
        ("rate", "{'score': 0.5}", "only the values 0 and 1"),
    ],
)
def test_a_bad_value_is_an_error_that_names_arm_seed_and_metric(
    project, estimand, third_result, cause
):
    project.write(f"""
        def odd(seed):
            return {third_result} if seed == 3 else {{"score": 1, "seed": seed}}

        def test_it(study):
            assert study.{estimand}("score", Arm(odd).named("Odd")).above(0.1)
    """)
    assert_error(project, "'Odd'", "seed 3", "'score'", cause)


@pytest.mark.parametrize("marker", EXCUSES)
def test_a_run_that_raises_is_an_error_with_its_traceback(project, marker):
    project.write(f"""
        def fragile(seed):
            assert seed != 2, "the loss exploded"
            return {{"score": 5.0 + seed / 10}}

        {marker}
        def test_it(study):
            assert study.mean("score", Arm(fragile)).above(0)
    """)
    assert_error(project, "the loss exploded", "in fragile", "seed 2")


def test_a_failed_seed_is_not_stored_or_replaced(project):
    project.write("""
        def fragile(seed):
            with open(f"tried-{seed}", "a") as log:
                log.write("x")
            assert seed != 2
            return {"score": 5.0 + seed / 10}

        def test_it(study):
            assert study.mean("score", Arm(fragile), max_seeds=6).above(0)
    """)
    for _ in range(2):
        project.run("--claims-workers=1").assert_outcomes(failed=1)
    assert (project.path / "tried-2").read_text() == "xx"
    assert (project.path / "tried-0").read_text() == "x"
    assert not (project.path / "tried-6").exists()


def test_a_caught_error_still_fails_the_claim(project):
    project.claim(
        "try:",
        "    study.mean('typo', Arm(train)).above(0)",
        "except Exception:",
        "    pass",
        "assert study.mean('score', Arm(train, mean=9)).above(0)",
    )
    assert_error(project, "'typo'")


def test_an_assertion_inside_a_metric_is_no_verdict(project):
    project.claim(
        "def strict(results):",
        "    assert results['score'] > 99",
        "assert study.mean(strict, Arm(train)).above(0)",
        marker=EXCUSES[1],
    )
    assert_error(project, "'strict'", "seed 0", "AssertionError")


@pytest.mark.parametrize(("means", "bound"), [((-5, -10), 1), ((5, 10), 0), ((5, 10), -1)])
def test_a_misleading_ratio_points_to_difference(project, means, bound):
    arms = ", ".join(f"Arm(train, mean={mean})" for mean in means)
    project.claim(f"assert study.ratio('score', {arms}).above({bound})")
    assert_error(project, ".difference")


def test_a_denominator_that_may_be_zero_spends_every_seed_and_leaves_open_bounds(project):
    project.write("""
        def around_zero(seed):
            return {"score": (-1) ** seed * (1 + seed / 100) + 0.01}

        def test_it(study):
            assert study.ratio("score", Arm(train, mean=9), Arm(around_zero), max_seeds=12).above(1)
    """)
    project.run("--claims-report=out").assert_outcomes(failed=1)
    finding = project.finding()
    assert (finding["verdict"], finding["seeds"]) == ("inconclusive", 12)
    assert (finding["low"], finding["high"]) == (None, None)


def test_a_mean_without_spread_cannot_be_bounded_above_and_says_so(project):
    project.claim("assert study.mean('score', Arm(train, mean=2, spread=1e-16)).below(3)")
    result = project.run()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*No spread*0 to inf*range=*"])


@pytest.mark.parametrize("extra", ["'took': np.random.random()", "'seed': seed", "'echo': bonus"])
@pytest.mark.parametrize(
    ("score", "line", "cause"),
    [
        ("train(3)['score']", "median('score', Arm(deaf, bonus=1)).above(-9)", "seed is probably"),
        (
            "train(seed)['score']",
            "median_difference('score', Arm(deaf, bonus=1), Arm(deaf, bonus=0)).within(-1, 1)",
            "setting that differs",
        ),
    ],
)
def test_another_result_does_not_hide_an_ignored_seed_or_setting(
    project, extra, score, line, cause
):
    project.write(f"""
        def deaf(seed, bonus):
            return {{"score": {score}, {extra}}}

        def test_it(study):
            assert study.{line}
    """)
    assert_error(project, cause)


def test_a_timing_does_not_hide_an_ignored_seed_behind_a_whole_score(project):
    project.write("""
        def timed(seed):
            return {"score": 173, "train/wall_seconds": seed / 7}

        def test_it(study):
            assert study.median("score", Arm(timed), max_seeds=9).above(0)
    """)
    assert_error(project, "seed is probably ignored")


@pytest.mark.parametrize(
    ("ceiling", "stated"), [("500", ""), ("63 / 64", ""), ("0.99**13", "range=(0, 0.99**13)")]
)
def test_runs_may_tie_at_a_ceiling(project, ceiling, stated):
    project.write(f"""
        def perfect(seed):
            return train(seed) | {{"score": {ceiling}}}

        def test_it(study):
            assert study.median("score", Arm(perfect), {stated}).above(0.5)
    """)
    project.run().assert_outcomes(passed=1)


@pytest.mark.parametrize("score", ["2.5", "1"])
def test_an_ignored_seed_is_an_error(project, score):
    project.write(f"""
        def constant(seed):
            return {{"score": {score}}}

        def test_it(study):
            assert study.mean("score", Arm(constant), max_seeds=12).above(0)
    """)
    assert_error(project, "seed is probably ignored")


def test_a_streak_of_successes_is_not_taken_for_an_ignored_seed(project):
    project.write("""
        def usually(seed):
            return {"solved": seed != 14}

        def test_it(study):
            assert study.rate("solved", Arm(usually)).above(0.5)
    """)
    project.run().assert_outcomes(passed=1)


def test_an_ignored_setting_is_an_error(project):
    project.write("""
        def deaf(seed, lr):
            return train(seed, mean=9)

        def test_it(study):
            assert study.ratio("score", Arm(deaf, lr=1), Arm(deaf, lr=2)).within(0.9, 1.1)
    """)
    assert_error(project, "deaf(lr=1)", "deaf(lr=2)", "setting")


@pytest.mark.parametrize(("estimand", "seeds", "needed"), [("mean", 1, 2), ("median", 5, 8)])
def test_too_few_seeds_is_inconclusive_and_says_how_many(project, estimand, seeds, needed):
    project.claim(
        f"assert study.{estimand}('score', Arm(train, mean=99), max_seeds={seeds}).above(0)"
    )
    result = project.run()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["inconclusive: *", f"*needs at least {needed} *"])


@pytest.mark.parametrize("marker", [EXCUSES[0], EXCUSES[1], EXCUSES[3]])
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("study.mean('score', Arm(train, mean=9)).above(0)", "never asserted"),
        ("assert study.mean('score', Arm(train, mean=9))", "no region"),
        ("assert not study.mean('score', Arm(train, mean=9)).below(0)", "assert not"),
        ("assert not study.mean('score', Arm(train, mean=9)).above(0)", "assert not"),
        ("pass", "checks nothing"),
    ],
)
def test_a_claim_that_is_not_asserted_does_not_pass(project, line, cause, marker):
    project.claim(line, marker=marker)
    assert_error(project, cause)


def test_a_claims_test_without_the_fixture_checks_nothing(project):
    project.write("def test_it(): assert True")
    assert_error(project, "checks nothing")


def test_a_forgotten_assert_fails_without_the_claims_marker_too(project):
    project.write("""
        pytestmark = []

        def test_no_assert(study):
            study.mean("score", Arm(train, mean=9)).above(0)

        def test_no_region(study):
            study.mean("score", Arm(train, mean=9))

        def test_not_a_claim(study):
            assert len(study.values("score", Arm(train), range(2))) == 2
    """)
    project.run().assert_outcomes(failed=2, passed=1)


@pytest.mark.parametrize("marker", EXCUSES)
def test_the_end_of_the_budget_is_incomplete_and_never_an_xfail(project, marker):
    project.claim("assert study.mean('score', Arm(train)).above(9)", marker=marker)
    assert_error(project, "budget", verdict="incomplete", arguments=["--claims-budget=0.001s"])


def test_an_incomplete_claim_keeps_its_last_look_and_stored_claims_are_still_judged(project):
    claims = """
        def test_open(study):
            assert study.mean("score", Arm(train), max_seeds={}).within(-0.01, 0.5)

        def test_settled(study):
            assert study.mean("score", Arm(train), max_seeds=8).below(9)
    """
    project.write(claims.format(8))
    project.run()
    project.write(claims.format(32))
    project.run("--claims-budget=0.001s", "--claims-report=out").assert_outcomes(failed=1, passed=1)
    assert project.verdicts() == {"open": "incomplete", "settled": "supported"}
    assert (project.finding()["verdict"], project.finding()["seeds"]) == ("incomplete", 8)


def test_a_failed_precondition_is_an_error_even_on_a_later_seed(project):
    project.claim(
        "study.require('it was connected', 'seed', Arm(counted), lambda seed: seed < 7)",
        "assert study.mean('score', Arm(counted)).above(0)",
        marker=EXCUSES[2],
    )
    with open(project.path / "test_claims.py", "a") as file:
        file.write("def counted(seed): return train(seed) | {'seed': seed}\n")
    assert_error(project, "it was connected", "seed 7")
