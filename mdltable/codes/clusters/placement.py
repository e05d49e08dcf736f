"""Where a clustering puts rows."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from mdltable.arrays import Bools, Floats, Ints
from mdltable.jit import in_place

# A row's chance is shared among this many of its likeliest clusters.
VOTERS = 8


@dataclass(frozen=True, eq=False)
class Placement:
    """Each row's cluster, distance from its manifold, bits, and whether it is an outlier.

    `voters` are its likeliest clusters, and `chances` theirs, which sum to 1.
    """

    cluster: Ints
    distance: Floats
    bits: Floats
    outlier: Bools
    voters: Ints
    chances: Floats


def chances_of(bits: Floats) -> Floats:
    """Each row's chances, from its bits in clusters, of which the best is first."""
    odds = np.exp2(bits[:, :1] - bits)
    return np.asarray(odds / (odds @ np.ones((bits.shape[1], 1))))


@in_place()
def enlist(best: Ints, least: Floats, row: int, cluster: int, cost: float) -> None:
    """Put a cluster in its place on a row's list of the cheapest, from which the last drops."""
    place = best.shape[1] - 1
    while place and cost < least[row, place - 1]:
        best[row, place], least[row, place] = best[row, place - 1], least[row, place - 1]
        place -= 1
    best[row, place], least[row, place] = cluster, cost


def members(labels: Ints, n_clusters: int) -> list[Ints]:
    """The row numbers of each cluster."""
    # Numbers of two bytes are sorted by radix.
    order = np.argsort(labels.astype(np.int16) if n_clusters < 1 << 15 else labels, kind="stable")
    starts = np.searchsorted(labels[order], np.arange(n_clusters)).tolist()
    return [order[start:stop] for start, stop in pairwise([*starts, len(order)])]
