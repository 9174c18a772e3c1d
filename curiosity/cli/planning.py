"""Plans: from what is known of a claim's spread to seeds and time."""

import math
from dataclasses import dataclass, replace

from curiosity import stats
from curiosity.errors import SettingError
from curiosity.record.queries import evidence_of
from curiosity.record.schema import FindingRecord, Record
from curiosity.text import format_duration, format_number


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
        if self.seeds is None:
            return "\n  ".join([*lines, stats.describe_seeds_to_settle(None)])
        lines.append(f"To settle it {self.power:.0%} of the time:")
        lines.append(f"  {self.seeds:,} seeds an arm, judged once{self._time(self.seconds)}")
        if self.max_seeds is not None:
            lines.append(
                f"  or max_seeds={self.max_seeds} in a claim, which may stop sooner"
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
        self, kind: str, deviation: float, expected: float, region: stats.Region, level: float
    ) -> Plan:
        scales = {"mean": 1, "difference": math.sqrt(2), "ratio": math.sqrt(2) * expected}
        if kind not in scales:
            raise SettingError(f"--spread plans for: {', '.join(scales)}. Others need pilot runs.")
        if not 0 < deviation * scales[kind] < math.inf:
            raise SettingError("--spread, and the --expect of a ratio, must be above 0.")
        estimand = stats.Estimand(kind)
        estimand.check_region(region)
        unknown = stats.Interval(expected, -math.inf, math.inf, level, "t", seeds=0)
        basis = (
            f"If the truth is {format_number(expected, 4)}, and each arm's runs are normal "
            f"and independent with a standard deviation of {format_number(deviation, 4)}"
            f"{' of their mean' * (kind == 'ratio')}."
        )
        interval = replace(unknown, spread=deviation * scales[kind])
        claim, times = f"{kind} {region}", [self.run_seconds] * estimand.arm_count
        return self._plan(claim, basis, estimand, interval, region, level, times)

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
        estimand, samples, last_level, region = evidence_of(finding)
        interval = stats.estimate(estimand, samples, last_level)
        if interval.seeds < 2:
            raise SettingError(f"The {finding['description']} needs two seeds to show its spread.")
        basis = f"So far {interval} from {interval.seeds} seeds, {finding['verdict']}. "
        if expected is None:
            basis += "If that estimate is the truth (few seeds can mislead)."
        else:
            basis += f"If the truth is {format_number(expected, 4)}, with that spread."
            interval = replace(interval, estimate=expected, seeds=0)
        claim, level = f"{finding['description']} {region}", finding["design"]["confidence"]
        return self._plan(claim, basis, estimand, interval, region, level, times)

    def _plan(
        self,
        claim: str,
        basis: str,
        estimand: stats.Estimand,
        interval: stats.Interval,
        region: stats.Region,
        level: float,
        run_times: list[float | None],
    ) -> Plan:
        seeds, max_seeds = (
            stats.seeds_to_settle(estimand, interval, region, level, sequential, self.power)
            for sequential in (False, True)
        )
        seconds, max_seconds = (self._seconds(count, run_times) for count in (seeds, max_seeds))
        return Plan(claim, basis, self.power, seeds, max_seeds, self.workers, seconds, max_seconds)

    def _seconds(self, seeds: int | None, run_times: list[float | None]) -> float | None:
        known = [time for time in run_times if time is not None]
        if seeds is None or not known:
            return None
        return max(seeds * sum(known) / self.workers, *known)
