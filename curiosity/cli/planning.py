"""Plans: from what is known of a claim's spread to seeds and time."""

import math
from dataclasses import dataclass, replace

import numpy as np
import scipy

from curiosity import stats
from curiosity.errors import SettingError
from curiosity.record.queries import evidence_of
from curiosity.record.schema import FindingRecord, Record
from curiosity.study.finding import interval_text
from curiosity.text import format_duration, format_number

_MODEL_RUNS = 400
# A claim pairs its arms, and so uses the sign test, whose error is this much larger on normal runs.
_SIGNS_OVER_RANKS = math.sqrt(3 / 2)


@dataclass(frozen=True)
class Plan:
    claim: str
    basis: str
    power: float
    seeds: int | None
    """An arm, judged once. None if no practical number would do."""
    max_seeds: int | None
    """The same for a claim that looks as it trains."""
    workers: int
    seconds: float | None
    max_seconds: float | None

    def __str__(self) -> str:
        lines = [self.claim, self.basis]
        if self.seeds is None and self.max_seeds is None:
            return "\n  ".join([*lines, "No practical number of seeds would settle it."])
        lines.append(f"To settle it {self.power:.0%} of the time:")
        if self.seeds is not None:
            lines.append(f"  {self.seeds:,} seeds an arm, judged once{self._time(self.seconds)}")
        if self.max_seeds is not None:
            lines.append(
                f"  max_seeds={self.max_seeds} in a claim, which may stop sooner"
                f"{self._time(self.max_seconds)}"
            )
        if self.seconds is None:
            lines.append("Give --run-time to see how long that takes.")
        return "\n  ".join(lines)

    def _time(self, seconds: float | None) -> str:
        workers = f"{self.workers} worker{'s' * (self.workers != 1)}"
        return "" if seconds is None else f" ({format_duration(seconds)} in all on {workers})"


@dataclass(frozen=True)
class Planner:
    power: float
    workers: int
    run_seconds: float | None

    def __post_init__(self) -> None:
        if not 0.5 <= self.power < 1:
            raise SettingError(f"--power must be at least 0.5 and below 1; got {self.power}.")
        if self.workers < 1:
            raise SettingError(f"--workers must be 1 or more; got {self.workers}.")

    def from_spread(
        self,
        estimand: stats.Estimand,
        deviation: float,
        expected: float,
        region: stats.Region,
        level: float,
    ) -> Plan:
        kind, is_ratio = estimand.kind, estimand.kind.form == "ratio"
        if kind.across_tasks or estimand.name in ("rate", "geometric_mean"):
            raise SettingError(f"A plan for the {estimand.name} needs pilot runs, not --spread.")
        if not 0 < deviation < math.inf or (is_ratio and expected <= 0):
            raise SettingError("--spread, and the --expect of a ratio, must be above 0.")
        estimand.check_region(region)
        noise = deviation * scipy.special.ndtri((np.arange(_MODEL_RUNS) + 0.5) / _MODEL_RUNS)
        if is_ratio:
            arms = [expected * np.exp(noise), np.exp(noise)]
        elif kind.arms == 1:
            arms = [expected + noise]
        else:
            middle = sum(estimand.range) / 2 if math.isfinite(sum(estimand.range)) else 0
            arms = [middle + expected / 2 + noise, middle - expected / 2 + noise]
        samples = [stats.Sample(np.clip(arm, *estimand.range)) for arm in arms]
        basis = (
            f"If the truth is {format_number(expected, 4)}, and each arm's runs are normal and "
            f"independent with a standard deviation of {format_number(deviation, 4)}"
            f"{' of their mean' * is_ratio}."
        )
        claim, times = f"{estimand.name.replace('_', ' ')} {region}", [self.run_seconds] * len(arms)
        return self._plan(
            claim, basis, stats.Evidence(estimand, samples, level, region), expected, times
        )

    def from_pilot(self, finding: FindingRecord, expected: float | None) -> Plan:
        return self._from_finding(finding, expected, [self.run_seconds] * len(finding["arms"]))

    def from_record(self, record: Record) -> list[Plan]:
        plans = []
        for claim in record["claims"]:
            for finding in claim["findings"]:
                if finding["verdict"] in ("inconclusive", "incomplete"):
                    times = [self._run_time(record, arm["arm"]) for arm in finding["arms"]]
                    plan = self._from_finding(finding, None, times)
                    plans.append(replace(plan, claim=f"{claim['id']}: {plan.claim}"))
        return plans

    def _run_time(self, record: Record, arm: str) -> float | None:
        walls = [wall for _, wall in record["arms"][arm]["runs"].values()]
        return self.run_seconds or (sum(walls) / len(walls) if walls else None)

    def _from_finding(
        self, finding: FindingRecord, expected: float | None, times: list[float | None]
    ) -> Plan:
        evidence = evidence_of(finding)
        if finding["seeds"] < 2:
            raise SettingError(f"The {finding['description']} needs two seeds to show its spread.")
        basis = (
            f"So far {interval_text(finding)} from {finding['seeds']} seeds, {finding['verdict']}. "
        )
        if expected is None:
            basis += "If that estimate is the truth (few seeds can mislead)."
        else:
            basis += f"If the truth is {format_number(expected, 4)}, with that spread."
        claim = f"{finding['description']} {evidence.region}"
        evidence = evidence._replace(level=finding["design"]["confidence"])
        return self._plan(claim, basis, evidence, expected, times)

    def _plan(
        self,
        claim: str,
        basis: str,
        evidence: stats.Evidence,
        expected: float | None,
        run_times: list[float | None],
    ) -> Plan:
        estimand, samples, level, region = evidence
        interval = stats.estimate(estimand, samples, level)
        if expected is not None:
            interval = replace(interval, estimate=expected, seeds=0)
        once = replace(estimand, sequential=False)
        seeds = stats.seeds_to_settle(once, interval, region, self.power)
        if estimand.kind.by_rank and not estimand.paired and estimand.arm_count == 2:
            interval = replace(interval, spread=interval.spread * _SIGNS_OVER_RANKS)
        in_a_claim = replace(estimand, paired=True, sequential=True)
        max_seeds = stats.seeds_to_settle(in_a_claim, interval, region, self.power)
        seconds, max_seconds = (self._seconds(count, run_times) for count in (seeds, max_seeds))
        return Plan(claim, basis, self.power, seeds, max_seeds, self.workers, seconds, max_seconds)

    def _seconds(self, seeds: int | None, run_times: list[float | None]) -> float | None:
        known = [time for time in run_times if time is not None]
        if seeds is None or not known:
            return None
        return max(seeds * sum(known) / self.workers, *known)
