"""CPU time, and the cost of an agent too slow to run to the end."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple


class Cost(NamedTuple):
    """CPU seconds. A plain agent's work does not depend on what it has learned, so they scale."""

    a_step: float
    a_game: float = 0.0  # DQN's replay updates

    def of(self, steps: int, games: int) -> float:
        return self.a_step * steps + self.a_game * games


def seconds_a_call(work: Callable[[], Any], at_least: float = 0.3) -> float:
    work()
    calls, started = 0, time.process_time()
    while (spent := time.process_time() - started) < at_least:
        work()
        calls += 1
    return spent / calls
