"""A `claims.json` as the reference for a night's fresh seeds."""

import datetime
from pathlib import Path

from curiosity import stats
from curiosity.errors import RecordError, SettingError
from curiosity.record.queries import is_judged
from curiosity.record.schema import BaselineRecord
from curiosity.record.storage import read_record
from curiosity.stats.alarms import QUESTION_ALPHA
from curiosity.stats.ranks import FAMILY_ALPHA
from curiosity.study.seeds import SEEDS_A_NIGHT, first_seed_of


class Baseline:
    """Every number that the baseline's claims read is one comparison of a family.

    Each gets an equal share of the false-alarm rate, whichever claims run, and so does each
    supported finding. So shards, xdist workers and narrower selections need no coordination, and
    together keep to that rate.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.record = read_record(path)
        self.claims = {claim["id"]: claim for claim in self.record["claims"]}
        judged = [*filter(is_judged, self.claims.values())]  # the values behind an error are none
        self.series = {
            (read["arm"], read["metric"]): self.record["arms"][read["arm"]]["metrics"][
                read["metric"]
            ]
            for claim in judged
            for read in claim["reads"]
        }
        if not self.series:
            raise RecordError(f"{path} has no verdict on trained runs, so it is no baseline.")
        self.family = len(self.series)
        self.supported = sum(f["verdict"] == "supported" for c in judged for f in c["findings"])

    def check_design(self, fresh_seeds: int) -> None:
        """Refuse a night on which some comparison could not fire, however large the shift."""
        fewest = min(len(series["seeds"]) for series in self.series.values())
        try:
            stats.check_rank_design(fewest, fresh_seeds, self.family, QUESTION_ALPHA)
        except ValueError as error:
            raise SettingError(
                f"{error} Set the fresh seeds with --claims-seeds N, and record a baseline with "
                "--claims-record-seeds N."
            ) from error

    def first_fresh_seed(self, given: int | None, count: int, night: datetime.date) -> int:
        """The night's own block of seeds, or the next that the baseline has not used."""
        used = {seed for series in self.series.values() for seed in series["seeds"]}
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
