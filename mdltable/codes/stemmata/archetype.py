"""The chance of each reading at the root of a stemma, by pruning on whole readings."""

import numpy as np
import pandas as pd

from mdltable.arrays import Floats, Ints
from mdltable.table.stemmata.collation import LACUNA, OMISSION, Collation
from mdltable.table.stemmata.forest import lineage, rerooted, top_down

# Scribes omit more than they add, and garble more than they mend. These are the odds that the root
# has an omission, or a word that the text has nowhere else, against any other reading.
OMISSION_ODDS, RARITY_ODDS = 0.3, 0.4
# The chance of a change to a given other reading, as a multiple of an edge's share of changed loci:
# these loci are known to vary. It is never more than the second figure.
PRONENESS, MOST_CHANGE = 1.0, 0.25


def root_chances(collation: Collation, parents: Ints, changes: Ints, root: int) -> Floats:
    """The chance of each of the collation's readings, if its tree began at `root`.

    `changes` counts the loci that differ along the edge above each node.
    """
    line, changes = lineage(parents.tolist(), root), changes.copy()
    changes[line[1:]] = changes[line[:-1]]
    parents, sizes = rerooted(parents, root), np.diff(collation.starts)
    locus = np.repeat(np.arange(len(sizes)), sizes)
    code = np.arange(len(locus)) - collation.starts[locus]
    change = np.minimum(PRONENESS * (changes + 1) / len(sizes), MOST_CHANGE)

    def normalised(chances: Floats) -> Floats:
        return np.asarray(chances / np.bincount(locus, chances)[locus])

    below: dict[int, Floats] = {}
    for node in reversed(top_down(parents, root)):
        chances = below.pop(node, np.ones(len(locus)))
        if node < len(collation.codes):
            own = collation.codes[node, locus]
            chances = np.where(own == LACUNA, chances, own == code)
        if node != root:
            message = change[node] + (1 - change[node]) * normalised(chances)
            below[parents[node]] = normalised(below.get(parents[node], 1) * message) + 1e-100
    word = pd.factorize(collation.readings)[0]
    prior = np.where(np.bincount(word)[word] > 1, 1, RARITY_ODDS)
    return normalised(chances * np.where(collation.readings == OMISSION, OMISSION_ODDS, prior))


def likeliest(collation: Collation, chances: Floats) -> Ints:
    """At each locus, the code of the reading with the highest chance; `LACUNA` if it has none."""
    sizes = np.diff(collation.starts)
    order = np.lexsort((collation.readings, -chances, np.repeat(np.arange(len(sizes)), sizes)))
    first = collation.starts[:-1]
    return np.where(sizes > 0, np.append(order, 0)[first] - first, LACUNA)
