"""RLlib's trial folders, whose params.json gives the task, the seed and the settings."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from curiosity.results.paths import Parts, Place

_TRIAL = re.compile(r"(?P<algorithm>[^_]+)_.*_\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d\w*")
_ADDRESS = re.compile(r" at 0x[\da-f]+")  # Objects are saved as their repr.


def place_trials(root: Path, logs: Iterable[Parts]) -> dict[Parts, Place]:
    """Trials with the same settings are one arm, named by those in which the arms differ."""
    trials: dict[str, dict[Parts, dict[str, Any]]] = defaultdict(dict)
    for log in logs:
        if log and (name := _TRIAL.fullmatch(log[-1])) and (params := _params(root, log)):
            trials[name["algorithm"]][log] = params
    places = {}
    for algorithm, runs in trials.items():
        keys = sorted({key for params in runs.values() for key in params} - {"seed", "env"})
        varied = [key for key in keys if len({str(p.get(key)) for p in runs.values()}) > 1]
        for log, params in runs.items():
            settings = ",".join(f"{key}={params.get(key)}" for key in varied)
            seed = params["seed"] if isinstance(params.get("seed"), int) else log[-1]
            label = "_".join(filter(None, (algorithm, settings)))
            places[log] = Place(label, str(params.get("env") or ""), seed, log)
    return places


def _params(root: Path, trial: Parts) -> dict[str, Any]:
    try:
        text = root.joinpath(*trial, "params.json").read_text(encoding="utf-8")
        params = json.loads(_ADDRESS.sub("", text))
    except OSError, ValueError:
        return {}
    if not isinstance(params, dict) or not params:
        return {}
    return pd.json_normalize(params).astype(object).iloc[0].to_dict()
