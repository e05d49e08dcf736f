"""Squared distances of many rows at once, in a layout that fills the processor's vectors.

A tile holds up to `ROWS` rows, column by column, `STRIDE` apart. BLAS takes twice as long on
matrices this small, and cannot skip the zeros of a triangle.
"""

import numpy as np

from mdltable.arrays import Floats
from mdltable.jit import in_place, kernel

# A stride of a power of two would send every column to the same lines of the cache.
ROWS, STRIDE = 128, 136

Four = tuple[float, float, float, float]


def padded(whiteners: Floats) -> Floats:
    """The matrices with zeros added, up to a multiple of four columns."""
    count, size = whiteners.shape[:2]
    if not size % 4:
        return whiteners
    wide = np.zeros((count, size + -size % 4, size + -size % 4))
    wide[:, :size, :size] = whiteners
    return wide


@kernel
def blank_tile(n_columns: int) -> Floats:
    """Zeros, starting on a line of the cache, with four more columns for `add_squares`."""
    room = np.zeros((n_columns + 4) * STRIDE + 8)
    return room[(8 - np.int64(room.ctypes.data) // 8 % 8) % 8 :]


@in_place(fastmath={"contract"})
def _four(matrix: Floats, row: int, column: int) -> Four:
    return (
        matrix[row, column],
        matrix[row + 1, column],
        matrix[row + 2, column],
        matrix[row + 3, column],
    )


@in_place(fastmath={"contract"})
def _dot(one: Four, other: Four) -> float:
    return one[0] * other[0] + one[1] * other[1] + one[2] * other[2] + one[3] * other[3]


@in_place(fastmath={"contract"})
def add_squares(squares: Floats, tile: Floats, whitener: Floats, origin: Floats) -> None:
    """Add to each of `squares` the squared length of its row times `whitener`, less `origin`.

    The whitener is an upper triangle, or the last four or more columns of one.
    """
    size, width = whitener.shape
    white, count = tile[size * STRIDE :], (len(squares) + 7) // 8 * 8
    for column in range(0, width, 4):
        for place in range(4):
            line, start = white[place * STRIDE :], -origin[column + place]
            for row in range(count):
                line[row] = start
        for first in range(0, size - width + column + 4, 4):
            a, b = _four(whitener, first, column), _four(whitener, first, column + 1)
            c, d = _four(whitener, first, column + 2), _four(whitener, first, column + 3)
            part = tile[first * STRIDE :]
            for row in range(count):
                x = part[row], part[row + STRIDE], part[row + 2 * STRIDE], part[row + 3 * STRIDE]
                white[row] += _dot(x, a)
                white[row + STRIDE] += _dot(x, b)
                white[row + 2 * STRIDE] += _dot(x, c)
                white[row + 3 * STRIDE] += _dot(x, d)
        for row in range(len(squares)):
            x = white[row], white[row + STRIDE], white[row + 2 * STRIDE], white[row + 3 * STRIDE]
            squares[row] += _dot(x, x)
