"""A collation cut into batches, each small enough for its messages to fit in memory."""

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.table.stemmata.collation import Collation

# Witnesses × variant readings in one batch. Each takes about 50 bytes on each core.
BATCH_SIZE = 12_000_000
# Batches take turns at the text in stretches of this many loci, so each samples all of it.
STRETCH = 40


def batches_of(collation: Collation, weights: Floats) -> list[Ints]:
    """The loci of positive weight: in one batch, unless the collation is very large."""
    places = np.flatnonzero(weights > 0)
    n_variants = np.maximum(np.diff(collation.starts)[places] - 1, 0).sum()
    n_batches = min(int(len(collation.witnesses) * n_variants // BATCH_SIZE) + 1, len(places))
    stretch = max(min(STRETCH, len(places) // (4 * n_batches)), 1)
    turn = np.arange(len(places)) // stretch % n_batches
    return [places[turn == batch] for batch in range(n_batches)]
