"""The options that `compare` and `plan` share: what to ask of the runs."""

import argparse

from curiosity import stats
from curiosity.cli.reading_flags import add_reading_flags, asked_metric, read_arms
from curiosity.errors import SettingError
from curiosity.stats.sample import is_binary
lazy from curiosity import Study
lazy from curiosity.stats import Region
lazy from curiosity.study.finding import Finding


def add_question_options(parser: argparse.ArgumentParser) -> None:
    question = parser.add_argument_group("the question")
    question.add_argument("--metric", metavar="M", help="needed if the file has several")
    of_two, of_one = _estimands(2), _estimands(1)
    question.add_argument(
        "--estimand",
        choices=(*of_two, *of_one),
        metavar="NAME",
        help=f"of two arms: {', '.join(of_two)}; of one: {', '.join(of_one)} (default: the first)",
    )
    region = question.add_mutually_exclusive_group()
    region.add_argument("--above", type=float, metavar="X", help="default: A is higher than B")
    region.add_argument("--below", type=float, metavar="X")
    region.add_argument("--within", type=float, nargs=2, metavar=("LOW", "HIGH"))
    question.add_argument("--confidence", type=float, default=0.95, help="default: 0.95")
    question.add_argument(
        "--range",
        type=float,
        nargs=2,
        metavar=("LOW", "HIGH"),
        help="the values that a run can take",
    )
    add_reading_flags(parser)


def _estimands(arm_count: int) -> dict[str, str]:
    """The name in the table of each estimand that takes so many arms, by its spelling here."""
    names = {name: name for name in stats.KINDS} | stats.ALIASES
    return {
        spelling.replace("_", "-"): name
        for spelling, name in names.items()
        if stats.KINDS[name].arms == arm_count
    }


def named_estimand(spelling: str) -> str:
    return (_estimands(1) | _estimands(2))[spelling]


def states_region(options: argparse.Namespace) -> bool:
    return any(bound is not None for bound in (options.above, options.below, options.within))


def region_of(options: argparse.Namespace, estimand: str) -> Region:
    if options.within:
        return Region.within(*options.within)
    if options.below is not None:
        return Region.below(options.below)
    if options.above is not None:
        return Region.above(options.above)
    if (no_effect := stats.KINDS[estimand].no_effect) is None:
        raise SettingError(
            f"Name a second arm, or say where the {estimand.replace('_', ' ')} of this one should "
            "lie, with --above, --below or --within."
        )
    return Region.above(no_effect)


class FileQuestion:
    """What `options` asks of the arms in `options.file`, judged by the same route as in a test."""

    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self.arms = read_arms(options)
        fitting = _estimands(len(self.arms))
        if options.estimand not in (None, *fitting):
            raise SettingError(
                f"With {len(self.arms)} arm(s), --estimand is one of: {', '.join(fitting)}."
            )
        self._metric = asked_metric(options, self.arms)
        self.estimand = fitting[options.estimand or next(iter(fitting))]
        # The median of successes and failures would say nothing of how often.
        if not options.estimand and all(is_binary(a.values(self._metric)).all() for a in self.arms):
            self.estimand = "rate" if len(self.arms) == 1 else "difference"

    def judge(self) -> Finding:
        region, options = region_of(self._options, self.estimand), self._options
        with Study() as study:
            ask = getattr(study, self.estimand)
            estimate = ask(
                self._metric, *self.arms, confidence=options.confidence, range=options.range
            )
            if len(region.edges) == 2:
                return estimate.within(*region.edges)
            return (estimate.above if region.low in region.edges else estimate.below)(*region.edges)
