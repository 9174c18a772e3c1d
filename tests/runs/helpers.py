import math
import pickle
import time
from concurrent.futures import ThreadPoolExecutor

from curiosity.keys.modules import locate
from curiosity.keys.reads import Observation, path_label
from curiosity.workers.returned import storable_results
from curiosity.workers.trace import Footprint
from curiosity.workers.worker import Trained, run_error


class TrainsHere(ThreadPoolExecutor):
    """Stands in for a run's own process in tests of other things. It records only modules."""

    def submit(self, _, task, seed):
        return super().submit(_train_here, task, seed)


def _train_here(task, seed):
    try:
        function, settings, *_ = pickle.loads(task.call)
        started = time.perf_counter()
        results = storable_results(function(seed=seed, **settings))
    except BaseException as error:
        return run_error(error)
    seconds = time.perf_counter() - started
    files = {seen.module: locate(seen.module).file for seen in task.expected if seen.module}
    sources = [
        (Observation("source", path_label(str(file), task.root), None, module), file.read_bytes())
        for module, file in files.items()
    ]
    return Trained(results, seconds, seconds, Footprint(sources=sources))


def values(runner, arm, seeds=(0, 1, 2), metric="score"):
    return [run.results[metric] for run in runner.runs([arm], seeds)[0]]


def round_tau(value):
    """A helper that patches a library by way of another."""
    _set_tau(value)


def _set_tau(value):
    math.tau = value


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result
