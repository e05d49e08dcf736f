"""Neighbour joining (Saitou and Nei): a binary tree from a matrix of distances."""

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.parallel import progress
from mdltable.table.stemmata.forest import NO_PARENT


def neighbour_joining(distances: Floats) -> Ints:
    """The parents of n leaves and of n − 1 joins, the last of which is the root."""
    n = len(distances)
    remaining, nodes = distances.astype(float), list(range(n))
    parents = np.full(2 * n - 1, NO_PARENT)
    for join in progress(range(n, 2 * n - 1), "joining"):
        size = len(nodes)
        spans = remaining.sum(axis=1) / max(size - 2, 1)
        criterion = remaining - spans
        criterion -= spans[:, None]
        np.fill_diagonal(criterion, np.inf)
        i, j = sorted(divmod(int(criterion.argmin()), size))
        parents[[nodes[i], nodes[j]]] = join
        # The join takes the place of i, and the last node that of j.
        remaining[i] = remaining[:, i] = (remaining[i] + remaining[j] - remaining[i, j]) / 2
        remaining[j] = remaining[-1]
        remaining[:, j] = remaining[:, -1]
        nodes[i] = join
        nodes[j] = nodes[-1]
        nodes.pop()
        remaining = remaining[:-1, :-1]
    return parents
