"""Very long curves, and labels that hold control codes."""

import pytest

from curiosity.cli import main
from curiosity.record.queries import values_of, x_of
from curiosity.record.storage import read_record


@pytest.mark.parametrize("axis", ["", "x='curve'"])
def test_a_long_curve_is_judged_whole_and_recorded_thinned(project, axis):
    project.write(f"""
        def long(seed):
            steps = np.arange(50_000)
            return {{"curve": steps, "spiked": np.where(steps == 7, 9 + seed, 0)}}

        def test_it(study):
            study.show("Curve", "curve", Arm(long), {axis})
            assert study.median(lambda run: run["spiked"].max(), Arm(long)).above(8)
    """)
    project.run("--claims-report=out").assert_outcomes(passed=1)
    project.run("--claims-replay=out/claims.json", "--claims-report=again")
    for folder in ("out", "again"):
        record = read_record(project.path / folder / "claims.json")
        (series,) = record["claims"][0]["exhibits"][0]["series"]
        curve = values_of(record, series)[0]
        assert (len(curve), curve[0], curve[-1]) == (1000, 0, 49_999)
        assert x_of(record, series)[0] == curve


def test_control_codes_never_reach_the_terminal_or_break_a_figure(project, monkeypatch, capsys):
    project.write(r"""
        ODD = "a\x1b[2J\udc80"

        def test_it(study):
            arm = Arm(train).named(ODD)
            study.show(ODD, "curve", {ODD: arm}, xlabel=ODD, unit=ODD, lines={ODD: 0})
            score = study.median("score", arm, label=ODD, unit=ODD, published=ODD, max_seeds=8)
            assert score.above(-9) and score.above(0)

        def test_error(study):
            assert study.median("typo", Arm(train).named(ODD)).above(0)
    """)
    output = project.run("--claims-report=out").stdout.str()
    assert r"a\x1b[2J\udc80" in output and "\x1b" not in output
    monkeypatch.undo()  # with real figures
    folder = project.path / "out"
    assert main(["report", str(folder)]) == main(["plan", str(folder / "claims.json")]) == 0
    assert "\x1b" not in capsys.readouterr().out + (folder / "claims.md").read_text()
    assert len(list(folder.glob("figures/*.png"))) == 3
