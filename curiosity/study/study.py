"""`Study`: the questions that a claim can ask."""

import json
import reprlib
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Never, NoReturn, Self, Unpack

import numpy as np

from curiosity import stats
from curiosity.arm import Arm
from curiosity.errors import ClaimError, SettingError
from curiosity.record.hints import check_hints
from curiosity.runs.runner import Runner
from curiosity.study.exhibits import ExhibitRequest
from curiosity.study.finding import Finding
from curiosity.study.inquiry import Inquiry, Precondition
from curiosity.study.metric import Metric, MetricLike
from curiosity.study.question import ClaimOptions, Question, Term
from curiosity.study.readings import AnyArm, Readings, check_numbers
from curiosity.study.seeds import FIRST_PILOT_SEED, check_first_seed
from curiosity.study.sources import TrainedValues

type Tasks = Mapping[str, AnyArm] | AnyArm
"""An arm for each task, or one arm from a result file that has a task column."""


class Estimate:
    """A quantity, not yet measured. Stating where it should lie trains the seeds and judges it."""

    def __init__(self, question: Question, inquiry: Inquiry) -> None:
        self._question, self._inquiry = question, inquiry
        inquiry.asked = True

    def above(self, bound: float, **misplaced: Never) -> Finding:
        return self._judge(stats.Region.above, [bound], misplaced)

    def below(self, bound: float, **misplaced: Never) -> Finding:
        return self._judge(stats.Region.below, [bound], misplaced)

    def within(self, low: float, high: float, **misplaced: Never) -> Finding:
        return self._judge(stats.Region.within, [low, high], misplaced)

    def _judge(
        self, region: Callable[..., stats.Region], bounds: list[float], misplaced: Mapping[str, Any]
    ) -> Finding:
        with self._inquiry.remembering_errors():
            if misplaced:
                options = ", ".join(f"{name}={value!r}" for name, value in misplaced.items())
                raise SettingError(
                    f".{region.__name__}() takes only the region. Options go with the estimand: "
                    f"study.{self._question.kind}(..., {options}).{region.__name__}(...)."
                )
            return self._inquiry.judge(self._question, region(*bounds))

    def __bool__(self) -> NoReturn:
        raise ClaimError(
            f"The {self._question} has no region, so it is neither true nor false. "
            "Assert .above(x), .below(x) or .within(low, high)."
        )

    def __repr__(self) -> str:
        return f"<Estimate: {self._question}>"


class Study:
    """Estimates quantities over seeds. In pytest, use the `study` fixture.

    `runner_options` are those of `Runner`: store, workers, scheduler, executor, budget, run_limit.
    `max_seeds` replaces the cap of every question.
    """

    def __init__(
        self,
        *,
        first_seed: int = 0,
        max_seeds: int | None = None,
        inquiry: Inquiry | None = None,
        **runner_options: Any,
    ) -> None:
        self._runner = None
        if inquiry is None:
            self._runner = Runner(**runner_options)
            readings = Readings(TrainedValues(self._runner), check_first_seed(first_seed))
            cap = None if max_seeds is None else stats.check_seed_count("max_seeds", max_seeds)
            inquiry = Inquiry(readings, cap=cap, open_ended=True)
        self._inquiry = inquiry

    if TYPE_CHECKING:  # the estimands' methods are made from their table, below

        def __getattr__(self, estimand: str) -> Callable[..., Estimate]: ...

    def require(
        self, statement: str, metric: MetricLike, arm: AnyArm, holds: Callable[[float], Any]
    ) -> None:
        """Make it an error if `holds(value)` is false for any seed that the claim judges."""
        precondition = Precondition(str(statement), Metric(metric), _checked([arm])[0], holds)
        self._inquiry.preconditions.append(precondition)
        with self._inquiry.remembering_errors():
            self._inquiry.check_preconditions()

    def track(self, arms: AnyArm | Iterable[AnyArm], *metrics: MetricLike) -> None:
        """Record more numbers, for nightly jobs to compare with their baseline."""
        self._need_a_report("track")
        self._inquiry.tracked += [(Metric(metric), _checked(arms)) for metric in metrics]

    def show(
        self,
        title: str,
        metric: MetricLike,
        arms: AnyArm | Iterable[AnyArm] | Mapping[str, AnyArm],
        *,
        x: MetricLike | None = None,
        seeds: int | None = None,
        **hints: Any,
    ) -> None:
        """Add numbers, curves or a heat-map to the report, over the seeds that the claim judges.

        `seeds` caps their count. Call this before the `assert`, which may end the test.
        """
        self._need_a_report("show")
        check_hints(hints)
        listed = _checked(arms.values() if isinstance(arms, Mapping) else arms)
        labels = list(arms) if isinstance(arms, Mapping) else [arm.label for arm in listed]
        self._inquiry.requested_exhibits.append(
            ExhibitRequest(
                str(title),
                Metric(metric),
                list(zip(map(str, labels), listed, strict=True)),
                None if x is None else Metric(x),
                seeds and max(seeds, self._inquiry.min_seeds),
                json.loads(json.dumps(hints)),
            )
        )

    def values(self, metric: MetricLike, arm: AnyArm, seeds: Iterable[int]) -> np.ndarray:
        """One number for each of the stated seeds."""
        chosen = Metric(metric)
        with self._inquiry.remembering_errors():
            (column,) = self._inquiry.readings.read(chosen, _checked([arm]), [*map(int, seeds)])
            check_numbers(chosen, column)
        return np.array(column.values)

    def pilot(self, metric: MetricLike, arm: Arm, seeds: int = stats.FIRST_LOOK) -> np.ndarray:
        """Values on seeds that no claim judges, from which to choose a setting without bias."""
        return self.values(metric, arm, range(FIRST_PILOT_SEED, FIRST_PILOT_SEED + seeds))

    def close(self) -> None:
        """Stop the worker processes now, instead of when Python exits."""
        if self._runner:
            self._runner.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _estimate(
        self, kind: str, metric: MetricLike, terms: list[Term], options: ClaimOptions
    ) -> Estimate:
        chosen, inquiry = Metric(metric), self._inquiry
        _checked([term.arm for term in terms])
        return Estimate(
            Question(kind, chosen, terms, options, inquiry.cap, inquiry.fixed_seeds), inquiry
        )

    def _need_a_report(self, method: str) -> None:
        if self._inquiry.open_ended:
            raise SettingError(
                f"study.{method} adds to the report of a pytest job, and this study has none. "
                "Use the `study` fixture, or get the numbers from study.values."
            )


def _method(name: str) -> Callable[..., Estimate]:
    """The method of `Study` that asks for one estimand."""
    kind = stats.KINDS[name]

    def of_one(
        self: Study, metric: MetricLike, arm: AnyArm, **options: Unpack[ClaimOptions]
    ) -> Estimate:
        return self._estimate(name, metric, [Term(arm)], options)

    def of_tasks(
        self: Study, metric: MetricLike, tasks: Tasks, **options: Unpack[ClaimOptions]
    ) -> Estimate:
        return self._estimate(name, metric, _side(tasks, 1), options)

    def of_two(
        self: Study, metric: MetricLike, a: Any, b: Any, **options: Unpack[ClaimOptions]
    ) -> Estimate:
        if not kind.across_tasks:
            return self._estimate(name, metric, [Term(a), Term(b)], options)
        if isinstance(a, Mapping) and isinstance(b, Mapping) and a.keys() != b.keys():
            raise SettingError(f"Both sides need the same tasks; got {list(a)} and {list(b)}.")
        return self._estimate(name, metric, _side(a, 1) + _side(b, -1), options)

    def of_weighted(
        self: Study,
        metric: MetricLike,
        weights: Mapping[Any, float],
        **options: Unpack[ClaimOptions],
    ) -> Estimate:
        if not isinstance(weights, Mapping) or len(weights) < 2:
            raise SettingError(
                "A contrast takes {arm: weight} for two or more arms. Arms with the same function "
                "and settings are one key."
            )
        terms = [Term(arm, float(weight)) for arm, weight in weights.items()]
        return self._estimate(name, metric, terms, options)

    methods: dict[object, Callable[..., Estimate]] = {
        1: of_tasks if kind.across_tasks else of_one,
        2: of_two,
        "weighted": of_weighted,
    }
    method = methods[kind.arms]
    method.__name__, method.__qualname__, method.__doc__ = name, f"Study.{name}", kind.summary
    return method


for _alias, _name in ({name: name for name in stats.KINDS} | stats.ALIASES).items():
    setattr(Study, _alias, _method(_name))


def _side(tasks: Tasks, sign: int) -> list[Term]:
    if isinstance(tasks, Mapping):
        return [Term(arm, sign, str(task)) for task, arm in tasks.items()]
    return [Term(tasks, sign)]


def _checked(arms: Any) -> list[AnyArm]:
    listed = [arms] if isinstance(arms, AnyArm) or not isinstance(arms, Iterable) else list(arms)
    for arm in listed or [arms]:
        if not isinstance(arm, AnyArm):
            raise SettingError(
                "Expected Arm(function, **settings), or an arm from read_results(...). "
                f"Got {reprlib.repr(arm)}."
            )
    return listed
