"""Normalised Hamming distance: k/n, for k differences among the n loci that two witnesses have."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba.extending import intrinsic

from mdltable.arrays import Floats, Ints
from mdltable.jit import in_place
from mdltable.parallel import thread_map
from mdltable.table.stemmata.collation import Collation

WORD_BITS = 64
LEAST_DEPTH = 4
# A tile of pairs keeps its running counts in the processor's nearest caches.
TILE_ROWS, TILE_COLUMNS = 64, 256
# Comparisons of two words below which starting threads costs more than it saves.
THREADED_WORK = 20_000_000


def hamming_distances(collation: Collation) -> Floats:
    """The share of differences for each pair of witnesses; NaN where they share no locus."""
    codes = collation.codes
    distances = np.empty((len(codes), len(codes)))

    def store(top: int, differences: Ints, overlaps: Ints) -> None:
        with np.errstate(invalid="ignore"):
            _mirror(distances, top, differences / overlaps)

    _count_pairs(codes, store)
    return distances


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
    counts = np.empty((2, len(codes), len(codes)), np.int32)

    def store(top: int, differences: Ints, overlaps: Ints) -> None:
        _mirror(counts[0], top, differences)
        _mirror(counts[1], top, overlaps)

    _count_pairs(codes, store)
    return counts[0], counts[1]


def _mirror(matrix: Floats | Ints, top: int, band: Any) -> None:
    bottom = top + len(band)
    matrix[top:bottom, :bottom], matrix[:top, top:bottom] = band, band[:, :top].T


def _count_pairs(codes: Ints, store: Callable[[int, Ints, Ints], None]) -> None:
    """Hand `store` each band of rows: its top, and its counts with every row up to its last.

    The codes are packed 64 loci to a word, as words × planes × witnesses. Plane 0 says which loci
    are present, and plane p holds bit p − 1 of the codes. A word's depth is the number of planes
    that it needs, so one locus with many readings slows only its own word.
    """
    n, n_loci = codes.shape
    largest = np.maximum.reduceat(codes.max(axis=0, initial=1), range(0, n_loci, WORD_BITS))
    depths = 1 + np.frexp(largest)[1].astype(np.int64)
    planes = np.zeros((len(depths), depths.max(initial=LEAST_DEPTH), n), np.uint64)

    def pack(top: int) -> None:
        band = np.ascontiguousarray(codes[top : top + TILE_ROWS])
        packed = np.zeros((depths.max(), len(band), len(depths) * 8), np.uint8)
        for plane, bits in enumerate(packed[:, :, : -(-n_loci // 8)]):
            bits[:] = np.packbits((band & (1 << plane - 1)) != 0 if plane else band >= 0, axis=1)
        planes[:, : len(packed), top : top + TILE_ROWS] = packed.view(np.uint64).transpose(2, 0, 1)

    def count(top: int) -> None:
        bottom = min(top + TILE_ROWS, n)
        tally = np.zeros((bottom - top, bottom), np.uint64)
        _count_band(planes, depths, top, np.zeros(TILE_COLUMNS, np.uint64), tally)
        store(top, tally.astype(np.uint32), tally >> 32)

    tops = range(0, n, TILE_ROWS)
    for step in pack, count:
        if n * n * len(depths) < THREADED_WORK:
            list(map(step, tops))
        else:
            thread_map(step, tops[::-1], "distances")


@intrinsic  # type: ignore[untyped-decorator]
def popcount(typing_context: Any, word: Any) -> Any:
    """In a kernel, the number of bits that are set in a word."""
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(*arguments)


@in_place()
def _count_band(planes: Ints, depths: Ints, top: int, unequal: Ints, tally: Ints) -> None:
    """Count the pairs of one band of rows with itself and with the rows above it.

    A tally holds the overlap in its high half and the differences in its low half.
    """
    bottom = tally.shape[1]
    half = np.uint64(32)
    for left in range(0, bottom, TILE_COLUMNS):
        width = min(TILE_COLUMNS, bottom - left)
        for word in range(len(depths)):
            layers, depth = planes[word], depths[word]
            present, ones, twos = layers[0, left:], layers[1, left:], layers[2, left:]
            # Three planes cover eight readings. Any more are first folded into the third.
            fours = unequal if depth > LEAST_DEPTH else layers[3, left:]
            for i in range(top, bottom):
                has, one, two, four = layers[0, i], layers[1, i], layers[2, i], layers[3, i]
                if depth > LEAST_DEPTH:
                    four = np.uint64(0)
                    for j in range(width):
                        unequal[j] = 0
                    for plane in range(LEAST_DEPTH - 1, depth):
                        own, others = layers[plane, i], layers[plane, left:]
                        for j in range(width):
                            unequal[j] |= own ^ others[j]
                counts = tally[i - top, left:]
                for j in range(width):
                    both = has & present[j]
                    differing = (one ^ ones[j]) | (two ^ twos[j]) | (four ^ fours[j])
                    counts[j] += (popcount(both) << half) + popcount(both & differing)
