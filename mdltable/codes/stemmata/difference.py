"""The difference code: how many readings a copy changes, at which loci, and to what.

With L loci, V distinct readings in the whole table, and k changes:

    L(copy | exemplar) = log2(L + 1) + log2 C(L, k) + k log2 V
    L(witness)         = L log2 V

Damage is corrected by pricing the undamaged texts: k is L times the normalised Hamming distance.
On a table with lacunae the lengths are therefore estimates.
"""

import math

import numpy as np

from mdltable.arrays import Floats
from mdltable.codes.counting import log_choose
from mdltable.codes.stemmata.hamming import hamming_distances
from mdltable.jit import kernel
from mdltable.table.stemmata.collation import Collation


def difference_code_lengths(collation: Collation) -> Floats:
    """Bits for witness i given witness j at [i, j], and for witness i alone at [i, i].

    A witness that shares no locus with i is of no help, so i then costs what it does alone.
    """
    lengths = hamming_distances(collation)
    np.fill_diagonal(lengths, np.nan)
    return difference_bits(collation, lengths)


def bits_per_word(collation: Collation) -> float:
    """The cost of naming one of the V distinct readings of the table: log2 V."""
    return math.log2(max(len(set(collation.readings)), 2))


def difference_bits(collation: Collation, distances: Floats) -> Floats:
    """Overwrite normalised Hamming distances with their bits. NaN stands for no exemplar."""
    n_loci = len(collation.loci)
    word_bits = bits_per_word(collation)
    changes = np.arange(n_loci + 1)
    places = log_choose(n_loci, changes) / math.log(2)
    by_changes = math.log2(n_loci + 1) + places + changes * word_bits
    _interpolate(distances.reshape(-1), by_changes, n_loci * word_bits)
    return distances


@kernel
def _interpolate(distances: Floats, by_changes: Floats, alone: float) -> None:
    """An estimated count of changes is seldom whole, and is priced between its neighbours."""
    n_loci = len(by_changes) - 1
    for pair in range(len(distances)):
        changes = distances[pair] * n_loci
        if changes >= 0:
            below = min(int(changes), n_loci - 1)
            step = by_changes[below + 1] - by_changes[below]
            distances[pair] = by_changes[below] + (changes - below) * step
        else:
            distances[pair] = alone
