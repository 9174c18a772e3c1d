"""A night's values: the baseline's where retraining repeats them, and fresh ones elsewhere."""

from collections.abc import Sequence
from functools import partial

from curiosity.arm import Arm
from curiosity.nightly.retraining import Retrained, Retrainer
from curiosity.record.counterparts import Counterparts, series_in
from curiosity.record.schema import Check, Record, Series
from curiosity.study.metric import Metric
from curiosity.study.origins import identity_of, untrained
from curiosity.study.replayed import excerpt, first_shared_seed, has, seeds_in_a_row
from curiosity.study.sources import Column, TrainedValues


class NightValues:
    """For one claim. Without a `retrainer`, every arm gets fresh seeds."""

    def __init__(
        self, baseline: Record, claim_id: str, training: TrainedValues, retrainer: Retrainer | None
    ) -> None:
        self._arms, self._training, self._retrainer = baseline["arms"], training, retrainer
        self._counterparts = Counterparts(baseline, claim_id)
        self.checks: dict[str, Check] = {}
        """By tonight's key, as is `formerly`."""
        self.formerly: dict[str, str] = {}

    def columns(
        self, metric: Metric, arms: Sequence[Arm], seeds: Sequence[int], ahead: Sequence[int]
    ) -> list[Column]:
        same = self._unchanged(metric, arms)
        if all(found and has(self._arms[found.check["arm"]], metric, seeds) for found in same):
            return [
                self._recorded_column(metric, arm, found, seeds)
                for arm, found in zip(arms, same, strict=True)
                if found
            ]
        columns = self._training.columns(metric, arms, seeds, ahead)
        for place, (arm, found) in enumerate(zip(arms, same, strict=True)):
            if found:  # one key for all its values, whichever files each seed read
                columns[place] = Column(found.key, columns[place].arm)
            if key := self._key(metric, arm):
                self.formerly[columns[place].key] = key
        return columns

    def start(self, metric: Metric, arms: Sequence[Arm]) -> int | None:
        series = [self._series(metric, found) for found in self._unchanged(metric, arms)]
        return first_shared_seed([*filter(None, series)]) if all(series) else None

    def recorded(self, metric: Metric, arm: Arm, first_seed: int) -> int | None:
        series = self._series(metric, *self._unchanged(metric, [arm]))
        return (series and seeds_in_a_row(series, first_seed)) or None

    def series(self, key: str, metric_id: str) -> Series | None:
        is_same = key in self.checks and self.checks[key]["outcome"] == "same"
        return self._arms[self.formerly[key]]["metrics"].get(metric_id) if is_same else None

    def _key(self, metric: Metric, arm: Arm) -> str | None:
        now = untrained(arm)
        return self._counterparts.nearest(
            now, partial(identity_of, arm), lambda was: has(was, metric, ())
        )

    def _unchanged(self, metric: Metric, arms: Sequence[Arm]) -> list[Retrained | None]:
        if self._retrainer is None:
            return [None] * len(arms)
        keys = [self._key(metric, arm) for arm in arms]
        pairs = [(arm, key) for arm, key in zip(arms, keys, strict=True) if key]
        retrained = self._retrainer.retrain(metric, pairs)
        for found in retrained:
            self.checks[found.key], self.formerly[found.key] = found.check, found.check["arm"]
        same = (found if found.is_same else None for found in retrained)
        return [next(same) if key else None for key in keys]

    def _series(self, metric: Metric, found: Retrained | None) -> Series | None:
        recorded = found and series_in(self._arms[found.check["arm"]], metric.id)
        return recorded[1] if recorded else None

    def _recorded_column(
        self, metric: Metric, arm: Arm, found: Retrained, seeds: Sequence[int]
    ) -> Column:
        series = self._series(metric, found)
        assert series
        was = excerpt(self._arms[found.check["arm"]], metric, series, seeds)
        now = found.arm | {"label": arm.label, "runs": was["runs"], "metrics": was["metrics"]}
        now["digests"] = {seed: was["digests"][seed] for seed in was["runs"]}
        return Column(found.key, now)
