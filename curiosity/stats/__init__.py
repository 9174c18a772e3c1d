"""Intervals, verdicts, sequential looks and power: pure functions on per-seed values."""

from curiosity.stats.estimands import ALIASES, KINDS, Estimand, estimate
from curiosity.stats.interval import Interval
from curiosity.stats.outsiders import Placing, place
from curiosity.stats.power import seeds_to_settle
from curiosity.stats.ranks import Shift, check_rank_design, detectable_shift, find_shift
from curiosity.stats.rejudging import Evidence
from curiosity.stats.sample import Sample
from curiosity.stats.sequential import FIRST_LOOK, batches, check_seed_count
from curiosity.stats.verdicts import Region, Verdict

__all__ = [
    "ALIASES",
    "FIRST_LOOK",
    "KINDS",
    "Estimand",
    "Evidence",
    "Interval",
    "Placing",
    "Region",
    "Sample",
    "Shift",
    "Verdict",
    "batches",
    "check_rank_design",
    "check_seed_count",
    "detectable_shift",
    "estimate",
    "find_shift",
    "place",
    "seeds_to_settle",
]
