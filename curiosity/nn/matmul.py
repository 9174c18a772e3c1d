"""Matrix products: max(floor, start + left @ right).

BLAS cannot skip zeros, and most ReLU activations are zero. The dense and the sparse product add
the same terms in the same order, so the choice between them never changes a bit of the result.
`right`, `start` and `out` have padded widths; `start` may be `out` itself.
"""

from typing import Any

import llvmlite.binding
import numba
import numpy as np

from curiosity.nn.compiled import helper
from curiosity.nn.simd import (
    LINE,
    bit_count,
    element,
    load,
    lowest_bit,
    multiply_add,
    nonzero_lanes,
    store,
    transpose_square,
    where_less,
)

NO_FLOOR = np.float32(-np.inf)

# Panels are as wide as the registers allow: AVX-512 has four times the room of AVX2 or NEON.
_features = numba.config.CPU_FEATURES
if _features is None:
    _features = llvmlite.binding.get_host_cpu_features().flatten()
_DENSE_PANELS = (64, 32, 16) if "+avx512f" in _features else (16,)
_SPARSE_PANELS = (256, 128, 64, 16) if "+avx512f" in _features else (64, 16)

# Below this share of non-zeros, skipping them beats reusing each load for six rows.
_SPARSE_BELOW = 0.35
_BITS = 64


@helper
def nonzero_columns(matrix: np.ndarray, row: int, first: int) -> int:
    """One bit for each of the row's 64 columns from `first`, set where it is not zero."""
    bits = 0
    for offset in range(0, min(_BITS, matrix.shape[1] - first), LINE):
        bits |= nonzero_lanes(load(matrix, row, first + offset, LINE)) << offset
    remaining = matrix.shape[1] - first
    return bits if remaining >= _BITS else bits & ((1 << remaining) - 1)


def _dense_panel(width: int) -> Any:
    @helper
    def panel(
        out: np.ndarray,
        start: np.ndarray,
        left: np.ndarray,
        right: np.ndarray,
        floor: float,
        j: int,
    ) -> None:
        last = len(out) - 1
        for a in range(0, len(out), 6):
            # Past the end, the last row is simply computed again.
            b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
            e, f = min(a + 4, last), min(a + 5, last)
            sum_a, sum_b = load(start, a, j, width), load(start, b, j, width)
            sum_c, sum_d = load(start, c, j, width), load(start, d, j, width)
            sum_e, sum_f = load(start, e, j, width), load(start, f, j, width)
            for k in range(len(right)):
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


def _sparse_panel(width: int) -> Any:
    @helper
    def panel(
        out: np.ndarray,
        start: np.ndarray,
        left: np.ndarray,
        right: np.ndarray,
        floor: float,
        j: int,
    ) -> None:
        for row in range(len(out)):
            total = load(start, row, j, width)
            for first in range(0, len(right), _BITS):
                bits = nonzero_columns(left, row, first)
                while bits:
                    k = first + lowest_bit(bits)
                    bits &= bits - 1
                    total = multiply_add(element(left, row, k), load(right, k, j, width), total)
            store(out, row, j, where_less(total, floor, floor, total))

    return panel


def _in_panels(make_panel: Any, widths: tuple[int, ...]) -> Any:
    """A product over the columns from `j` on, in the widest panels that fit."""
    width, panel = widths[0], make_panel(widths[0])
    narrower = _in_panels(make_panel, widths[1:]) if widths[1:] else None

    @helper
    def product(
        out: np.ndarray,
        start: np.ndarray,
        left: np.ndarray,
        right: np.ndarray,
        floor: float,
        j: int,
    ) -> None:
        while j + width <= out.shape[1]:
            panel(out, start, left, right, floor, j)
            j += width
        if narrower is not None:
            narrower(out, start, left, right, floor, j)

    return product


dense_product = _in_panels(_dense_panel, _DENSE_PANELS)
sparse_product = _in_panels(_sparse_panel, _SPARSE_PANELS)


@helper
def is_sparse(matrix: np.ndarray) -> bool:
    """Whether skipping this matrix's zeros pays, judged from a few of its rows."""
    sampled = nonzero = 0
    for row in range(0, len(matrix), 1 + len(matrix) // 8):
        sampled += matrix.shape[1]
        for first in range(0, matrix.shape[1], _BITS):
            nonzero += bit_count(nonzero_columns(matrix, row, first))
    return nonzero < _SPARSE_BELOW * sampled


@helper
def product(
    out: np.ndarray, start: np.ndarray, left: np.ndarray, right: np.ndarray, floor: float
) -> None:
    if len(out) < 3 or is_sparse(left):
        sparse_product(out, start, left, right, floor, np.intp(0))
    else:
        dense_product(out, start, left, right, floor, np.intp(0))


@helper
def transpose(source: np.ndarray, target: np.ndarray) -> None:
    """Works in whole squares, so both matrices need room up to a multiple of `LINE` each way."""
    for row in range(0, len(source), LINE):
        for column in range(0, source.shape[1], LINE):
            transpose_square(source, row, column, target)
