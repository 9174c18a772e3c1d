"""Intervals, verdicts, sequential looks and power: pure functions on per-seed values."""

from curiosity.stats.estimands import ALIASES, KINDS, Estimand, estimate
from curiosity.stats.groups import Evidence, overall_verdict
from curiosity.stats.interval import Interval
from curiosity.stats.power import describe_seeds_to_settle, seeds_to_settle
from curiosity.stats.ranks import Shift, check_rank_design, detectable_shift, find_shift
from curiosity.stats.sample import Sample
from curiosity.stats.sequential import FIRST_LOOK, Look, looks
from curiosity.stats.student import mean_band, prediction_interval
from curiosity.stats.verdicts import Region, Verdict

__all__ = [
    "ALIASES",
    "FIRST_LOOK",
    "KINDS",
    "Estimand",
    "Evidence",
    "Interval",
    "Look",
    "Region",
    "Sample",
    "Shift",
    "Verdict",
    "check_rank_design",
    "describe_seeds_to_settle",
    "detectable_shift",
    "estimate",
    "find_shift",
    "looks",
    "mean_band",
    "overall_verdict",
    "prediction_interval",
    "seeds_to_settle",
]
