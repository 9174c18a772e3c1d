"""Which seeds are for what. Every seed fits a signed 32-bit integer, as some libraries require."""

import datetime

from curiosity.errors import SettingError

FIRST_PILOT_SEED = 2_100_000_000
SEEDS_A_NIGHT = 1_000

_LARGEST_FIRST_SEED = 2_000_000_000


def check_first_seed(seed: int) -> int:
    if not isinstance(seed, int) or not 0 <= seed <= _LARGEST_FIRST_SEED:
        raise SettingError(
            f"The first seed must be an integer from 0 to {_LARGEST_FIRST_SEED:,}; got {seed!r}."
        )
    return seed


def first_seed_of(night: datetime.date) -> int:
    """Each date has a block of seeds of its own."""
    return night.toordinal() * SEEDS_A_NIGHT
