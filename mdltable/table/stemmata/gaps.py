"""Telling a lacuna from an omission where a file leaves both empty."""

import numpy as np
import pandas as pd

from mdltable.arrays import Bools, Ints

# Scribes skip words and lines. A gap of this many loci, or of this share of a short text, is
# damage. At either end of the text, where leaves go first, the shortest suffices.
LONG_GAP, LONG_SHARE, SHORTEST_LACUNA = 20, 0.2, 5
# The stretch of loci over which the usual number of witnesses is taken.
WINDOW = 101
# Short gaps are wear if they take this share of the cells, and if their count per locus varies
# less than this many times as much as by chance. Omissions are inherited, so they bunch.
WORN_SHARE, WORN_CELLS, BUNCHING = 0.03, 50, 1.3


def find_lacunae(empty: Bools, missing: Bools | None = None) -> Bools:
    """Which empty cells, witnesses × loci in the order of the text, are lacunae.

    A long gap is a lacuna. Its length leaves out the loci that only a minority has, since those
    are others' additions. Short gaps are omissions, unless they are many and fall at random.
    Cells that are known to be `missing` belong to the gaps that they adjoin.
    """
    missing = np.zeros_like(empty) if missing is None else missing
    long = _long_gaps(empty | missing)
    return empty.copy() if _worn(empty & ~long, ~(long | missing)) else empty & long


def _long_gaps(empty: Bools) -> Bools:
    n_loci = empty.shape[1]
    present = pd.Series(len(empty) - empty.sum(axis=0))
    common = 2 * present >= present.rolling(WINDOW, center=True, min_periods=1).median()
    before = np.concatenate([[0], np.cumsum(common)])
    _, start, stop = runs(empty)
    long = np.clip(LONG_SHARE * n_loci, SHORTEST_LACUNA, LONG_GAP)
    needed = np.where((start == 0) | (stop == n_loci), SHORTEST_LACUNA, long)
    lacunae = np.zeros_like(empty)
    lacunae[empty] = np.repeat(before[stop] - before[start] >= needed, stop - start)
    return lacunae


def runs(marked: Bools) -> tuple[Ints, Ints, Ints]:
    """The row, start and stop of each unbroken run of marks, row by row."""
    padded = np.pad(marked, ((0, 0), (1, 1)))
    row, place = np.divmod(np.flatnonzero(padded[:, 1:] != padded[:, :-1]), marked.shape[1] + 1)
    return row[::2], place[::2], place[1::2]


def longest_run(marked: Bools) -> int:
    """The length of the longest unbroken run of marks in any row."""
    _, start, stop = runs(marked)
    return int((stop - start).max(initial=0))


def _worn(short: Bools, extant: Bools) -> bool:
    """Whether short gaps look like independent wear, at a rate for each witness."""
    if np.count_nonzero(short) < max(WORN_CELLS, WORN_SHARE * np.count_nonzero(extant)):
        return False
    rate = short.sum(axis=1) / np.maximum(extant.sum(axis=1), 1)
    expected = np.einsum("w,wl->l", rate, extant)
    by_chance = (rate * (1 - rate)) @ extant.sum(axis=1)
    return bool(np.sum((short.sum(axis=0) - expected) ** 2) < BUNCHING * by_chance)
