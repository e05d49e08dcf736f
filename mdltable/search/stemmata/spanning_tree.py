"""The minimum spanning tree on normalised Hamming distance (Lai and O'Sullivan)."""

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.stemmata.difference import difference_bits
from mdltable.codes.stemmata.hamming import hamming_distances
from mdltable.jit import in_place
from mdltable.search.stemmata.descent import Descent, priced_forest
from mdltable.table.stemmata.collation import Collation
from mdltable.table.stemmata.forest import NO_PARENT, centres, rerooted


def spanning_tree(collation: Collation, root: int | None, seed: int) -> Descent:
    """Join the witnesses by the shortest edges, and price them in the difference code.

    Witnesses that share no locus are never joined, so the result may be a forest. Distances have
    no direction: each tree hangs from `root` if it holds it, and otherwise from its centre.
    Nothing is random, and `seed` is unused.
    """
    distances = hamming_distances(collation)
    parents = minimum_spanning_forest(distances)
    parents = rerooted(parents, *centres(parents), *([] if root is None else [root]))
    lengths = np.where(parents == NO_PARENT, np.nan, distances[np.arange(len(parents)), parents])
    return priced_forest(parents, difference_bits(collation, lengths))


def minimum_spanning_forest(distances: Floats) -> Ints:
    """Each node's parent, from a symmetric matrix in which NaN is no edge. Ties go to the first."""
    n = len(distances)
    parents = np.full(n, NO_PARENT)
    _prim(distances, np.full(n, np.inf), parents)
    return parents


@in_place()
def _prim(distances: Floats, nearest: Floats, parents: Ints) -> None:
    """`nearest` is each node's distance to the forest so far, and NaN once it has joined."""
    joined = 0
    for _ in range(len(parents) - 1):
        nearest[joined] = np.nan
        following, least = -1, np.inf
        for node in range(len(parents)):
            if distances[joined, node] < nearest[node]:
                nearest[node] = distances[joined, node]
                parents[node] = joined
            if nearest[node] < least or (following < 0 and nearest[node] == least):
                following, least = node, nearest[node]
        joined = following
