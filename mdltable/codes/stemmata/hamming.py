"""Normalised Hamming distance: k/n, for k differences among the n loci that two witnesses have."""

from typing import Any

import numpy as np
from numba.extending import intrinsic

from mdltable.arrays import Floats, Ints
from mdltable.jit import kernel
from mdltable.parallel import thread_map
from mdltable.table.collation import Collation

WORD_BITS = 64
LEAST_DEPTH = 4
# A tile of pairs keeps its running counts in the processor's nearest caches.
TILE_ROWS, TILE_COLUMNS = 32, 256
# Comparisons of two words below which starting threads costs more than it saves.
THREADED_WORK = 20_000_000


def hamming_distances(collation: Collation) -> Floats:
    """The share of differences for each pair of witnesses; NaN where they share no locus."""
    differences, overlaps = hamming_counts(collation.codes)
    with np.errstate(invalid="ignore"):
        return differences / overlaps


def hamming_counts(codes: Ints) -> tuple[Ints, Ints]:
    """For each pair of rows, the loci at which they differ, and the loci that both have.

    Parameters
    ----------
    codes
        Witnesses × loci; a negative code is a lacuna.

    Returns
    -------
    differences, overlaps
        Symmetric int32 matrices. The diagonal of `overlaps` counts each witness's loci.
    """
    planes, depths = _bit_planes(codes)
    n = len(codes)
    differences, overlaps = np.empty((n, n), np.int32), np.empty((n, n), np.int32)

    def count(rows: range) -> None:
        tally = np.empty((TILE_ROWS + 1, TILE_COLUMNS), np.uint64)
        for top in rows:
            _count_band(planes, depths, top, tally, differences, overlaps)

    tops = range(0, n, TILE_ROWS)
    small = n * n * len(depths) < THREADED_WORK
    thread_map(count, [tops] if small else [range(top, top + 1) for top in tops], "distances")
    return differences, overlaps


def _bit_planes(codes: Ints) -> tuple[Ints, Ints]:
    """Pack the codes 64 loci to a word, as words × planes × witnesses.

    Plane 0 says which loci are present, and plane p holds bit p − 1 of the codes. A word's depth
    is the number of planes that it needs, so one locus with many readings slows only its own word.
    """
    n, n_loci = codes.shape
    largest = np.maximum.reduceat(codes.max(axis=0, initial=1), range(0, n_loci, WORD_BITS))
    depths = np.array([1 + int(code).bit_length() for code in largest], dtype=np.int64)
    packed = np.zeros((depths.max(initial=LEAST_DEPTH), n, len(depths) * 8), np.uint8)
    for top in range(0, n, TILE_ROWS):
        band = codes[top : top + TILE_ROWS]
        for plane, bits in enumerate(packed[:, top : top + TILE_ROWS, : -(-n_loci // 8)]):
            bits[:] = np.packbits((band & (1 << plane - 1)) != 0 if plane else band >= 0, axis=1)
    return np.ascontiguousarray(packed.view(np.uint64).transpose(2, 0, 1)), depths


@intrinsic  # type: ignore[untyped-decorator]
def _popcount(typing_context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(*arguments)


@kernel
def _count_band(
    planes: Ints, depths: Ints, top: int, tally: Ints, differences: Ints, overlaps: Ints
) -> None:
    """Count the pairs of one band of rows with itself and with the rows above it.

    A tally holds the overlap in its high half and the differences in its low half.
    """
    bottom = min(top + TILE_ROWS, planes.shape[2])
    half = np.uint64(32)
    unequal = tally[TILE_ROWS]
    for left in range(0, bottom, TILE_COLUMNS):
        width = min(TILE_COLUMNS, bottom - left)
        for i in range(TILE_ROWS + 1):
            for j in range(width):
                tally[i, j] = 0
        for word in range(len(depths)):
            # Three planes cover eight readings, and are compared in one pass with the counting.
            layers, deep = planes[word], depths[word] > LEAST_DEPTH
            present, ones = layers[0, left:], layers[1, left:]
            twos, fours = layers[2, left:], layers[3, left:]
            for i in range(top, bottom):
                for plane in range(LEAST_DEPTH, depths[word]):
                    own, others = layers[plane, i], layers[plane, left:]
                    for j in range(width):
                        unequal[j] |= own ^ others[j]
                has, one, two, four = layers[0, i], layers[1, i], layers[2, i], layers[3, i]
                counts = tally[i - top]
                for j in range(width):
                    both = has & present[j]
                    differing = (one ^ ones[j]) | (two ^ twos[j]) | (four ^ fours[j]) | unequal[j]
                    counts[j] += (_popcount(both) << half) + _popcount(both & differing)
                for j in range(width if deep else 0):
                    unequal[j] = 0
        for j in range(width):
            for i in range(top, bottom):
                count = tally[i - top, j]
                overlaps[i, left + j] = overlaps[left + j, i] = count >> half
                differences[i, left + j] = differences[left + j, i] = np.uint32(count)
