"""Start the journal in a Python that a run has started, which may not have curiosity installed."""

import importlib.machinery
import importlib.util
import os
import sys


def _load(spec: "importlib.machinery.ModuleSpec | None") -> object:  # noqa: UP037 (any Python)
    if spec is None or spec.loader is None:
        return None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


if __name__ == "sitecustomize":
    _here = os.path.dirname(__file__)
    sys.path[:] = [folder for folder in sys.path if folder != _here]
    _load(importlib.machinery.PathFinder.find_spec("sitecustomize"))  # the one that this hides
    if "CURIOSITY_RUN_JOURNAL" in os.environ:
        _file = os.path.join(os.path.dirname(_here), "journal.py")
        _journal = _load(importlib.util.spec_from_file_location("_curiosity_journal", _file))
        vars(_journal)["Journal"](os.environ["CURIOSITY_RUN_JOURNAL"]).start()
