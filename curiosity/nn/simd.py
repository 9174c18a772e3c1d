"""A vector of float32 for kernels, held in registers.

LLVM splits a vector of any width into the registers that the processor has, so the same kernels
serve AVX-512, AVX2 and Arm. Nothing here checks bounds, and rows must be contiguous.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

# Rows are padded to a multiple of this many floats: one cache line.
LINE = 16

_FLOAT, _INT32, _INT64 = ir.FloatType(), ir.IntType(32), ir.IntType(64)


def padded(count: int) -> int:
    return -(-count // LINE) * LINE


def spread(count: int) -> int:
    """Padded to an odd number of lines, so that a column's lines use all of the cache's sets."""
    return padded(count) | LINE


def aligned_zeros(rows: int, columns: int) -> np.ndarray:
    """A float32 matrix that starts on a cache line, so that no vector straddles two."""
    memory = np.zeros(rows * columns + LINE, np.float32)
    skip = -memory.ctypes.data // memory.itemsize % LINE
    return memory[skip : skip + rows * columns].reshape(rows, columns)


class Vector(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Vector({width})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(_FLOAT, vector.width))


def _instruction(result: Any, operands: tuple[Any, ...], emit: Callable[..., Any]) -> Any:
    """An intrinsic whose `emit(builder, *values)` gets numbers and arrays as LLVM values."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(
            builder,
            *(
                context.make_array(kind)(context, builder, value)
                if isinstance(kind, types.Array)
                else value
                for kind, value in zip(signature.args, values, strict=True)
            ),
        )

    return result(*operands), generate


def _address(builder: Any, place: tuple[Any, ...], width: int) -> Any:
    matrix, row, column = place
    pitch = builder.extract_value(matrix.strides, 0)
    start = cgutils.pointer_add(builder, matrix.data, builder.mul(row, pitch))
    return builder.bitcast(builder.gep(start, [column]), ir.VectorType(_FLOAT, width).as_pointer())


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INT32, len(lanes))(lanes))


def _spread(builder: Any, value: Any, width: int) -> Any:
    """`value` itself if it is a vector, else a vector full of it."""
    if isinstance(value.type, ir.VectorType):
        return value
    single = builder.insert_element(ir.VectorType(value.type, 1)(None), value, _INT32(0))
    return _shuffle(builder, single, single, [0] * width)


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = vectors[0].type
    signature = ir.FunctionType(kind, [kind] * len(vectors))
    function = cgutils.get_or_insert_function(builder.module, signature, f"{name}.v{kind.count}f32")
    return builder.call(function, vectors)


@intrinsic(prefer_literal=True)
def load(_: Any, matrix: Any, row: Any, column: Any, width: Any) -> Any:
    """matrix[row, column : column + width], for a constant width."""

    def emit(builder: Any, matrix: Any, row: Any, column: Any, _: Any) -> Any:
        return builder.load(_address(builder, (matrix, row, column), width.literal_value), align=4)

    return _instruction(Vector(width.literal_value), (matrix, types.intp, types.intp, width), emit)


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    def emit(builder: Any, matrix: Any, row: Any, column: Any, value: Any) -> None:
        builder.store(value, _address(builder, (matrix, row, column), vector.width), align=4)

    return _instruction(types.void, (matrix, types.intp, types.intp, vector), emit)


@intrinsic
def prefetch(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Start fetching this element's cache line."""

    def emit(builder: Any, *place: Any) -> None:
        address = builder.bitcast(_address(builder, place, 1), cgutils.voidptr_t)
        signature = ir.FunctionType(ir.VoidType(), [address.type, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
        builder.call(function, [address, _INT32(0), _INT32(3), _INT32(1)])

    return _instruction(types.void, (matrix, types.intp, types.intp), emit)


@intrinsic
def copy_first(_: Any, count: Any, source: Any, i: Any, j: Any, target: Any, k: Any, m: Any) -> Any:
    """target[k, m : m + count] = source[i, j : j + count], for a count of at most `LINE`.

    A whole line is read and written back, so both rows need that much room.
    """

    def emit(builder: Any, count: Any, source: Any, i: Any, j: Any, *place: Any) -> None:
        lanes = ir.VectorType(_FLOAT, LINE)([float(lane) for lane in range(LINE)])
        wanted = builder.fcmp_ordered("<", lanes, _spread(builder, count, LINE))
        address = _address(builder, place, LINE)
        new = builder.load(_address(builder, (source, i, j), LINE), align=4)
        builder.store(builder.select(wanted, new, builder.load(address, align=4)), address, align=4)

    index = types.intp
    return _instruction(
        types.void, (types.float32, source, index, index, target, index, index), emit
    )


def _lanewise(emit: Callable[..., Any], *operands: Any) -> Any:
    """An operation on vectors of one width, any of which may be given as a single number."""
    vector = next(kind for kind in operands if isinstance(kind, Vector))
    return _instruction(
        vector,
        tuple(kind if isinstance(kind, Vector) else types.float32 for kind in operands),
        lambda builder, *values: emit(
            builder, *(_spread(builder, v, vector.width) for v in values)
        ),
    )


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a·b + c, fused where the processor can."""
    return _lanewise(lambda builder, *values: _call(builder, "llvm.fmuladd", *values), a, b, c)


@intrinsic
def sqrt(_: Any, vector: Any) -> Any:
    return _lanewise(lambda builder, value: _call(builder, "llvm.sqrt", value), vector)


@intrinsic
def absolute(_: Any, vector: Any) -> Any:
    return _lanewise(lambda builder, value: _call(builder, "llvm.fabs", value), vector)


@intrinsic
def where_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """np.where(a < b, then, otherwise)."""

    def emit(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)

    return _lanewise(emit, a, b, then, otherwise)


def _define_operator(symbol: Callable[..., Any], name: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return _lanewise(lambda builder, a, b: getattr(builder, name)(a, b), a, b)

    @overload(symbol, inline="always")
    def resolve(a, b):  # type: ignore[no-untyped-def]  # numba compares this with the lambda's
        if isinstance(a, Vector) or isinstance(b, Vector):
            return lambda a, b: apply(a, b)
        return None


_define_operator(operator.add, "fadd")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


@intrinsic
def lane_sum(_: Any, vector: Any) -> Any:
    def emit(builder: Any, value: Any) -> Any:
        while (width := value.type.count) > 1:
            low = _shuffle(builder, value, value, list(range(width // 2)))
            value = builder.fadd(
                low, _shuffle(builder, value, value, list(range(width // 2, width)))
            )
        return builder.extract_element(value, _INT32(0))

    return _instruction(types.float32, (vector,), emit)


@intrinsic
def list_nonzero(_: Any, vector: Any, first: Any, end: Any, out: Any, row: Any, count: Any) -> Any:
    """Append to out[row, :count] the columns below `end` in which the vector is not zero.

    The vector holds the columns from `first`. Returns the new count. `out` is of 32-bit integers,
    and a whole vector of it is overwritten.
    """
    width = vector.width
    numbers, flags = ir.VectorType(_INT32, width), ir.VectorType(ir.IntType(1), width)

    def emit(builder: Any, value: Any, first: Any, end: Any, *place: Any) -> Any:
        columns = builder.add(_spread(builder, first, width), numbers(list(range(width))))
        wanted = builder.and_(
            builder.fcmp_unordered("!=", value, value.type(None)),
            builder.icmp_signed("<", columns, _spread(builder, end, width)),
        )
        signature = ir.FunctionType(numbers, [numbers, flags, numbers])
        name = f"llvm.experimental.vector.compress.v{width}i32"
        compress = cgutils.get_or_insert_function(builder.module, signature, name)
        address = builder.bitcast(_address(builder, place, width), numbers.as_pointer())
        packed = builder.call(compress, [columns, wanted, numbers(ir.Undefined)])
        builder.store(packed, address, align=4)
        found = builder.ctpop(builder.bitcast(wanted, ir.IntType(width)))
        return builder.add(place[2], builder.zext(found, _INT64))

    operands = vector, types.int32, types.int32, out, types.intp, types.intp
    return _instruction(types.intp, operands, emit)


@intrinsic
def transpose_square(_: Any, source: Any, row: Any, column: Any, target: Any) -> Any:
    """Write the `LINE`-sided square of `source` at (row, column) to (column, row) of `target`."""
    half = LINE // 2

    def emit(builder: Any, source: Any, row: Any, column: Any, target: Any) -> None:
        lines = [
            builder.load(
                _address(builder, (source, builder.add(row, _INT64(i)), column), LINE), align=4
            )
            for i in range(LINE)
        ]
        # Interleaving the two halves log2(LINE) times transposes a square.
        for _ in range(LINE.bit_length() - 1):
            lines = [
                _shuffle(builder, a, b, [start + i // 2 + i % 2 * LINE for i in range(LINE)])
                for a, b in zip(lines[:half], lines[half:], strict=True)
                for start in (0, half)
            ]
        for i, line in enumerate(lines):
            place = _address(builder, (target, builder.add(column, _INT64(i)), row), LINE)
            builder.store(line, place, align=4)

    return _instruction(types.void, (source, types.intp, types.intp, target), emit)


@intrinsic
def view(_: Any, matrix: Any, row: Any, column: Any, rows: Any, columns: Any, pitch: Any) -> Any:
    """The rows × columns matrix that starts at matrix[row, column], `pitch` floats to a row."""
    result = types.Array(types.float32, 2, "A")

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        whole = context.make_array(matrix)(context, builder, values[0])
        start = builder.bitcast(_address(builder, (whole, *values[1:3]), 1), whole.data.type)
        part = context.make_array(result)(context, builder)
        strides = [builder.mul(values[5], _INT64(4)), _INT64(4)]
        context.populate_array(
            part, data=start, shape=values[3:5], strides=strides, itemsize=4, meminfo=None
        )
        return part._getvalue()

    return result(matrix, *[types.intp] * 5), generate


@intrinsic
def element(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """matrix[row, column], without the test for negative indices."""

    def emit(builder: Any, *place: Any) -> Any:
        return builder.load(builder.bitcast(_address(builder, place, 1), _FLOAT.as_pointer()))

    return _instruction(types.float32, (matrix, types.intp, types.intp), emit)
