"""What an agent is paid of a bonus."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from curiosity.nn.compiled import anywhere


class Terms(NamedTuple):
    eta: float
    masked: bool


@anywhere
def payment(
    terms: Terms, bonus: Any, ended: Any, rescale: Callable[[np.ndarray], np.ndarray] | None = None
) -> Any:
    """η × the bonus, for one step or an array of them. The mask pays 0 on a game's last step."""
    kept = bonus * (1 - (ended & terms.masked))
    if rescale is not None:
        kept = rescale(kept)
    return terms.eta * kept
