"""The errors that a user is meant to read. None is an AssertionError, so none is a verdict."""

import difflib
from collections.abc import Iterable


class CuriosityError(Exception):
    """Base of every expected error. The message names the cause."""


class SettingError(CuriosityError, ValueError):
    """A setting or option was refused before any training."""


class FormatError(CuriosityError):
    """A file was written in a format that this version cannot read."""


class StoreError(CuriosityError):
    """The run store could not be read or written."""


class SourceChanged(CuriosityError):
    """Code or an input file changed on disk while it was in use."""


class BudgetExhausted(CuriosityError):
    """The time budget ended before the wanted runs did."""


class RunError(CuriosityError):
    """A run gave no results. The message names the arm and seed."""


class RunTimedOut(RunError):
    """A run passed its time limit."""


class WorkerDied(RunError):
    """A run's worker died, and so did the one that retried it."""


class WorkerRefused(RunError):
    """A worker's code, libraries or input files differ from the ones in the run's key."""


class ClaimError(CuriosityError):
    """The claim, or the results that it rests on, can give no honest verdict."""


class ReplayError(ClaimError):
    """The replayed file does not hold the values that the claim asks for."""


class DataError(CuriosityError, ValueError):
    """Values from which no honest verdict can be drawn."""


class RecordError(FormatError):
    """A `claims.json` cannot be read, or cannot be used as asked."""


def suggest(name: str, valid: Iterable[str]) -> str:
    """A sentence to append to an error about a misspelt name, or nothing if none is close."""
    close = difflib.get_close_matches(name, list(valid), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""
