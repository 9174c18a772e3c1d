"""A finding's values, ready to be judged again."""

from collections.abc import Sequence
from typing import NamedTuple

from curiosity.stats.estimands import Estimand, estimate
from curiosity.stats.sample import Sample
from curiosity.stats.verdicts import Region, Verdict


class Evidence(NamedTuple):
    estimand: Estimand
    samples: Sequence[Sample]
    level: float
    region: Region

    def verdict(self, shared_by: int = 1) -> Verdict:
        """With the error rate divided among so many findings."""
        level = 1 - (1 - self.level) / shared_by
        return self.region.judge(estimate(self.estimand, self.samples, level))
