"""Each row's best few clusters."""

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.clusters.mixture.density import NONE, Density, student_peaks
from mdltable.codes.clusters.mixture.tiles import ROWS, STRIDE, add_squares, blank_tile
from mdltable.codes.clusters.mixture.warps import Warped
from mdltable.codes.clusters.placement import enlist
from mdltable.jit import kernel

_BLOCK_PAIRS = 1 << 18
# Under this many pairs of a row and a cluster, it does not pay to set complete rows apart.
_FEW_PAIRS = 4000


def rank(density: Density, rows: Warped, width: int) -> tuple[Ints, Floats]:
    """Each row's `width` best clusters, best first, and its bits in them."""
    if len(rows) * len(density) < _FEW_PAIRS:
        return _rank_any(density, rows, width)
    best, bits = np.empty((len(rows), width), np.int64), np.empty((len(rows), width))
    whole, length = rows.n_present == rows.values.shape[1], _BLOCK_PAIRS // len(density) // ROWS
    length = max(length, 1) * ROWS
    for ranker, picked in (_rank_whole, np.flatnonzero(whole)), (_rank_any, np.flatnonzero(~whole)):
        for start in range(0, len(picked), length):
            block = picked[start : start + length]
            best[block], bits[block] = ranker(density, rows[block], width)
    return best, bits


def _rank_any(density: Density, rows: Warped, width: int) -> tuple[Ints, Floats]:
    every = np.empty((len(rows), len(density)), np.int64)
    every[:] = np.arange(len(density))
    return shortlist(every, density.measure(rows, every)[0], width)


def _rank_whole(density: Density, rows: Warped, width: int) -> tuple[Ints, Floats]:
    """Rows with no gap share one exponent, so clusters can be ranked before any logarithm."""
    dof, n_columns = density.dof, rows.values.shape[1]
    exponent, base = (dof + n_columns) / 2, density.label_bits + density.log_volumes
    squares = density.stiffness @ rows.noise.T
    squares += dof
    scales = np.exp2((base - base.min()) / exponent) / dof
    best, keys = _least_keys(rows.values, squares, scales, density.padded, density.origins, width)
    return best, exponent * np.log2(keys) + (base.min() + student_peaks(dof, n_columns)[-1])


@kernel
def _least_keys(
    values: Floats, squares: Floats, scales: Floats, whiteners: Floats, origins: Floats, width: int
) -> tuple[Ints, Floats]:
    """A key is a cluster's scale times the sum of `squares` and the row's squared distance."""
    best, least = np.full((len(values), width), NONE), np.full((len(values), width), np.inf)
    tile = blank_tile(whiteners.shape[1])
    for first in range(0, len(values), ROWS):
        count = min(ROWS, len(values) - first)
        for line in range(count):
            for column in range(values.shape[1]):
                tile[column * STRIDE + line] = values[first + line, column]
        for cluster in range(len(scales)):
            own, scale = squares[cluster][first : first + count], scales[cluster]
            add_squares(own, tile, whiteners[cluster], origins[cluster])
            for line in range(count):
                if own[line] * scale < least[first + line, width - 1]:
                    enlist(best, least, first + line, cluster, own[line] * scale)
    return best, least


@kernel
def shortlist(candidates: Ints, bits: Floats, width: int) -> tuple[Ints, Floats]:
    """The `width` candidates of each row with the fewest bits, best first."""
    best, least = np.full((len(bits), width), NONE), np.full((len(bits), width), np.inf)
    for row in range(len(bits)):
        for slot in range(bits.shape[1]):
            if bits[row, slot] < least[row, width - 1]:
                enlist(best, least, row, candidates[row, slot], bits[row, slot])
    return best, least
