"""Matrix products that skip zeros, which most ReLU activations are, and which BLAS cannot do.

Rows go in groups of six, so that each weight is loaded once for six uses, and a group visits only
the columns in which one of its rows is not zero. Similar rows should therefore be neighbours: see
`similar_together`. Skipping a zero never changes a sum. All widths but `left`'s are padded.
"""

from collections.abc import Callable
from typing import Any

import llvmlite.binding
import numba
import numpy as np

from curiosity.nn.compiled import FIRST, helper, kernel
from curiosity.nn.simd import (
    LINE,
    absolute,
    element,
    list_nonzero,
    load,
    multiply_add,
    prefetch,
    store,
    transpose_square,
    where_less,
)

NO_FLOOR = np.float32(-np.inf)
GROUP = 6
# So many groups pass through one panel of weights while it is in the fastest cache.
GROUPS = 8

# Panels are as wide as the registers allow: AVX-512 has four times the room of AVX2 or NEON.
_features = numba.config.CPU_FEATURES
if _features is None:
    _features = llvmlite.binding.get_host_cpu_features().flatten()
_GROUP_PANELS = (64, 32, 16) if "+avx512f" in _features else (16,)
_ROW_PANELS = (256, 128, 16) if "+avx512f" in _features else (64, 16)

# Computes so many columns of a product, from the one given.
type _Panel = Callable[[int, tuple[Any, ...]], None]


@helper
def list_live(left: np.ndarray, live: np.ndarray) -> None:
    """For each group of rows, write to `live` its non-zero columns and, last, their number."""
    depth, last = left.shape[1], len(left) - 1
    for a in range(0, len(left), GROUP):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        e, f, count = min(a + 4, last), min(a + 5, last), 0
        for j in range(0, depth, LINE):
            total = absolute(load(left, a, j, LINE))
            if a < last:
                total = total + absolute(load(left, b, j, LINE)) + absolute(load(left, c, j, LINE))
                total = total + absolute(load(left, d, j, LINE)) + absolute(load(left, e, j, LINE))
                total = total + absolute(load(left, f, j, LINE))
            count = list_nonzero(total, j, depth, live, a // GROUP, count)
        live[a // GROUP, -1] = count


def _row_panel(width: int) -> _Panel:
    @helper
    def panel(j: int, operands: tuple[Any, ...]) -> None:
        out, start, left, right, floor, live = operands
        total = load(start, 0, j, width)
        for i in range(live[0, -1]):
            k = live[0, i]
            total = multiply_add(element(left, 0, k), load(right, k, j, width), total)
        store(out, 0, j, where_less(total, floor, floor, total))

    return panel


def _group_panel(width: int) -> _Panel:
    @helper
    def panel(j: int, operands: tuple[Any, ...]) -> None:
        out, start, left, right, floor, live = operands
        last = len(out) - 1
        for a in range(0, len(out), GROUP):
            # Past the end, the last row is simply computed again.
            b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
            e, f = min(a + 4, last), min(a + 5, last)
            sum_a = sum_b = sum_c = sum_d = sum_e = sum_f = load(start, 0, j, width)
            columns = live[a // GROUP]
            for i in range(columns[-1]):
                k = columns[i]
                weights = load(right, k, j, width)
                sum_a = multiply_add(element(left, a, k), weights, sum_a)
                sum_b = multiply_add(element(left, b, k), weights, sum_b)
                sum_c = multiply_add(element(left, c, k), weights, sum_c)
                sum_d = multiply_add(element(left, d, k), weights, sum_d)
                sum_e = multiply_add(element(left, e, k), weights, sum_e)
                sum_f = multiply_add(element(left, f, k), weights, sum_f)
            store(out, a, j, where_less(sum_a, floor, floor, sum_a))
            store(out, b, j, where_less(sum_b, floor, floor, sum_b))
            store(out, c, j, where_less(sum_c, floor, floor, sum_c))
            store(out, d, j, where_less(sum_d, floor, floor, sum_d))
            store(out, e, j, where_less(sum_e, floor, floor, sum_e))
            store(out, f, j, where_less(sum_f, floor, floor, sum_f))

    return panel


def _outer_panel(width: int) -> _Panel:
    @helper
    def panel(j: int, operands: tuple[Any, ...]) -> None:
        out, left, right, live = operands
        last = len(left) - 1
        for a in range(0, len(left), GROUP):
            b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
            e, f = min(a + 4, last), min(a + 5, last)
            # Past the end, the last row stands in, times zero.
            row_a, row_b = load(right, a, j, width), load(right, b, j, width) * (b - a)
            row_c, row_d = load(right, c, j, width) * (c - b), load(right, d, j, width) * (d - c)
            row_e, row_f = load(right, e, j, width) * (e - d), load(right, f, j, width) * (f - e)
            columns = live[a // GROUP]
            for i in range(columns[-1]):
                k = columns[i]
                total = multiply_add(element(left, a, k), row_a, load(out, k, j, width))
                total = multiply_add(element(left, b, k), row_b, total)
                total = multiply_add(element(left, c, k), row_c, total)
                total = multiply_add(element(left, d, k), row_d, total)
                total = multiply_add(element(left, e, k), row_e, total)
                store(out, k, j, multiply_add(element(left, f, k), row_f, total))

    return panel


def _in_panels(make_panel: Callable[[int], _Panel], widths: tuple[int, ...]) -> _Panel:
    """Covers the first operand's columns from `j` on, with the widest panels that fit."""
    width, panel = widths[0], make_panel(widths[0])
    narrower = _in_panels(make_panel, widths[1:]) if widths[1:] else None

    @helper
    def cover(j: int, operands: tuple[Any, ...]) -> None:
        while j + width <= operands[0].shape[1]:
            panel(j, operands)
            j += width
        if narrower is not None:
            narrower(j, operands)

    return cover


_one_row = _in_panels(_row_panel, _ROW_PANELS)
_groups = _in_panels(_group_panel, _GROUP_PANELS)
_outer_products = _in_panels(_outer_panel, _GROUP_PANELS)


@helper
def product(
    out: np.ndarray,
    start: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    floor: np.float32,
    live: np.ndarray,
) -> None:
    """out = max(floor, start[0] + left @ right). `live` is working room."""
    together = 1 if len(out) < 3 else GROUPS * GROUP
    for top in range(0, len(out), together):
        rows = slice(top, top + together)
        list_live(left[rows], live)
        operands = out[rows], start, left[rows], right, floor, live
        if together == 1:
            _one_row(FIRST, operands)
        else:
            _groups(FIRST, operands)


@helper
def add_transposed_product(
    out: np.ndarray, left: np.ndarray, right: np.ndarray, live: np.ndarray
) -> None:
    """out += left.T @ right. `live` is working room."""
    for top in range(0, len(left), GROUPS * GROUP):
        rows = slice(top, top + GROUPS * GROUP)
        list_live(left[rows], live)
        _outer_products(FIRST, (out, left[rows], right[rows], live))


@helper
def transpose(source: np.ndarray, target: np.ndarray) -> None:
    """Works in whole squares, so both matrices need room up to a multiple of `LINE` each way."""
    for row in range(0, len(source), LINE):
        for column in range(0, source.shape[1], LINE):
            transpose_square(source, row, column, target)


@kernel
def _pattern_keys(rows: np.ndarray, chosen: np.ndarray, keys: np.ndarray) -> None:
    width = min(rows.shape[1], 32)
    for i in range(len(chosen)):
        row, key = rows[chosen[i]], 0
        for j in range(0, width + LINE - 1, LINE):
            prefetch(rows, chosen[min(i + 16, len(chosen) - 1)], min(j, width - 1))
        for j in range(width):
            key |= (row[j] != 0) << (width - 1 - j)
        for shift in (1, 2, 4, 8, 16):  # Gray order, in which neighbouring patterns differ least
            key ^= key >> shift
        keys[i] = key << 30 | i


def similar_together(rows: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """An order for `chosen` in which rows with the same pattern of zeros are neighbours."""
    keys = np.empty_like(chosen)
    _pattern_keys(rows, chosen, keys)
    keys.sort()
    return keys & (1 << 30) - 1
