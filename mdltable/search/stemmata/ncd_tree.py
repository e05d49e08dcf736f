"""A binary tree on normalised compression distance: the baseline that damage misleads."""

from mdltable.codes.stemmata.deflate import ncd_distances
from mdltable.search.stemmata.binary_forest import binary_forest
from mdltable.search.stemmata.descent import Descent
from mdltable.search.stemmata.joining import neighbour_joining
from mdltable.table.stemmata.collation import Collation


def ncd_tree(collation: Collation, root: int | None, seed: int) -> Descent:
    """Join neighbours by NCD. Without `root`, the last join is the top. `seed` is unused.

    A distance is no code, so the tree is priced as RHM prices its own.
    """
    return binary_forest(collation, root, lambda part, _: neighbour_joining(ncd_distances(part)))
