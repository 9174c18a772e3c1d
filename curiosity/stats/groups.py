"""One verdict for a hypothesis that was tested in several cells."""

from collections.abc import Sequence
from typing import NamedTuple

from curiosity.stats.estimands import Estimand, estimate
from curiosity.stats.sample import Sample
from curiosity.stats.verdicts import Region, Verdict


class Evidence(NamedTuple):
    """A finding as it stood at its last look, with that look's level."""

    estimand: Estimand
    samples: Sequence[Sample]
    level: float
    region: Region

    def verdict(self, shared_by: int = 1) -> Verdict:
        level = self.level if shared_by == 1 else 1 - (1 - self.level) / shared_by
        return self.region.judge(estimate(self.estimand, self.samples, level))


def overall_verdict(cells: Sequence[Evidence]) -> Verdict:
    """Support needs every cell, so it needs no correction. One cell can refute, so that does."""
    if cells and all(cell.verdict() is Verdict.SUPPORTED for cell in cells):
        return Verdict.SUPPORTED
    if any(cell.verdict(shared_by=len(cells)) is Verdict.REFUTED for cell in cells):
        return Verdict.REFUTED
    return Verdict.INCONCLUSIVE
