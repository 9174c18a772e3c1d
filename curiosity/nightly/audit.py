"""An audit: a replay that first retrains one recorded seed of each arm."""

from collections.abc import Sequence
from functools import partial

from curiosity.arm import Arm
from curiosity.errors import ClaimError, SettingError
from curiosity.nightly.retraining import Retrainer
from curiosity.record.schema import Check, Record
from curiosity.record.wording import describe_check
from curiosity.study.metric import Metric
from curiosity.study.origins import identity_of, untrained
from curiosity.study.replayed import ReplayedValues, has
from curiosity.study.sources import Column


def check_retrained_run(record: Record, key: str, seed: int) -> None:
    if key not in record["arms"] or str(seed) not in record["arms"][key]["runs"]:
        raise SettingError(f"--claims-retrain: the record has no seed {seed} of an arm {key!r}.")


class AuditedValues(ReplayedValues):
    """For one claim. With `only`, just the recorded arm with that key is retrained."""

    verb = "audit"

    def __init__(
        self,
        record: Record,
        file: str,
        claim_id: str,
        fresh_from: int | None,
        retrainer: Retrainer,
        only: str | None,
    ) -> None:
        super().__init__(record, file, claim_id, fresh_from)
        self._retrainer, self._only = retrainer, only
        self.checks: dict[str, Check] = {}

    def key(self, metric: Metric, arm: Arm, seeds: Sequence[int]) -> str:
        """An edited arm may stand for the recorded one, as retraining puts that to the test."""
        now = untrained(arm)
        key = self.counterparts.nearest(
            now, partial(identity_of, arm), lambda was: has(was, metric, seeds)
        )
        if key is None:
            raise self.lacks_arm(now)
        return key

    def columns(
        self, metric: Metric, arms: Sequence[Arm], seeds: Sequence[int], ahead: Sequence[int]
    ) -> list[Column]:
        columns = super().columns(metric, arms, seeds, ahead)
        pairs = [(arm, column.key) for arm, column in zip(arms, columns, strict=True)]
        found = self._retrainer.retrain(metric, [p for p in pairs if self._only in (None, p[1])])
        self.checks |= {each.key: each.check for each in found}
        if differing := [describe_check(each.check) for each in found if not each.is_same]:
            raise ClaimError("\n".join(differing))
        return columns
