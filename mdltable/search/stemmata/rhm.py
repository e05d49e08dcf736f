"""RHM (Roos, Heikkilä and Myllymäki): the binary tree that is shortest in the block code.

The original anneals by trying one random move at a time. Here a subtree is cut off, every nearby
place for it is priced in one pass, and one is drawn by its bits.
"""

import numpy as np

from mdltable.arrays import Ints
from mdltable.codes.stemmata.blocks import BlockCosts
from mdltable.codes.stemmata.hamming import hamming_distances
from mdltable.parallel import progress
from mdltable.search.stemmata.binary_forest import binary_forest
from mdltable.search.stemmata.block_tree import BlockTree
from mdltable.search.stemmata.descent import Descent
from mdltable.search.stemmata.joining import neighbour_joining
from mdltable.table.stemmata.collation import Collation
from mdltable.table.stemmata.forest import NO_PARENT

# Temperatures in bits: from about three changed words down to less than deflate's one byte.
HOTTEST, COLDEST = 120.0, 4.0
SWEEPS = 20
REACH = 6
# A small tradition is annealed several times, a large one in fewer sweeps, to about this many
# moves times entries in the table of costs.
EFFORT = 2e8
FEWEST_SWEEPS, MOST_ROUNDS = 4, 8


def rhm(collation: Collation, root: int | None, seed: int) -> Descent:
    """Anneal a binary tree with the witnesses as leaves, starting from neighbour joining."""
    generator = np.random.default_rng(seed)
    return binary_forest(collation, root, lambda part, costs: _anneal(part, costs, generator))


def _anneal(collation: Collation, costs: BlockCosts, generator: np.random.Generator) -> Ints:
    """The shortest tree met on the way."""
    distances = hamming_distances(collation)
    best = neighbour_joining(np.nan_to_num(distances, nan=float(np.nanmean(distances))))
    tree, least = BlockTree(costs, best), np.inf
    moves = [
        (temperature, node)
        for temperature in _temperatures(len(best) * costs.lost.size)
        for node in generator.permutation(len(best)).tolist()
    ]
    for temperature, node in progress(moves, "annealing"):
        if tree.parents[node] == NO_PARENT:
            continue
        places = tree.places(node, tree.prune(node), REACH)
        bits = np.array(list(places.values()))
        drawn = int(np.argmin(bits - temperature * generator.gumbel(size=len(bits))))
        tree.graft(node, list(places)[drawn])
        if bits[drawn] < least:
            best, least = np.array(tree.parents), bits[drawn]
    return best


def _temperatures(sweep_effort: int) -> list[float]:
    """One for each sweep over the nodes."""
    affordable = int(EFFORT / sweep_effort)
    sweeps = min(max(affordable, FEWEST_SWEEPS), SWEEPS)
    rounds = min(max(affordable // SWEEPS, 1), MOST_ROUNDS)
    return [float(heat) for heat in np.geomspace(HOTTEST, COLDEST, sweeps)] * rounds
