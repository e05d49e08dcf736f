"""The code for how a stemma branches. `generations` has the code for the copies on its edges."""

import math
from collections.abc import Iterable


def branching_nats(n_witnesses: int, degrees: Iterable[int]) -> float:
    """All rooted binary trees are equally likely, and each that resolves the stemma stands for it.

    A manuscript's degree is the number of its copies, and one more if it survives.
    """
    return _log_trees(n_witnesses) - sum(map(_log_trees, degrees))


def _log_trees(n_leaves: int) -> float:
    """The log of (2n − 3)!!, the number of rooted binary trees."""
    return math.fsum(map(math.log, range(3, 2 * n_leaves - 2, 2)))
