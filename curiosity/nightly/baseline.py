"""A `claims.json` as the reference for a night's fresh seeds."""

import datetime
import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from curiosity import stats
from curiosity.errors import RecordError, SettingError
from curiosity.nightly.edits import edits_since, replaced_arms
from curiosity.record.queries import is_judged, values_at
from curiosity.record.schema import ArmRecord, BaselineRecord, Claim, Comparison, Read, Series
from curiosity.record.storage import read_record
from curiosity.stats.ranks import FAMILY_ALPHA
from curiosity.stats.sample import median, rounding_error
from curiosity.study.seeds import SEEDS_A_NIGHT, first_seed_of
from curiosity.text import format_number


class Baseline:
    """Every number that the baseline's claims read is one comparison of a family.

    Each gets an equal share of the false-alarm rate, whichever claims run. So shards, xdist
    workers and narrower selections need no coordination, and together keep to that rate.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.record = read_record(path)
        self.claims = {claim["id"]: claim for claim in self.record["claims"]}
        self._series: dict[tuple[str, str], Series] = {}
        jobs, arms = self.record["jobs"], self.record["arms"]
        # The values behind an error are no reference. Of several versions of an arm, the newest is.
        judged = filter(is_judged, self.claims.values())
        for claim in sorted(judged, key=lambda claim: jobs[claim["job"]]["started"]):
            for read in claim["reads"]:
                arm = arms[read["arm"]]
                self._series[arm["id"], read["metric"]] = arm["metrics"][read["metric"]]
        if not self._series:
            raise RecordError(f"{path} has no verdict on trained runs, so it is no baseline.")

    @property
    def family(self) -> int:
        return len(self._series)

    def check_design(self, fresh_seeds: int) -> None:
        """Refuse a night on which some comparison could not fire, however large the shift."""
        fewest = min(len(series["seeds"]) for series in self._series.values())
        try:
            stats.check_rank_design(fewest, fresh_seeds, self.family)
        except ValueError as error:
            raise SettingError(
                f"{error} Set the fresh seeds with --claims-seeds N, and record a baseline with "
                "--claims-record-seeds N."
            ) from error

    def first_fresh_seed(self, given: int | None, count: int, night: datetime.date) -> int:
        """The night's own block of seeds, or the next that the baseline has not used."""
        used = {seed for series in self._series.values() for seed in series["seeds"]}
        first = first_seed_of(night) if given is None else given
        while shared := used.intersection(range(first, first + count)):
            if given is not None:
                raise SettingError(
                    f"Fresh seeds {first} to {first + count - 1} overlap the baseline's, at seed "
                    f"{min(shared)}. Choose another --claims-first-seed, or leave it out."
                )
            first += SEEDS_A_NIGHT
        return first

    def describe(self) -> BaselineRecord:
        newest = max(self.record["jobs"].values(), key=lambda job: job["started"])
        return BaselineRecord(
            file=self.path.name,
            commit=newest["commit"],
            false_alarm_rate=FAMILY_ALPHA,
            family=self.family,
            claims=list(self.claims),
            removed=[],
        )

    def annotate(self, claim: Claim, arms: Mapping[str, ArmRecord]) -> None:
        """Add to tonight's claim its comparisons, and how it was edited."""
        before = self.claims.get(claim["id"])
        claim["added"] = before is None
        claim["comparisons"], claim["not_compared"], claim["edits"] = [], [], []
        formerly = {}
        if before:
            # A changed default changes an arm's id. That must not end the arm's comparisons.
            replaced = replaced_arms(before, self.record["arms"], claim, arms)
            formerly = {new["id"]: old["id"] for old, new in replaced}
            claim["edits"] = edits_since(before, claim, replaced, {**self.record["arms"], **arms})
            claim["baseline_verdict"] = before["verdict"]
        for read in claim["reads"]:
            arm = arms[read["arm"]]
            fresh = arm["metrics"][read["metric"]]
            series = self._series.get((formerly.get(arm["id"], arm["id"]), read["metric"]))
            if series is None:
                claim["not_compared"].append(f"{fresh['name']} of {arm['label']}")
            else:
                claim["comparisons"].append(self._compare(read, arm, series, fresh))

    def _compare(self, read: Read, arm: ArmRecord, before: Series, tonight: Series) -> Comparison:
        old = np.array([value for value in before["values"] if not math.isnan(value)])
        new = np.array(values_at(tonight, read["seeds"]))
        shift = stats.find_shift(old, new, self.family)
        pooled = np.concatenate((old, new))
        # A constant that another processor rounds differently outranks every baseline value.
        only_rounding = np.isfinite(pooled).all() and np.ptp(pooled) <= rounding_error(pooled)
        return Comparison(
            arm=arm["id"],
            label=arm["label"],
            metric=tonight["name"],
            metric_id=read["metric"],
            baseline_seeds=len(old),
            seeds=len(new),
            baseline_median=median(old),
            median=median(new),
            shift=float(shift.size),
            shift_in_deviations=shift.standardised if math.isfinite(shift.standardised) else None,
            p_value=shift.p_value,
            threshold=FAMILY_ALPHA / self.family,
            detectable_shift=stats.detectable_shift(len(old), len(new), self.family),
            alarm=bool(shift.alarm and not only_rounding),
        )


def describe_shift(comparison: Comparison) -> str:
    number, deviations = format_number, comparison["shift_in_deviations"]
    size = number(comparison["shift"])
    if deviations is not None:
        size += f" ({number(deviations, 2)} standard deviations)"
    return (
        f"{comparison['metric']} of {comparison['label']} shifted by {size}: its median went from "
        f"{number(comparison['baseline_median'])} to {number(comparison['median'])} "
        f"(p = {comparison['p_value']:.1e}, {comparison['baseline_seeds']} baseline seeds against "
        f"{comparison['seeds']} fresh)"
    )
