import json

import numpy as np
import pandas as pd
import pytest

from curiosity.cli import main


@pytest.fixture
def results(tmp_path):
    """Write `{arm: {task: runs}}`, or `{arm: a row for each task}`, as a tidy file."""

    def write(arms):
        rows = [
            (arm, task, seed, value)
            for arm, tasks in arms.items()
            for task, runs in (
                tasks if isinstance(tasks, dict) else {f"t{n}": r for n, r in enumerate(tasks)}
            ).items()
            for seed, value in enumerate(np.asarray(runs))
        ]
        path = tmp_path / "results.csv"
        pd.DataFrame(rows, columns=["arm", "task", "seed", "score"]).to_csv(path, index=False)
        return path

    return write


@pytest.fixture
def aggregate(capsys):
    def run(*arguments):
        status = main(["aggregate", *map(str, arguments), "--json"])
        printed = capsys.readouterr()
        assert status == 0, printed.err
        return json.loads(printed.out, parse_constant=pytest.fail)

    return run


@pytest.fixture
def refusal(capsys):
    def run(*arguments):
        assert main(["aggregate", *map(str, arguments)]) == 2
        return capsys.readouterr().err

    return run
