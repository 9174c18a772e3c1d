"""A table of distinct observations, so that a network runs once for each."""

from typing import NamedTuple

import numpy as np

from curiosity.nn.compiled import helper, kernel

_EMPTY = -1


class StateTable(NamedTuple):
    """The first `size[0]` rows are distinct. To add one, write it to the next and `intern` it."""

    rows: np.ndarray
    words: np.ndarray  # the rows' bits, and after them a row of multipliers for hashing
    slots: np.ndarray  # an open-addressed hash table of row numbers
    slot_of: np.ndarray  # by row
    size: np.ndarray


def state_table(capacity: int, width: int) -> StateTable:
    words = np.zeros((capacity + 2, width), np.uint32)
    words[-1] = np.random.default_rng(0).integers(2**32, size=width)
    slots = np.full(1 << (2 * capacity).bit_length(), _EMPTY, np.int32)
    slot_of = np.zeros(capacity + 1, np.int32)
    return StateTable(words.view(np.float32), words, slots, slot_of, np.zeros(1, np.int64))


@kernel
def clear(table: StateTable) -> None:
    for row in range(table.size[0]):
        table.slots[table.slot_of[row]] = _EMPTY
    table.size[0] = 0


@helper
def _same(a: np.ndarray, b: np.ndarray) -> bool:
    differences = np.uint32(0)
    for i in range(len(a)):
        differences = np.uint32(differences | (a[i] ^ b[i]))
    return differences == 0


@kernel
def intern(table: StateTable) -> int:
    """The number of the row just written: an earlier row's, if it is a repeat."""
    new = table.size[0]
    words, multipliers, code = table.words[new], table.words[-1], np.uint64(0)
    for i in range(len(words)):
        code += np.uint64(words[i]) * np.uint64(multipliers[i])
    slot = np.int64(
        (code ^ (code >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(33)
    )
    while True:
        slot &= len(table.slots) - 1
        known = table.slots[slot]
        if known == _EMPTY:
            table.slots[slot], table.slot_of[new] = new, slot
            table.size[0] += 1
            return new
        if _same(words, table.words[known]):
            return known
        slot += 1


@kernel
def add(table: StateTable, observation: np.ndarray) -> int:
    copy_row(observation, table.rows[table.size[0]])
    return intern(table)


@helper
def copy_row(source: np.ndarray, target: np.ndarray) -> None:
    for i in range(len(source)):
        target[i] = source[i]
