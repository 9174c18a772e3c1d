"""Values from a `claims.json`. Nothing is trained, and nothing is made up."""

import itertools
from collections.abc import Sequence
from functools import partial

from curiosity.arm import Arm
from curiosity.errors import ReplayError
from curiosity.record.changes import changed_settings, changed_setup
from curiosity.record.counterparts import Counterparts, series_in
from curiosity.record.queries import values_at
from curiosity.record.schema import ArmRecord, Record, Series
from curiosity.study.metric import Metric
from curiosity.study.origins import changed_data, identity_of, untrained
from curiosity.study.seeds import FIRST_PILOT_SEED
from curiosity.study.sources import Column


class ReplayedValues:
    """For one claim. `fresh_from` is the first fresh seed of the night that recorded it, if any."""

    verb = "replay"

    def __init__(
        self, record: Record, file: str, claim_id: str, fresh_from: int | None = None
    ) -> None:
        self.arms, self._file, self._fresh_from = record["arms"], file, fresh_from
        self.counterparts = Counterparts(record, claim_id)

    def columns(
        self, metric: Metric, arms: Sequence[Arm], seeds: Sequence[int], ahead: Sequence[int]
    ) -> list[Column]:
        return [self._column(metric, arm, seeds) for arm in arms]

    def start(self, metric: Metric, arms: Sequence[Arm]) -> int | None:
        if self._fresh_from is None:
            return None
        series = [self._find(metric, arm)[1] for arm in arms]
        are_fresh = all(self._fresh_from in each["seeds"] for each in series)
        return None if are_fresh else first_shared_seed(series)

    def recorded(self, metric: Metric, arm: Arm, first_seed: int) -> int:
        return seeds_in_a_row(self._find(metric, arm)[1], first_seed)

    def series(self, key: str, metric_id: str) -> Series | None:
        return self.arms[key]["metrics"].get(metric_id) if key in self.arms else None

    def key(self, metric: Metric, arm: Arm, seeds: Sequence[int]) -> str:
        now = untrained(arm)
        key = self.counterparts.same(
            now, partial(identity_of, arm), lambda was: has(was, metric, seeds)
        )
        if key is None:
            raise self.lacks_arm(now)
        if changed := changed_data(arm, self.arms[key]):
            raise self._lacks(f"arm {arm.label!r} with these inputs: {', '.join(changed)} changed")
        return key

    def lacks_arm(self, arm: ArmRecord) -> ReplayError:
        changes = [
            changed_settings(was["settings"], arm["settings"]) + changed_setup(was, arm)
            for was in self.arms.values()
            if was["function"] == arm["function"]
        ]
        nearest = min(changes, key=len, default=None)
        hint = f" (from the nearest recorded arm: {'; '.join(nearest)})" if nearest else ""
        return self._lacks(f"arm {arm['label']!r} with these settings{hint}")

    def _find(self, metric: Metric, arm: Arm, seeds: Sequence[int] = ()) -> tuple[str, Series]:
        key = self.key(metric, arm, seeds)
        if found := series_in(self.arms[key], metric.id):
            return key, found[1]
        names = {series["name"] for series in self.arms[key]["metrics"].values()}
        raise self._lacks(
            f"metric {metric.name!r} of arm {arm.label!r}, "
            + (
                "as it is now defined: its code, or a value that it uses, differs"
                if metric.name in names
                else f"which has: {', '.join(sorted(names))}"
            )
        )

    def _column(self, metric: Metric, arm: Arm, seeds: Sequence[int]) -> Column:
        key, series = self._find(metric, arm, seeds)
        if missing := sorted(set(seeds) - set(series["seeds"])):
            raise self._lacks(
                f"{len(missing)} of the {len(seeds)} seeds needed for {metric.name!r} of arm "
                f"{arm.label!r}: seed {missing[0]} is the first that is missing"
            )
        return Column(key, excerpt(self.arms[key], metric, series, seeds) | {"label": arm.label})

    def _lacks(self, what: str) -> ReplayError:
        return ReplayError(f"Cannot {self.verb}: {self._file} lacks {what}.")


def has(recorded: ArmRecord, metric: Metric, seeds: Sequence[int]) -> bool:
    found = series_in(recorded, metric.id)
    return found is not None and set(seeds) <= set(found[1]["seeds"])


def excerpt(recorded: ArmRecord, metric: Metric, series: Series, seeds: Sequence[int]) -> ArmRecord:
    record = recorded.copy()
    record["runs"] = {str(seed): recorded["runs"][str(seed)] for seed in seeds}
    values = values_at(series, seeds)
    record["metrics"] = {metric.id: Series(name=metric.name, seeds=list(seeds), values=values)}
    return record


def first_shared_seed(series: Sequence[Series]) -> int | None:
    shared = set.intersection(*({int(seed) for seed in each["seeds"]} for each in series))
    return min((seed for seed in shared if seed < FIRST_PILOT_SEED), default=None)


def seeds_in_a_row(series: Series, first_seed: int) -> int:
    seeds = set(series["seeds"])
    return next(count for count in itertools.count() if first_seed + count not in seeds)
