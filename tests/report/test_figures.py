import numpy as np
import pytest
from matplotlib.text import Text
from PIL import Image

from curiosity.errors import SettingError
from curiosity.record.hints import check_hints
from curiosity.record.queries import values_of
from curiosity.report.figures import intervals, png
from curiosity.report.figures.gallery import Gallery
from curiosity.report.figures.marks import strip
from curiosity.report.figures.sheet import Ruler
from curiosity.report.numbers import Scale
from curiosity.report.render import render, write_report
from curiosity.report.shown import on_common_axis

CURVE = """
def test_it(study):
    study.show("Curve", lambda run: np.exp(run["curve"]), Arm(train), x="steps", log=True)
    assert study.mean("score", Arm(train)).above(-9)
"""


def test_a_log_curve_has_the_median_and_the_geometric_mean_of_the_seeds(record_of):
    record, gallery = record_of(CURVE), Gallery()
    render(record, gallery)
    (curve,) = gallery.figures["it-curves"][1]["panels"][0]["curves"]
    seeds = values_of(record, record["claims"][0]["exhibits"][0]["series"][0])
    assert curve["x"] == [10, 20, 30, 40]
    assert curve["middle"] == pytest.approx(np.median(seeds, axis=0))
    assert curve["mean"] == pytest.approx(np.prod(seeds, axis=0) ** (1 / len(seeds)))


def test_curves_on_different_axes_are_compared_where_all_of_them_exist():
    x, curves = on_common_axis([[0, 1, 2, 3], [10, 30]], [[0, 1, 2, 3], [0.5, 2.5]])
    assert x.tolist() == [1, 2]
    assert curves.tolist() == [[1, 2], [15, 25]]


def test_a_ruler_keeps_finite_values_inside_and_puts_infinite_ones_at_its_ends():
    ruler = Ruler(100, 200, [1, 3, np.inf, None])
    assert ruler(2) == pytest.approx(150)
    assert 100 == ruler(-np.inf) < ruler(1) < ruler(3) < ruler(np.inf) == 200


@pytest.mark.parametrize(
    ("neighbour", "tallies"), [([0, 1], ["3 of 3 seeds", "1 of 2 seeds"]), ([0.98, 1], [])]
)
def test_an_arm_at_the_ceiling_is_tallied_only_among_other_outcomes_of_0_and_1(neighbour, tallies):
    strips = [strip("arm", "share", Scale.of("%"), runs, []) for runs in ([1, 1, 1], neighbour)]
    words = [text.get_text() for text in intervals.seeds(strips).findobj(Text)]
    assert [word for word in words if word.endswith(" seeds")] == tallies


def test_only_changed_figures_are_drawn_and_only_ours_are_deleted(record_of, tmp_path, monkeypatch):
    record, figures, drawn = record_of(CURVE), tmp_path / "figures", []
    write_report(record, tmp_path)
    Image.new("RGB", (1, 1)).save(figures / "mine.png")
    draw = png.draw_png
    monkeypatch.setattr(
        "curiosity.report.figures.gallery.draw_png",
        lambda kind, *rest: drawn.append(kind) or draw(kind, *rest),
    )

    write_report(record, tmp_path)
    assert drawn == []

    record["claims"][0]["findings"][0]["arms"][0]["values"][0] += 1
    record["claims"][0]["exhibits"] = []
    (figures / "forest.png").write_bytes((figures / "forest.png").read_bytes()[:2000])
    write_report(record, tmp_path)
    assert drawn == ["forest", "findings"]
    assert sorted(path.name for path in figures.iterdir()) == ["forest.png", "it.png", "mine.png"]


@pytest.mark.filterwarnings("error")
def test_awkward_values_are_drawn(record_of, tmp_path):
    record = record_of("""
        def odd(seed):
            grid = np.full((2, 3), float(seed))
            grid[0, 0] = np.nan
            return {
                "never": np.inf if seed else 3.0, "flat": 2.0, "grid": grid,
                "ragged": np.arange(seed + 1.0), "blank": [np.nan, np.inf], "empty": [],
                "uneven": np.ones((seed + 1, 2)),
            }
        def test_it(study):
            for metric in ("ragged", "blank", "empty", "grid", "uneven", "never"):
                study.show(metric, metric, Arm(odd), log=True, centre=1)
            findings = [
                study.median("never", Arm(odd), max_seeds=6).above(1),
                study.mean("flat", Arm(odd), max_seeds=6).above(2),
                study.mean("score", Arm(train), max_seeds=1).above(0),
            ]
            assert all(findings)
    """)
    markdown = write_report(record, tmp_path).read_text(encoding="utf-8")
    assert len(record["claims"][0]["findings"]) == 3
    assert "differ in shape" in markdown
    assert markdown.count("![") == len(list((tmp_path / "figures").iterdir())) == 6


@pytest.mark.parametrize(
    ("hints", "message"),
    [({"ylable": "x"}, "Did you mean 'ylabel'"), ({"lines": [1]}, "must be {name: height}")],
)
def test_a_hint_that_cannot_be_used_is_refused(hints, message):
    with pytest.raises(SettingError, match=message):
        check_hints(hints)
