"""How many variants go back to one decision of a scribe."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mdltable.arrays import Bools, Floats, Ints
from mdltable.codes.stemmata.copying.variants import Variant


def act_sizes(variants: Sequence[Variant]) -> Ints:
    """For each variant, the size of its act: a run of neighbours with the same holders.

    One word may lie between two of them, as it does in a transposition.
    """
    acts, latest = [], dict[int, tuple[int, int]]()
    for number, variant in enumerate(variants):
        act, stop = latest.get(variant.holders, (number, variant.start))
        acts.append(act if variant.start - stop <= 1 else number)
        latest[variant.holders] = acts[-1], max(stop, variant.stop)
    numbered = np.array(acts, dtype=np.int64)
    return np.bincount(numbered)[numbered]


def habit_sizes(holders: Bools, types: Ints) -> Floats:
    """For each variant, how many of its type have the same holders, beyond those due to descent.

    Two sets of holders are the same in the measure of their cosine. Descent makes variants of
    all types alike, so the mean likeness to other types is taken off.
    """
    variant, witness = np.nonzero(holders)
    unit = np.bincount(variant)[variant] ** -0.5

    def likeness(groups: Ints) -> Floats:
        """Each variant's summed cosines with its group; `groups` is by (variant, witness)."""
        cosines = unit * np.bincount(groups, unit)[groups]
        return np.bincount(variant, cosines, len(types)).astype(float)

    own = likeness(pd.factorize(types[variant] * holders.shape[1] + witness)[0])
    count = np.bincount(types)[types]
    usual = (likeness(witness) - own) / np.maximum(len(types) - count, 1)
    # With few variants of other types there is no telling a habit from descent.
    usual = np.where(2 * count > len(types), 1, usual)
    return np.maximum(own - (count - 1) * usual, 1)
