from hypothesis import settings

from curiosity.stats import Estimand, Sample, estimate

quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)


def interval(kind, *arms, paired=False, weights=(), level=0.95, **sampling):
    samples = [
        arm if isinstance(arm, Sample) else Sample(arm, name, "score")
        for arm, name in zip(arms, "ABCD", strict=False)
    ]
    return estimate(Estimand(kind, paired, weights, **sampling), samples, level)


def ends(*arguments, **options):
    found = interval(*arguments, **options)
    return found.low, found.high
