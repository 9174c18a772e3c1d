"""One whole run of the fast path."""

import resource
import sys
import time
from typing import NamedTuple

from benchmarks.learning.cases import Case
from benchmarks.learning.timing import seconds_a_call
from curiosity.agents import Training
from curiosity.nn import Network
from curiosity.nn.passes import backward, forward
from fixtures.protocols import protocol

_WARM_UP_STEPS = 1500  # enough for DQN's first replay update


class Measured(NamedTuple):
    seconds: float
    steps: int
    games: int
    megabytes: float
    update_flops: float  # a second


def _update_rate(network: Network) -> float:
    """Both passes over the run's last batch, counting the arithmetic that dense layers would do."""
    rows, layers = len(network.output_gradient()), network.memory.layers
    inputs = network.memory.values[:rows, : network.inputs].copy()
    products = 2 * rows * layers["fan_in"] * layers["outputs"]

    def update() -> None:
        forward(network.memory, inputs, 0, rows)
        backward(network.memory, rows, False)

    return (3 * products.sum() - products[0]) / seconds_a_call(update, 0.1)


def measure(case: Case) -> Measured:
    settings = protocol(case.protocol, **case.changes).settings
    warm_up = Training(1, **settings)  # compiles the kernels, or loads them
    next(_ for _ in warm_up if warm_up.learner.ledger.steps > _WARM_UP_STEPS)
    del warm_up

    started = time.process_time()
    training = Training(0, **settings)
    for _ in training:
        pass
    results = training.results()
    seconds = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    rate = _update_rate(training.learner.network)
    return Measured(seconds, results["steps"], results["games"], megabytes, rate)
