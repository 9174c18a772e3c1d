"""A convolution as a matrix product over an image's patches, one image at a time."""

import numpy as np

from curiosity.nn.compiled import helper, inlined
from curiosity.nn.layout import KERNEL_SIDE, Memory
from curiosity.nn.simd import LINE, copy_first, load, store, view

PATCHES, PATCH_DELTAS = 1, 2  # rows of a network's scratch


@inlined
def by_position(matrix: np.ndarray, image: int, layer: np.record) -> np.ndarray:
    """The layer's output columns for one image, as positions × channels."""
    return view(matrix, image, layer.target, layer.outputs // layer.width, layer.width, layer.width)


@inlined
def patch_matrix(memory: Memory, layer: np.record, scratch_row: int) -> np.ndarray:
    positions, pitch = layer.outputs // layer.width, -(-layer.fan_in // LINE) * LINE
    return view(memory.scratch, scratch_row, layer.first_patch, positions, layer.fan_in, pitch)


@helper
def exchange_patches(
    images: np.ndarray, image: int, patches: np.ndarray, layer: np.record, backwards: bool
) -> None:
    """Copy an image into its patches or, backwards, add the patches into the image.

    What lies outside the image is never written, so it stays zero.
    """
    rows, columns, channels, stride = layer.rows, layer.columns, layer.channels, layer.stride
    source, position = layer.source, 0
    for y in range(0, rows, stride):
        for x in range(0, columns, stride):
            left, right = max(x - 1, 0), min(x + 2, columns)
            length = (right - left) * channels
            for row in range(max(y - 1, 0), min(y + 2, rows)):
                pixel = source + (row * columns + left) * channels
                tap = ((row - y + 1) * KERNEL_SIDE + left - x + 1) * channels
                for i in range(0, length, LINE):
                    if backwards:
                        total = load(images, image, pixel + i, LINE)
                        store(
                            images, image, pixel + i, total + load(patches, position, tap + i, LINE)
                        )
                    else:
                        copy_first(length - i, images, image, pixel + i, patches, position, tap + i)
            position += 1
