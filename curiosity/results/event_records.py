"""The scalars in the bytes of a TensorBoard event file.

The file is a series of TFRecords, each holding one Event message. Decoding a message at a time in
Python takes minutes for a paper's logs, so the few fields that matter are decoded here, compiled.
Field numbers are those of event.proto, summary.proto and tensor.proto.
"""

from typing import Any

import numba
import numpy as np

RESTART = 0
"""Stands for the tag of a record which says that the run starts again from its step."""

_FRAME = 16  # A length and its checksum before the message, and the message's checksum after it.
_VARINT, _EIGHT_BYTES, _SIZED, _FOUR_BYTES = 0, 1, 2, 5
_STEP, _SUMMARY, _SESSION_LOG = 2, 5, 7  # Of an Event.
_TAG, _SIMPLE_VALUE, _TENSOR = 1, 2, 8  # Of a Summary.Value.
_DTYPE, _CONTENT, _FLOATS, _DOUBLES = 1, 4, 5, 6  # Of a TensorProto.

_compiled = numba.njit(cache=True, nogil=True, _nrt=False)


def _crc32c_table() -> np.ndarray:
    table = np.arange(256)
    for _ in range(8):
        table = (table >> 1) ^ (0x82F63B78 * (table & 1))
    return table


_CRC32C = _crc32c_table()


@_compiled
def _integer(data: Any, start: int, size: int) -> int:
    number: Any = 0
    for byte in range(size):
        number |= np.int64(data[start + byte]) << (8 * byte)
    return number


@_compiled
def is_intact(data: Any, start: int, stop: int) -> bool:
    """Whether these bytes match the masked checksum that follows them."""
    crc = 0xFFFFFFFF
    for position in range(start, stop):
        crc = _CRC32C[(crc ^ data[position]) & 255] ^ (crc >> 8)
    crc ^= 0xFFFFFFFF
    return (((crc >> 15) | (crc << 17)) + 0xA282EAD8) & 0xFFFFFFFF == _integer(data, stop, 4)


@_compiled
def _varint(data: Any, position: int, stop: int) -> tuple[int, int]:
    number: Any = 0
    shift = 0
    while position < stop and shift < 64:
        number |= np.int64(data[position] & 127) << shift
        position, shift = position + 1, shift + 7
        if data[position - 1] < 128:
            break
    return number, position


@_compiled
def _field(data: Any, position: int, stop: int) -> tuple[int, int, int, int]:
    """The field's number, its value if that is a varint, and where its contents start and stop."""
    key, start = _varint(data, position, stop)
    value, size = 0, 8 if key & 7 == _EIGHT_BYTES else 4 if key & 7 == _FOUR_BYTES else -1
    if key & 7 == _VARINT:
        value, start = _varint(data, start, stop)
        size = 0
    elif key & 7 == _SIZED:
        size, start = _varint(data, start, stop)
    if size < 0 or size > stop - start:
        return 0, 0, stop, stop
    return key >> 3, value, start, start + size


@_compiled
def _value(data: Any, position: int, stop: int) -> tuple[int, int, int, int]:
    """Where a Summary.Value's tag starts and stops, and its number's start and size, if any."""
    tag_start = tag_stop = number = size = 0
    while position < stop:
        field, _, start, position = _field(data, position, stop)
        if field == _TAG:
            tag_start, tag_stop = start, position
        elif field == _SIMPLE_VALUE and position - start == 4:
            number, size = start, 4
        elif field == _TENSOR:
            width = length = 0
            while start < position:
                part, dtype, begin, start = _field(data, start, position)
                if part == _DTYPE:
                    width = 4 * dtype if dtype in (1, 2) else 0  # DT_FLOAT and DT_DOUBLE
                elif part in (_CONTENT, _FLOATS, _DOUBLES):
                    number, length = begin, length + start - begin
            size = width if length == width else 0
    return tag_start, tag_stop, number, size


@_compiled
def scan(data: Any, position: int, found: Any) -> tuple[int, int]:
    """Fill `found` with rows of a tag's hash, start and stop, a step, and a number's bits and size.

    Returns the rows filled, and the start of the first record that is damaged or did not fit.
    """
    count = 0
    while position + _FRAME <= len(data) and is_intact(data, position, position + 8):
        length, at = _integer(data, position, 8), position + 12
        stop, first, step = at + length, count, 0
        if length < 0 or length > len(data) - position - _FRAME or not is_intact(data, at, stop):
            break
        while at < stop:
            field, value, start, at = _field(data, at, stop)
            if field == _STEP:
                step = value
            while start < at and field in (_SUMMARY, _SESSION_LOG):
                if count == len(found):
                    return first, position
                part, status, begin, start = _field(data, start, at)
                tag, tag_start, tag_stop, number, size = RESTART, 0, 0, 0, 0
                if field == _SUMMARY:
                    tag_start, tag_stop, number, size = _value(data, begin, start)
                    tag = 1
                    for letter in range(tag_start, tag_stop):
                        tag = (tag ^ data[letter]) * 0x100000001B3  # FNV-1a
                if part == 1 and (size or (field == _SESSION_LOG and status == 1)):
                    row = found[count]
                    row[0], row[1], row[2] = tag, tag_start, tag_stop
                    row[4], row[5] = _integer(data, number, size), size
                    count += 1
        for index in range(first, count):
            found[index, 3] = step
        position = stop + 4
    return count, position
