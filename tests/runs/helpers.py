import time


def values(runner, arm, seeds=(0, 1, 2), metric="score"):
    return [run.results[metric] for run in runner.runs([arm], seeds)[0]]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result
