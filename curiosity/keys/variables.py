"""Which environment variables can count as a run's input, and their digests."""

import re
from collections.abc import Mapping

from curiosity.keys.values import digest

_THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")
# They say where a run happens to train, like the processor, which is in no key either.
_PLACEMENT = re.compile(
    r"(CURIOSITY_RUN|DASK|PYTEST|SLURM)_.*|CUDA_VISIBLE_DEVICES|HOSTNAME|PYTHONPATH|OLDPWD|PWD|_"
)
# They differ from shell to shell, and libraries consult them for files, colours and the like.
_SESSION = re.compile(
    r"(CONDA|DYLD|JUPYTER|LC|LD|PYTHON|SSH|TERM|TTY|XDG).*|.*COLOR.*|COLUMNS|DISPLAY|HOME|LANG"
    r"|LANGUAGE|LINES|LOGNAME|PATH|SHELL|SHLVL|TEMP|TMP|TMPDIR|USER|USERNAME|VIRTUAL_ENV"
)


def fixed_variables(threads: int = 1) -> dict[str, str]:
    """Every run has these, whatever the job has."""
    return {
        **{f"{pool}_NUM_THREADS": str(threads) for pool in _THREAD_POOLS},
        "VECLIB_MAXIMUM_THREADS": str(threads),
        "PYTHONHASHSEED": "0",  # so that a set of strings has one order in every run
    }


def can_count(name: str, *, asked_by_user: bool) -> bool:
    if name in fixed_variables() or _PLACEMENT.fullmatch(name):
        return False
    return asked_by_user or not _SESSION.fullmatch(name)


def variable_digest(name: str, environment: Mapping[str, str]) -> str | None:
    """None if it is unset. A name that ends in `*` stands for all that start so."""
    names = [name] if name in environment else []
    if name.endswith("*"):
        names = [n for n in environment if n.startswith(name[:-1])]
        names = [n for n in names if can_count(n, asked_by_user=False)]
    return digest([[n, environment[n]] for n in sorted(names)]) if names else None
