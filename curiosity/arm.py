"""An arm: a training function with its settings."""

import annotationlib
import contextlib
import copy
import functools
import inspect
import json
import os
import reprlib
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any

from curiosity.command import Command
from curiosity.errors import SettingError, suggest
from curiosity.keys.modules import project_root
from curiosity.keys.values import (
    Describer,
    arm_id,
    definition_of,
    module_of,
    qualified_name,
)

FOLDER_VARIABLE = "CURIOSITY_RUN_FOLDER"
_BY_KEYWORD = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
# An annotation may name a type that is imported only for a type checker.
_signature = functools.partial(inspect.signature, annotation_format=annotationlib.Format.STRING)


class Arm:
    """A function to be called as `function(seed=..., **settings)`, returning named results.

    Arms are immutable. Two are equal when their function, input files and settings are, with
    defaults filled in.
    """

    def __init__(self, function: Callable[..., Any], /, **settings: Any) -> None:
        if not callable(function):
            raise SettingError(f"Arm takes a function, not {reprlib.repr(function)}.")
        if type(function) is functools.partial:
            settings = function.keywords | settings
            positional, function = function.args, function.func
            if positional:
                function = functools.partial(function, *positional)
        self._function = function
        defaults = _check_settings(function, settings)
        self._settings = {name: _private_copy(name, value) for name, value in settings.items()}
        self._resolved = dict(sorted((defaults | self._settings).items()))
        self._inputs: tuple[Path, ...] = ()
        self._label: str | None = None
        self._description = json.dumps(self._build_description())
        self._id = arm_id(self.describe())

    @classmethod
    def command(cls, template: str, /, **settings: Any) -> Arm:
        """A program as an arm, such as `"python ppo.py --seed {seed} --lr {lr}"`.

        No shell runs it. `{folder}` is the run's own folder. Its results are the logs that it
        writes, and its last line of output if that is a JSON object.
        """
        command = Command(template, sys._getframe(1).f_globals.get("__name__", "__main__"))
        command.check(settings)
        return cls(command, **settings)

    @property
    def function(self) -> Callable[..., Any]:
        return self._function

    @property
    def module(self) -> str:
        """The name of the module that defines the function, or that gave the command."""
        if isinstance(self._function, Command):
            return self._function.module
        return module_of(definition_of(self._function))

    @property
    def settings(self) -> Mapping[str, Any]:
        """The settings as given."""
        return MappingProxyType(self._settings)

    @property
    def resolved(self) -> Mapping[str, Any]:
        """The settings with the function's defaults filled in."""
        return MappingProxyType(self._resolved)

    @property
    def inputs(self) -> tuple[Path, ...]:
        return self._inputs

    @property
    def id(self) -> str:
        """A digest of `describe()`. It outlives code edits, and is the same on every machine."""
        return self._id

    @property
    def label(self) -> str:
        if self._label is not None:
            return self._label
        settings = ", ".join(f"{name}={_short(value)}" for name, value in self._settings.items())
        if isinstance(self._function, Command):
            text = self.describe()["function"].replace("<project>/", "")
            return f"{text} ({settings})" if settings else text
        return f"{definition_of(self._function).__name__}({settings})"

    def named(self, label: str) -> Arm:
        """The same arm, shown as `label` in messages and reports."""
        arm = copy.copy(self)
        arm._label = str(label)
        return arm

    def reading(self, *paths: str | os.PathLike[str]) -> Arm:
        """The same arm, retrained whenever the content of these files or folders changes."""
        for path in paths:
            if not Path(path).exists():
                raise SettingError(f"{self.label} reads {os.fspath(path)}, which does not exist.")
        arm = copy.copy(self)
        arm._inputs = (*self._inputs, *map(Path, paths))
        return arm

    def describe(self) -> dict[str, Any]:
        """The function's name and the resolved settings, as strict JSON."""
        return json.loads(self._description)

    def _build_description(self) -> dict[str, Any]:
        definition = definition_of(self._function)
        describer = Describer(project_root(self.module))
        if isinstance(self._function, Command):
            function = " ".join(
                repr(word) if word.split() != [word] else word
                for word in describer.describe(self._function.words)
            )
        else:
            function = describer.describe(self._function)
        description = {"function": function, "settings": describer.describe(self._resolved)}
        if not isinstance(function, str):  # a closure, bound method or callable object
            description |= {"function": qualified_name(definition), "bound": function}
        return description

    def __call__(self, seed: int) -> Any:
        """Train one seed in this process, without the store. Handy in a debugger."""
        with _temporary_run_folder():
            return self._function(seed=seed, **copy.deepcopy(self._settings))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Arm):
            return NotImplemented
        same_code = definition_of(self._function) is definition_of(other._function)
        return same_code and (self._id, self._inputs) == (other._id, other._inputs)

    def __hash__(self) -> int:
        return hash(self._id)

    def __str__(self) -> str:
        return self.label

    def __repr__(self) -> str:
        return f"<Arm {self.label}>"


def run_folder() -> Path:
    """The folder of the run that calls this, for its checkpoints and logs.

    It starts empty, unless the run was interrupted, and it is kept with the stored run.
    """
    if FOLDER_VARIABLE not in os.environ:
        raise SettingError(
            "Only a run has a folder. Call run_folder() inside the arm's function, and to try "
            "that function by hand, call the arm: Arm(train)(seed=0)."
        )
    return Path(os.environ[FOLDER_VARIABLE])


@contextlib.contextmanager
def _temporary_run_folder() -> Iterator[None]:
    with contextlib.ExitStack() as undo:
        if FOLDER_VARIABLE not in os.environ:  # a run that calls an arm shares its folder
            os.environ[FOLDER_VARIABLE] = undo.enter_context(tempfile.TemporaryDirectory())
            undo.callback(os.environ.pop, FOLDER_VARIABLE, None)
        yield


def _check_settings(function: Callable[..., Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """Refuse settings that the call would refuse, and return the function's defaults."""
    name = definition_of(function).__name__
    parameters = list(_signature(function).parameters.values())
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters)
    decorated = inspect.isfunction(function) and hasattr(function, "__wrapped__")
    if decorated:  # the decorator may take settings of its own, and supply others
        parameters += _signature(function, follow_wrapped=False).parameters.values()
    named = {p.name: p.default for p in parameters if p.kind in _BY_KEYWORD}
    if "seed" in settings:
        raise SettingError(f"Do not give {name} a seed: the study chooses the seeds.")
    if "seed" not in named and not takes_any:
        raise SettingError(f"{name} must take a keyword argument named 'seed'.")
    named.pop("seed", None)
    for setting in settings:
        if setting not in named and not takes_any:
            raise SettingError(
                f"{name} has no setting {setting!r}.{suggest(setting, named)} "
                f"Its settings are: {', '.join(named) or 'none'}."
            )
    defaults = {key: value for key, value in named.items() if value is not inspect.Parameter.empty}
    missing = [key for key in named if key not in defaults and key not in settings]
    if missing and not decorated:
        raise SettingError(f"{name} needs a value for {', '.join(map(repr, missing))}.")
    return defaults


def _private_copy(name: str, value: Any) -> Any:
    """A copy, so that changing a config after building one arm does not change that arm."""
    if inspect.ismodule(value):
        return value
    try:
        return copy.deepcopy(value)
    except (TypeError, RuntimeError) as error:
        raise SettingError(f"Setting {name!r} cannot be sent to a worker: {error}") from error


def _short(value: Any) -> str:
    text = getattr(value, "__name__", None) or " ".join(repr(value).split())
    if " at 0x" in text:  # an address would differ from one report to the next
        return type(value).__name__
    return text if len(text) <= 60 else text[:59] + "…"
