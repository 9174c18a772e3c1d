"""Claims in a TestCase, or split into subtests, fail as they would in pytest."""

import pytest

CASE = """
    import unittest

    {marker}
    class TestIt(unittest.TestCase):
        @pytest.fixture(autouse=True)
        def _study(self, study):
            self.score = study.median("score", Arm(train, mean=9))

        def test_it(self):
            {body}
"""
KNOWN = '@pytest.mark.finding("refuted", reason="known")'
EACH = "for x in {}:\n                with self.subTest(): self.assertTrue(self.score.above(x))"


@pytest.mark.parametrize(
    ("body", "marker", "verdict", "passes"),
    [
        ("self.assertTrue(self.score.above(0))", "", "supported", True),
        ("self.assertTrue(self.score.above(20))", "", "refuted", False),
        ("self.assertTrue(self.score.above(20))", KNOWN, "refuted", True),
        ("self.assertTrue(self.score.above(0)); self.assertEqual(1, 2)", "", "error", False),
        ("self.assertTrue(self.score.above(0)); 1 / 0", KNOWN, "error", False),
        (EACH.format([0, 1]), "", "supported", True),
        (EACH.format([20, 0]), "", "refuted", False),
    ],
)
def test_a_test_case(project, body, marker, verdict, passes):
    project.write(CASE.format(body=body, marker=marker))
    assert (project.run("--claims-report=out").ret == 0) == passes
    assert project.verdicts() == {"it": verdict}


@pytest.mark.parametrize(
    ("bounds", "marker", "verdict", "passes"),
    [
        ("0, 1", "", "supported", True),
        ("20, 0", "", "refuted", False),
        ("20, 0", KNOWN, "refuted", True),
        ("20, None", KNOWN, "error", False),
    ],
)
def test_subtests(project, bounds, marker, verdict, passes):
    project.write(f"""
        {marker}
        def test_it(study, subtests):
            for bound in ({bounds}):
                with subtests.test(bound=bound):
                    assert study.median("score", Arm(train, mean=9)).above(bound + 0)
    """)
    assert (project.run("--claims-report=out").ret == 0) == passes
    assert project.verdicts() == {"it": verdict}
