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


def test_the_summary_table_comes_first_and_sorts_claims_by_verdict(record_of):
    record = record_of(THREE_VERDICTS)
    markdown = markdown_of(record)
    summary = tables(markdown)[0]
    assert [row["claim"] for row in summary] == [
        "Held",
        "It is positive.",
        "Did not hold",
        "It is negative.",
        "Still open",
        "It is above zero.",
    ]
    finding = record["claims"][2]["findings"][0]
    assert summary[1] == {
        "claim": "It is positive.",
        "published": "99",
        "estimate": f"{finding['estimate']:.1f}",
        "interval": f"{finding['low']:.1f} to {finding['high']:.1f}",
        "seeds": "6",
        "verdict": "✓ supported",
    }
    assert "3 claims: 1 supported, 1 refuted, 1 inconclusive" in markdown
    assert "Published: 99, outside the interval" in markdown
    assert "It is ten." in markdown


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
    assert [row["claim"] for row in tables(markdown)[0]] == ["Held", "It is positive."]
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
    _, held, _, failed = tables(markdown)[0]
    assert held["claim"] == "It is positive. (10; 30; 20 only: lowest and highest)"
    assert [round(float(x), -1) for x in held["estimate"].split("<br>")] == [10, 30]
    assert (failed["claim"], failed["verdict"]) == ("It is positive. (-10 only)", "✗ refuted")
    assert "**H refuted** (always)" in markdown


def test_fidelity_and_the_published_seeds_own_verdict(record_of):
    near, far = [9.0, 10.0, 11.5], [1.0, 1.1, 1.2]
    record = record_of(f"""
        A, B = Arm(train, mean=10).named("a"), Arm(train, mean=20, stream=1).named("b")
        def test_pair(study):
            paper = Published("+9", runs=[{near}, {far}])
            assert study.difference("score", A, B, published=paper).below(0)
        def test_single(study):
            assert study.mean("other", A, published=Published("50", runs=[[50]])).below(9)
    """)
    markdown = markdown_of(record)
    fidelity = table_with(markdown, "agrees")
    assert [(row["arm"], row["metric"], row["agrees"]) for row in fidelity] == [
        ("a", "other", "no"),
        ("a", "score", "yes"),
        ("b", "score", "no"),
    ]
    pair, single = table_with(markdown, "on the published seeds")
    theirs = estimate(Estimand("difference"), [Sample(near), Sample(far)])
    assert pair["interval"] == f"{theirs.low:+.1f} to {theirs.high:+.1f}"
    assert (pair["on the published seeds"], pair["here"]) == ("✗ refuted", "✓ supported")
    assert (single["interval"], single["on the published seeds"]) == ("unbounded", "? inconclusive")


def test_fidelity_counts_seeds_that_the_claim_did_not_need(record_of):
    body = """
        def test_level(study):
            arm = Arm(train, mean=10).named("a")
            study.show("Other", "other", arm, published={"a": [0.5]})
            assert study.mean("score", arm, published=Published("10", runs=[[10]])).above(0)
    """
    record = record_of(body, "--claims-record-seeds", "12")
    assert record["claims"][0]["findings"][0]["seeds"] == 6
    assert [row["seeds"] for row in table_with(markdown_of(record), "agrees")] == ["12", "12"]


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
