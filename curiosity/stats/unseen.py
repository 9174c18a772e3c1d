"""A bound on a mean that allows for one run which the sample missed (Gaffke 2005).

The bound is a quantile of the mean of the sample and that run, under flat Dirichlet weights.
"""

import math

import numpy as np
import scipy

from curiosity.stats.sample import Values


def lower_bound_with(values: Values, unseen: float, tail: float) -> float:
    """`unseen` is no higher than any value. For 0s and 1s this is Clopper and Pearson's bound."""
    span = float(values.max()) - unseen
    if not 0 < span < math.inf:
        return unseen
    heights = np.append((values - unseen) / span, 0)
    count, z = len(heights), -float(scipy.special.ndtri(tail))

    # The quantile by a saddlepoint approximation, which is good to a few parts in a hundred of
    # `tail`. Its tilted weights fall off as one over the distance from a point under the lowest.
    def weights(log_depth: float) -> Values:
        inverse = 1 / (heights + math.exp(log_depth))
        return inverse * (count / inverse.sum())

    def excess(log_depth: float) -> float:
        tilted = weights(log_depth)
        root, off = math.sqrt(-2 * np.log(tilted).sum()), tilted - 1
        return root + math.log(math.sqrt(off @ off) / root) / root - z

    barely_tilted = math.log(20 * math.sqrt(count) * heights.std())
    log_depth = scipy.optimize.brentq(excess, -100, barely_tilted, xtol=1e-9)
    return unseen + span * float(weights(log_depth) @ heights) / count
