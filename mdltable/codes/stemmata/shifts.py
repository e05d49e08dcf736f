"""The stretches in which a copy follows one of two exemplars, by the shorter of two codes."""

import math

import numpy as np

from mdltable.arrays import Bools, Ints

# The chance that a copy agrees with the exemplar that it is not following, by mending or by luck.
STRAYING = 0.08


def stretches(second: Bools) -> Ints:
    """For each locus at which the exemplars differ, 1 where the copy is following the second.

    `second` says where it has the second's reading. One code sends each change of exemplar, and
    then the strays; Viterbi's algorithm finds its shortest. The other sends a mixture, and if that
    is shorter there are no stretches.
    """
    n, k = len(second), int(second.sum())
    switch, costs = math.log(n + 1), (-math.log1p(-STRAYING), -math.log(STRAYING))
    totals, came_from = [0.0, 0.0], []
    for seen in second.tolist():
        came_from.append(
            [way if totals[way] <= totals[1 - way] + switch else 1 - way for way in (0, 1)]
        )
        totals = [
            totals[last] + switch * (last != way) + costs[seen != way]
            for way, last in enumerate(came_from[-1])
        ]
    path = np.zeros(n, dtype=np.int64)
    if min(totals) < math.log((n + 1) * math.comb(n, k)):
        way = int(totals[1] < totals[0])
        for place in reversed(range(n)):
            path[place], way = way, came_from[place][way]
    return path
