"""One whole run, as a script, so that it can time the code of any checkout on PYTHONPATH."""

import ast
import hashlib
import json
import resource
import sys
import time

import numpy as np

from curiosity.agents import Training
from fixtures.protocols import protocol

_WARM_UP_STEPS = 1500  # enough for DQN's first replay update


def main(name: str, changes: str, seed: str) -> None:
    settings = protocol(name, **ast.literal_eval(changes)).settings
    warm_up = Training(0, **settings)  # compiles the kernels, or loads them
    next(_ for _ in warm_up if warm_up.learner.ledger.steps > _WARM_UP_STEPS)
    del warm_up

    started = time.process_time()
    training = Training(int(seed), **settings)
    for _ in training:
        pass
    results = training.results()
    seconds = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    measured = {
        "seconds": seconds,
        "steps": results["steps"],
        "games": results["games"],
        "megabytes": peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024),
        "digests": {
            name: hashlib.sha256(np.asarray(value).tobytes()).hexdigest()
            for name, value in results.items()
        },
    }
    print(json.dumps(measured))


if __name__ == "__main__":
    main(*sys.argv[1:])
