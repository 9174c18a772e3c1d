"""Verdicts, the finding marker, and what the terminal, JUnit and the step summary show."""

import subprocess
import sys
from xml.etree import ElementTree

import pytest

from curiosity.record.groups import group_verdicts
from curiosity.record.queries import values_of, x_of
from curiosity.record.storage import read_record

LINES = {
    "supported": "assert study.mean('score', Arm(train, mean=9)).above(0)",
    "refuted": "assert study.mean('score', Arm(train, mean=9)).below(0)",
    "inconclusive": "assert study.mean('score', Arm(train), max_seeds=6).above(0)",
}


@pytest.mark.parametrize(
    ("expected", "verdict", "outcome"),
    [
        (None, "supported", "passed"),
        (None, "refuted", "failed"),
        (None, "inconclusive", "failed"),
        ("refuted", "supported", "failed"),
        ("refuted", "refuted", "xfailed"),
        ("refuted", "inconclusive", "xfailed"),
        ("inconclusive", "supported", "passed"),
        ("inconclusive", "refuted", "xfailed"),
        ("inconclusive", "inconclusive", "xfailed"),
    ],
)
def test_the_marker_sets_the_outcome_but_never_the_verdict(project, expected, verdict, outcome):
    marker = f"@pytest.mark.finding({expected!r}, reason='why')" if expected else ""
    project.claim(LINES[verdict], marker=marker)
    result = project.run("--claims-report=out", "--strict-markers")
    result.assert_outcomes(**{outcome: 1})
    assert result.ret == (outcome == "failed")
    assert project.verdicts() == {"it": verdict}


@pytest.mark.parametrize("arguments", ["'supported', reason='x'", "'refuted'", "reason='x'"])
def test_a_malformed_marker_is_refused_before_training(project, arguments):
    project.claim(LINES["refuted"], marker=f"@pytest.mark.finding({arguments})")
    result = project.run()
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines(["*Write the marker as*"])
    assert not (project.path / ".curiosity").exists()


def test_the_marker_does_not_hide_a_plain_assertion_or_a_broken_fixture(project):
    project.write("""
        pytestmark = [pytest.mark.claims, pytest.mark.finding("refuted", reason="why")]

        @pytest.fixture
        def broken():
            raise RuntimeError("no GPU")

        def test_plain(study):
            finding = study.mean("score", Arm(train, mean=9)).below(0)
            assert 1 == 2
            assert finding

        def test_fixture(study, broken):
            pass

        @pytest.mark.skip
        def test_skipped(study):
            pass
    """)
    project.run("--claims-report=out").assert_outcomes(failed=1, errors=1, skipped=1)
    assert project.verdicts() == {"plain": "error", "fixture": "error"}


def test_each_verdict_is_printed_when_reached_and_a_table_closes_the_run(project):
    project.write("".join(f"def test_{name}(study):\n    {LINES[name]}\n" for name in LINES))
    project.run().stdout.fnmatch_lines(
        [
            "  supported: supported: * [[]*, *], claimed above 0, 6 seeds",
            "  refuted: refuted: *",
            "  inconclusive: inconclusive: *",
            "*= FAILURES =*",
            "  No part of the interval is below 0 *",
            "  Only part of the interval is above 0 *",
            "*seeds*would settle it*",
            "*= claims =*",
            "verdict*claim*estimate*region*seeds",
            "supported *above 0*6",
            "1 supported, 1 refuted, 1 inconclusive. They rest on 12 runs*",
        ]
    )


def test_every_finding_of_a_test_is_judged_and_reaches_junit_and_the_step_summary(
    project, monkeypatch
):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(project.path / "summary.md"))
    (project.path / "summary.md").write_text("an earlier step\n")
    project.claim(
        '"""Both ends hold."""',
        "mean = study.mean('score', Arm(train, mean=9))",
        "assert all([mean.below(0), mean.above(1)])",
    )
    project.run(
        "--claims-report=out", "--junitxml=junit.xml", "-ojunit_family=xunit1"
    ).assert_outcomes(failed=1)
    properties = ElementTree.parse(project.path / "junit.xml").iter("property")
    found = {element.get("name"): element.get("value") for element in properties}
    assert [found[name] for name in ("claim_verdict", "verdict", "verdict_2")] == [
        "refuted",
        "refuted",
        "supported",
    ]
    for name in ("estimate", "low", "high"):
        assert float(found[name]) == project.finding()[name]
    summary = (project.path / "summary.md").read_text()
    assert summary.startswith("an earlier step\n")
    assert "Both ends hold" in summary


def test_the_record_holds_the_claim_its_values_and_its_provenance(project):
    project.pytester.makeconftest("def pytest_claims_describe(): return 'Ours', 'Read on.'")
    project.write('''
        @pytest.mark.parametrize("mean", [9], ids=["high"])
        def test_it(study, mean):
            """The score is
            high.

            More detail."""
            arm = Arm(train, mean=mean).named("A")
            study.show("Learning", "curve", arm, x="steps")
            figure = Published("about 9", value=9)
            assert study.mean("score", arm, published=figure, max_seeds=8).below(0)
    ''')
    project.run("--claims-report=out", "--claims-first-seed=100")
    record = read_record(project.path / "out" / "claims.json")
    (claim,), (job,), (arm,) = record["claims"], record["jobs"].values(), record["arms"].values()
    assert (record["format"], record["title"]) == (2, "Ours")
    assert claim["id"] == "test_claims.py::test_it[high]"
    assert (claim["statement"], claim["details"]) == ("The score is high.", "More detail.")
    (finding,), seeds = claim["findings"], list(range(100, 106))
    assert finding["arms"][0]["seeds"] == seeds
    assert finding["estimate"] == pytest.approx(sum(finding["arms"][0]["values"]) / 6)
    assert finding["published"]["contained"] is True
    assert [finding["design"][key] for key in ("min_seeds", "max_seeds", "first_seed")] == [
        6,
        8,
        100,
    ]
    assert arm["settings"] == {"mean": 9, "spread": 1.0, "stream": 0}
    assert list(arm["runs"]) == list(map(str, seeds))
    assert job["processor"] and {"python", "numpy"} <= job["versions"].keys()
    # The exhibit is there although the assert failed.
    ((series,),) = [exhibit["series"] for exhibit in claim["exhibits"]]
    assert [len(curve) for curve in values_of(record, series)] == [4] * 6
    assert x_of(record, series) == [[10, 20, 30, 40]] * 6


@pytest.mark.parametrize(
    ("means", "selection", "overall"),
    [
        ([9, 8], "", "supported"),
        ([9, 8], "9", "incomplete"),
        ([9, -8], "", "refuted"),
        ([9, -8], "8", "refuted"),
        ([9, 0], "", "inconclusive"),
    ],
)
def test_a_group_gets_one_verdict(project, means, selection, overall):
    project.write(f"""
        @pytest.mark.claim_group("H1", cells=2)
        @pytest.mark.parametrize("mean", {means})
        def test_it(study, mean):
            assert study.mean("score", Arm(train, mean=mean), max_seeds=12).above(0)
    """)
    result = project.run("--claims-report=out", "-k", selection)
    ((group, verdict, _),) = group_verdicts(read_record(project.path / "out" / "claims.json"))
    assert (group["name"], verdict) == ("H1", overall)
    result.stdout.fnmatch_lines([f"{overall} *H1, overall"])


def test_a_claim_on_a_result_file_is_recorded_and_says_what_would_settle_it(project):
    (project.path / "runs.csv").write_text("A,B\n1.5,1.1\n2.5,2.2\n3.5,0.3\n4.5,\n")
    project.claim(
        "arms = read_results('runs.csv')",
        "assert study.difference('score', arms['A'], arms['B'], label=7, published=1.5).above(0)",
    )
    project.run("--claims-report=out").assert_outcomes(failed=1)
    finding = project.finding()
    assert [arm["values"] for arm in finding["arms"]] == [[1.5, 2.5, 3.5, 4.5], [1.1, 2.2, 0.3]]
    assert (finding["verdict"], finding["design"]["paired"]) == ("inconclusive", False)
    assert finding["seeds_needed"] > 3
    assert not (project.path / ".curiosity").exists()


def test_the_commit_is_recorded_and_only_edits_outside_the_report_make_it_dirty(project):
    def git(*arguments):
        identity = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
        return subprocess.check_output(["git", *identity, *arguments], text=True).strip()

    def provenance():
        project.run("--claims-report=out")
        (job,) = project.record()["jobs"].values()
        return job["commit"], job["dirty"]

    project.claim(LINES["supported"])
    git("init")
    assert provenance() == (None, False)
    git("add", "test_claims.py", "out/claims.json")
    git("commit", "--no-gpg-sign", "-m", "First")
    provenance()
    assert provenance() == (git("rev-parse", "HEAD"), False)
    project.claim(LINES["refuted"])
    assert provenance() == (git("rev-parse", "HEAD"), True)


def test_other_projects_are_left_alone(project):
    project.pytester.makepyfile("""
        import pytest

        @pytest.fixture
        def study():
            return "optuna's, say"

        def test_plain(study):
            assert study

        @pytest.mark.xfail
        def test_known():
            assert False
    """)
    result = project.run("--claims-report=out")
    result.assert_outcomes(passed=1, xfailed=1)
    assert "claims" not in result.stdout.str().replace("curiosity-claims", "")
    assert not (project.path / "out").exists()


def test_a_run_without_claims_imports_nothing_heavy(tmp_path):
    (tmp_path / "test_light.py").write_text(
        "import sys\n"
        "def test_light():\n"
        "    assert 'curiosity.plugin' in sys.modules\n"
        "    heavy = {'numpy', 'scipy', 'pandas', 'matplotlib', 'numba', 'torch', 'rich'}\n"
        "    assert not heavy & sys.modules.keys()\n"
    )
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "-pcuriosity.plugin"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
