import math

import numpy as np
import pandas as pd
import pytest

from curiosity import Arm, Study, read_results
from curiosity.curves import AreaUnder, Final, MeanOfLast, StepsToReach
from curiosity.study.metric import Metric

STEPS, VALUES = np.array([10, 20, 60, 100]), np.array([0.0, 8, 2, 6])

EXPECTED = [
    (lambda **steps: Final("r", **steps), "", 6),
    (lambda **steps: MeanOfLast("r", points=2, **steps), "--last 2", 4),
    (lambda **steps: MeanOfLast("r", span=81, **steps), "--last-steps 81", 16 / 3),
    (lambda **steps: MeanOfLast("r", share=0.4, **steps), "--last 40%", 6),
    (lambda **steps: MeanOfLast("r", share=1, **steps), "--last 100%", 4),
    (lambda **steps: AreaUnder("r", **steps), "--area", (40 + 200 + 160) / 90),
    (lambda **steps: StepsToReach("r", 8, **steps), "--steps-to 8", 20),
    (lambda **steps: StepsToReach("r", 5, points=2, **steps), "--steps-to 5 --smooth 2", 60),
    (lambda **steps: StepsToReach("r", 1, falling=True, **steps), "--steps-to 1 --falling", 10),
    (lambda **steps: StepsToReach("r", 9, **steps), "--steps-to 9", math.inf),
]


def learner(seed):
    return {"r": VALUES, "at": STEPS, "seed": seed}


def frame(values=VALUES):
    return pd.DataFrame({"arm": "A", "seed": 0, "step": STEPS, "r": values})


@pytest.mark.parametrize(("metric", "flags", "expected"), EXPECTED, ids=[e[1] for e in EXPECTED])
def test_runs_files_and_flags_agree(compare, metric, flags, expected):
    assert metric(steps="at")(learner(0)) == pytest.approx(expected)
    assert read_results(frame())["A"].values(metric(steps="at")) == pytest.approx([expected])
    frame().to_csv("t.csv", index=False)
    ((value,),) = compare.values(f"t.csv A --estimand median --above 0 {flags}")
    assert value == pytest.approx(expected)


def test_a_curve_metric_is_a_claim_s_metric_on_a_trained_arm(compare):
    with Study() as study:
        assert study.values(StepsToReach("r", 8, steps="at"), Arm(learner), [0]) == [20]


def test_each_metric_has_its_own_name_and_identity():
    metrics = [Metric(metric()) for metric, _, _ in EXPECTED]
    assert len({m.id for m in metrics}) == len({m.name for m in metrics}) == len(EXPECTED)
    assert Metric(AreaUnder("r")).id == Metric(AreaUnder("r")).id != Metric(AreaUnder("q")).id
    assert metrics[-1].name == "steps until r reaches 9"


def test_without_steps_the_points_are_counted():
    assert StepsToReach("r", 8)({"r": 6, "r_curve": VALUES}) == 2


def test_an_arm_s_identity_follows_its_whole_curves():
    assert read_results(frame())["A"].id != read_results(frame([1, 8, 2, 6]))["A"].id


def test_a_nan_on_the_way_is_not_skipped():
    run = {"r": [0, math.nan, 9]}
    assert np.isnan([AreaUnder("r")(run), StepsToReach("r", 5)(run)]).all()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: AreaUnder("r")({"r": 3}), "one number"),
        (lambda: AreaUnder("r")({"r": [3]}), "one step only"),
        (lambda: AreaUnder("rr")({"r": VALUES}), "Did you mean 'r'"),
        (lambda: AreaUnder("r", steps="at")({"r": VALUES, "at": [1]}), "one step for each"),
        (lambda: MeanOfLast("r"), "one of points, span and share"),
        (lambda: MeanOfLast("r", share=10), "at most 1"),
        (lambda: StepsToReach("r", math.nan), "finite"),
    ],
)
def test_a_mistake_is_named(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()
