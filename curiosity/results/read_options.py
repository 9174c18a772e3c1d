"""The choices that settle an ambiguous file, and the error that points to them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Literal

from curiosity.errors import DataError, SettingError
from curiosity.text import list_some

CHOICES = {
    "rows": ("seeds", "steps", "episodes"),
    "columns": ("arms", "tasks", "seeds", "metrics"),
    "decimal": (".", ","),
}


class ResultFileError(DataError):
    """A result file is unreadable, ambiguous or incomplete."""


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Each is a keyword of `read_results`, and a flag of `curiosity compare`."""

    arm_column: str | None = None
    seed_column: str | None = None
    task_column: str | None = None
    step_column: str | None = None
    step: float | Literal["end"] | None = None
    """Judge runs at this step; "end" takes each run's own last step, however early."""
    where: Mapping[str, object] = field(default_factory=dict)
    """Keep only the rows with these values."""
    files: str | None = None
    """In a folder, read only the files that match this pattern."""
    pattern: str | None = None
    """What the parts of a path are, such as "{task}__{arm}__{seed}__*"."""
    rows: str | None = None
    """What the rows of a table are, where no column says so."""
    columns: str | None = None
    """What the columns of numbers are, where their names do not say so."""
    allow_ties: bool = False
    """Accept runs that look like copies of each other."""
    decimal: Literal[".", ","] | None = None
    encoding: str = "utf-8-sig"

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if (given := getattr(self, name)) not in (None, *choices):
                raise SettingError(f"{name} must be one of {quoted(choices)}; got {given!r}")
        if self.step not in (None, "end") and not (isinstance(self.step, Real) and self.step >= 0):
            raise SettingError(f"step must be a number, 0 or more, or 'end'; got {self.step!r}")

    @property
    def last_step(self) -> float:
        """The highest step that may be read."""
        return float("inf") if self.step is None or self.step == "end" else self.step


def option(name: str) -> str:
    """An option as both the command and `read_results` spell it."""
    return f"--{name.replace('_', '-')} ({name}=)"


def quoted(names: Iterable[object], limit: int = 30) -> str:
    return list_some([repr(name) for name in names], limit)
