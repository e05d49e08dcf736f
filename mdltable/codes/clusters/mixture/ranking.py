"""Each row's best few clusters."""

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.clusters.mixture.density import NONE, Density, student_peaks
from mdltable.codes.clusters.mixture.tiles import ROWS, STRIDE, add_squares, blank_tile
from mdltable.codes.clusters.mixture.warps import Warped
from mdltable.codes.clusters.placement import enlist
from mdltable.jit import kernel

_BLOCK_PAIRS, _BLOCK_ROWS = 1 << 17, 1 << 13
# Under this many pairs of a row and a cluster, it does not pay to set complete rows apart.
_FEW_PAIRS = 4000
# From so many clusters and columns on, a row is measured in full only in so many clusters.
_SKETCHED_CLUSTERS, _SKETCHED_COLUMNS, _FINALISTS = 96, 12, 12


def rank(density: Density, rows: Warped, width: int) -> tuple[Ints, Floats]:
    """Each row's `width` best clusters, best first, and its bits in them.

    Among very many clusters the first is still the best, but a later one may be passed over.
    """
    n_columns = rows.values.shape[1]
    is_crowded = len(density) >= _SKETCHED_CLUSTERS and n_columns >= _SKETCHED_COLUMNS
    if len(rows) * len(density) < _FEW_PAIRS and not is_crowded:
        return _rank_any(density, rows, width)
    best, bits = np.empty((len(rows), width), np.int64), np.empty((len(rows), width))
    whole = rows.n_present == n_columns
    for ranker, picked, step in (
        (_rank_sketched if is_crowded else _rank_whole, np.flatnonzero(whole), _BLOCK_ROWS),
        (_rank_any, np.flatnonzero(~whole), max(_BLOCK_PAIRS // len(density), 1)),
    ):
        for start in range(0, len(picked), step):
            block = picked[start : start + step]
            best[block], bits[block] = ranker(density, rows[block], width)
    return best, bits


def _rank_any(density: Density, rows: Warped, width: int) -> tuple[Ints, Floats]:
    every = np.empty((len(rows), len(density)), np.int64)
    every[:] = np.arange(len(density))
    return shortlist(every, density.measure(rows, every)[0], width)


def _rank_whole(density: Density, rows: Warped, width: int) -> tuple[Ints, Floats]:
    return _by_keys(density, rows, density.padded, density.stiffness, width)


def _rank_sketched(density: Density, rows: Warped, width: int) -> tuple[Ints, Floats]:
    """Measure the clusters whose lower bounds are least, and all if another might yet win."""
    no_blur = np.zeros((len(density), 0))
    finalists, bounds = _by_keys(density, rows, density.sketches, no_blur, _FINALISTS)
    best, bits = shortlist(finalists, density.measure(rows, finalists)[0], width)
    if len(unsure := np.flatnonzero(bounds[:, -1] < bits[:, 0])):
        best[unsure], bits[unsure] = _rank_whole(density, rows[unsure], width)
    return best, bits


def _by_keys(
    density: Density, rows: Warped, whiteners: Floats, stiffness: Floats, width: int
) -> tuple[Ints, Floats]:
    """Rows with no gap share one exponent, so clusters can be ranked before any logarithm."""
    dof, n_columns = float(density.dof), rows.values.shape[1]
    exponent, base = (dof + n_columns) / 2, density.label_bits + density.log_volumes
    scales = np.exp2((base - base.min()) / exponent) / dof
    origins = (density.centres[:, None, :] @ whiteners[:, :n_columns])[:, 0]
    best, keys = _least_keys(
        rows.values, rows.noise, stiffness, dof, scales, whiteners, origins, width
    )
    return best, exponent * np.log2(keys) + (base.min() + student_peaks(dof, n_columns)[-1])


@kernel
def _least_keys(
    values: Floats,
    noise: Floats,
    stiffness: Floats,
    dof: float,
    scales: Floats,
    whiteners: Floats,
    origins: Floats,
    width: int,
) -> tuple[Ints, Floats]:
    """A key is a cluster's scale times the sum of `dof`, blur, and squared distance."""
    best, least = np.full((len(values), width), NONE), np.full((len(values), width), np.inf)
    tile, blurs = blank_tile(whiteners.shape[1]), blank_tile(whiteners.shape[1])
    squares, limits = np.zeros(ROWS), np.zeros(ROWS)
    for first in range(0, len(values), ROWS):
        count = min(ROWS, len(values) - first)
        for line in range(count):
            limits[line] = np.inf
            for column in range(values.shape[1]):
                tile[column * STRIDE + line] = values[first + line, column]
            for column in range(stiffness.shape[1]):
                blurs[column * STRIDE + line] = noise[first + line, column]
        for cluster in range(len(scales)):
            for line in range(count):
                squares[line] = dof
            for column in range(stiffness.shape[1]):
                blur, weight = blurs[column * STRIDE :], stiffness[cluster, column]
                for line in range(count):
                    squares[line] += blur[line] * weight
            add_squares(squares[:count], tile, whiteners[cluster], origins[cluster])
            scale = scales[cluster]
            for line in range(count):
                if squares[line] * scale < limits[line]:
                    enlist(best, least, first + line, cluster, squares[line] * scale)
                    limits[line] = least[first + line, width - 1]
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
