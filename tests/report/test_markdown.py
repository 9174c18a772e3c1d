import pytest

from curiosity.record.merge import merge
from curiosity.report.figures.gallery import Gallery
from curiosity.report.render import render
from curiosity.report.summary import step_summary
from curiosity.stats import Estimand, Sample, estimate
from tests.report.reading import markdown_of, table_with, tables

THREE_VERDICTS = '''
def test_open(study):
    """It is above zero."""
    assert study.mean("score", Arm(train), max_seeds=6).above(0)

@pytest.mark.finding("refuted", reason="It is ten.")
def test_false(study):
    """It is negative."""
    assert study.mean("score", Arm(train, mean=10)).below(0)

def test_true(study):
    """It is positive."""
    assert study.mean("score", Arm(train, mean=10), published=Published("99", 99)).above(0)
'''


def test_the_first_table_gives_each_claim_two_answers_and_refutations_lead(record_of):
    record = record_of(THREE_VERDICTS)
    markdown = markdown_of(record)
    summary = tables(markdown)[0]
    assert [(row["claim"], row["does it hold?"]) for row in summary] == [
        ("It is negative.", "✗ No"),
        ("It is above zero.", "? Still open"),
        ("It is positive.", "✓ Yes"),
    ]
    estimate, low, high = map(record["claims"][2]["findings"][0].get, ("estimate", "low", "high"))
    assert summary[2] == {
        "claim": "It is positive.",
        "does it hold?": "✓ Yes",
        "measured here": f"{estimate:.1f} ({low:.1f} to {high:.1f})",
        "seeds": "6",
        "published": "99",
        "does that size hold?": "✗ No: above the interval",
    }
    assert "Of 3 claims, 1 holds, 1 does not hold, 1 is still open." in markdown
    assert "Published: 99, above the interval" in markdown
    assert "It is ten." in markdown


@pytest.mark.parametrize(
    ("values", "answer"),
    [
        ([10, 10], "✓ It fits in both cells"),
        ([10, 0], "✗ Not throughout: below the interval in 1 of 2 cells"),
        ([99, 0], "✗ No: outside the interval in both cells"),
        ([10, None], "✓ It fits in the 1 cell with a figure"),
        ([None, None], "Cannot be compared"),
    ],
)
def test_whether_the_published_size_holds(record_of, values, answer):
    record = record_of(f"""
        @pytest.mark.parametrize("value", {values})
        def test_it(study, value):
            paper = Published("x", value)
            assert study.mean("score", Arm(train, mean=10), published=paper).above(0)
    """)
    (row,) = tables(markdown_of(record))[0]
    assert (row["does it hold?"], row["does that size hold?"]) == ("✓ Yes in both cells", answer)


def test_means_stand_beside_a_median_and_luck_beside_a_size_that_does_not_fit(record_of):
    record = record_of("""
        def skewed(seed, gain):
            return {"score": gain * (101 if seed % 5 == 0 and gain > 1 else 1 + seed / 1000)}
        def test_it(study):
            arms = Arm(skewed, gain=2), Arm(skewed, gain=1)
            paper = Published("90 times", value=90, runs=[[90], [1]])
            assert study.median_ratio("score", *arms, published=paper, min_seeds=60).above(1)
    """)
    treated, plain = (arm["values"] for arm in record["claims"][0]["findings"][0]["arms"])
    markdown = markdown_of(record)
    assert f"By means it is {sum(treated) / sum(plain):.4g}." in markdown
    assert "come out at least as high 20% of the time" in markdown


def test_follow_ups_are_counted_and_shown_apart(record_of):
    body = THREE_VERDICTS.replace("def test_true", "@pytest.mark.headline\ndef test_true")
    body = body.replace("def test_false", "@pytest.mark.followup\ndef test_false")
    markdown = markdown_of(record_of(body))
    assert "Of 2 claims, 1 holds, 1 is still open.** **Of 1 follow-up, 1 does not hold" in markdown
    assert tables(markdown[markdown.index("## The follow-ups") :])[0][1]["claim"] == (
        "It is negative."
    )


def test_a_reason_is_not_shown_once_the_runs_contradict_it(record_of):
    markdown = markdown_of(record_of(THREE_VERDICTS.replace(".below(0)", ".above(1)")))
    assert "It is ten." not in markdown
    assert "marked refuted, which these runs do not bear out" in markdown


def test_a_close_call_keeps_its_warning_when_it_comes_out_supported(record_of):
    body = THREE_VERDICTS.replace(".below(0)", ".above(1)").replace("refuted", "inconclusive")
    assert "**Marked as a close call:** It is ten." in markdown_of(record_of(body))


def test_the_first_screen_has_headline_claims_every_refutation_and_every_error(record_of):
    body = THREE_VERDICTS.replace("def test_true", "@pytest.mark.headline\ndef test_true")
    body += 'def test_broken(study):\n    assert study.mean("absent", Arm(train)).above(0)\n'
    gallery = Gallery()
    markdown = render(record_of(body), gallery)
    assert [row["claim"] for row in tables(markdown)[0]] == [
        "It is positive.",
        "Beyond the headlines, these did not hold",
        "It is negative.",
    ]
    assert [group["statement"] for group in gallery.figures["forest"][1]] == ["It is positive."]
    assert "test_broken" in markdown[: markdown.index("| claim")]
    first_screen = markdown[: markdown.index("forest.png")]
    assert "It is negative." in first_screen
    assert "It is above zero." not in first_screen
    assert len(tables(markdown)[1]) == 1 + 3
    assert "absent" in markdown


def test_cells_with_different_verdicts_are_never_folded_into_one(record_of):
    record = record_of('''
        @pytest.mark.claim_group("H", cells=4, statement="always")
        @pytest.mark.parametrize("mean", [10, 30, 20, -10])
        def test_sign(study, mean):
            """It is positive."""
            assert study.mean("score", Arm(train, mean=mean)).above(0)
    ''')
    markdown = markdown_of(record)
    (row,) = tables(markdown)[0]
    assert row["does it hold?"] == "✗ Not throughout: supported in 3 cells; refuted for -10"
    assert "Of 1 claim, 1 fails in part." in markdown
    assert "**H does not hold** (always)" in markdown


def test_fidelity_and_the_published_seeds_own_verdict(record_of):
    near, far = [9.5, 10.0, 10.5], [1.0, 1.1, 1.2]
    record = record_of(
        f"""
        A, B = Arm(train, mean=10).named("a"), Arm(train, mean=20, stream=1).named("b")
        def test_pair(study):
            paper = Published("+9", runs=[{near}, {far}])
            assert study.difference("score", A, B, published=paper).below(0)
        def test_single(study):
            assert study.mean("other", A, published=Published("50", runs=[[50]])).below(9)
    """,
        "--claims-min-seeds=12",
    )
    markdown = markdown_of(record)
    ours = record["claims"][0]["findings"][0]["arms"][0]["values"]
    below = ", ".join(str(sum(x < run for x in ours)) for run in near)
    fidelity = table_with(markdown, "reading")
    assert [(r["arm"], r["metric"], r["seeds below each"], r["reading"]) for r in fidelity] == [
        ("a", "other", "12", "1 outside, as luck gives 15% of the time"),
        (
            "a",
            "score",
            below,
            "too few runs to tell",
        ),
        ("b", "score", "0, 0, 0", "differs"),
    ]
    assert "Of 7 published values, 4 lie outside" in markdown
    (pair,) = table_with(markdown, "on the published seeds")
    theirs = estimate(Estimand("difference"), [Sample(near), Sample(far)])
    assert pair["interval"] == f"{theirs.low:+.1f} to {theirs.high:+.1f}"
    assert (pair["on the published seeds"], pair["here"]) == ("✗ refuted", "✓ supported")
    assert "For 1 cell, the runs are too few for any interval." in markdown


def test_fidelity_counts_seeds_that_the_claim_did_not_need(record_of):
    record = record_of("""
        ARM = Arm(train, mean=10).named("a")
        def test_level(study):
            assert study.mean("score", ARM, published=Published("10", runs=[[10]])).above(0)
        def test_longer(study):
            assert study.mean("score", ARM, min_seeds=12).above(0)
    """)
    assert record["claims"][0]["findings"][0]["seeds"] == 6
    assert [row["seeds"] for row in table_with(markdown_of(record), "reading")] == ["12"]


def test_a_report_without_published_runs_has_no_sections_about_them(record_of):
    markdown = markdown_of(record_of(THREE_VERDICTS))
    assert "Fidelity" not in markdown
    assert "published seeds" not in markdown


def test_a_replay_says_so(record_of):
    assert "Replay" not in markdown_of(record_of(THREE_VERDICTS))
    replayed = record_of(THREE_VERDICTS, "--claims-replay", "out/claims.json", folder="again")
    assert "**Replay.** Nothing was trained" in markdown_of(replayed)
    assert "**Replay.**" in step_summary(replayed)


def test_a_verdict_kept_from_an_earlier_job_says_so(record_of):
    first = record_of(THREE_VERDICTS)
    second = record_of(THREE_VERDICTS.replace('"score"', '"absent"'), folder="second")
    markdown = markdown_of(merge([first, second]))
    assert "From an earlier job" in markdown
    assert "A later job: error" in markdown


@pytest.mark.parametrize("write", [markdown_of, step_summary])
def test_a_night_names_its_alarms_and_every_edit(record_of, write):
    body = """
        def moved(seed):
            return train(seed, mean=LEVEL)
        LEVEL = 10
        def test_level(study):
            assert study.mean("score", Arm(moved).named("agent"), min_seeds=12).above(5)
        def test_old(study):
            assert study.mean("score", Arm(train)).above(-9)
        def test_skipped(study):
            assert study.mean("score", Arm(train)).above(-9)
    """
    record_of(body)
    edited = body.replace("= 10", "= 30").replace("above(5)", "above(2)").replace("_old", "_new")
    arguments = ("--claims-baseline", "out/claims.json", "-k", "not skipped")
    markdown = write(record_of(edited, *arguments, folder="night"))
    assert "Nightly run: 1 alarm" in markdown
    (alarm,) = table_with(markdown, "shift")
    assert (alarm["arm"], alarm["metric"]) == ("agent", "score")
    assert "test_claims.py::test_level: score of agent moved" in markdown
    assert float(alarm["shift"].split()[0]) == pytest.approx(20, abs=2)
    for change in ("Edited:** test_claims.py::test_level", "Added:** test_claims.py::test_new"):
        assert change in markdown
    assert "Removed:** test_claims.py::test_old" in markdown
    assert "1 claim of the baseline did not run" in markdown


def test_the_step_summary_has_the_table_and_nothing_that_would_be_a_dead_link(record_of):
    record = record_of(THREE_VERDICTS)
    summary = step_summary(record)
    assert tables(summary)[0] == tables(markdown_of(record))[0]
    assert "](" not in summary
