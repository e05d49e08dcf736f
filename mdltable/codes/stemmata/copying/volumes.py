"""A collation cut into volumes, each small enough for its messages to fit in memory."""

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.table.collation import Collation

# Witnesses × variant readings in one volume. Each takes about 50 bytes on each core.
VOLUME_SIZE = 12_000_000
# Volumes take turns at the text in stretches of this many loci, so each samples all of it.
STRETCH = 40


def volumes_of(collation: Collation, weights: Floats) -> list[Ints]:
    """The loci of positive weight: in one volume, unless the collation is very large."""
    places = np.flatnonzero(weights > 0)
    n_variants = np.maximum(np.diff(collation.starts)[places] - 1, 0).sum()
    n_volumes = min(int(len(collation.witnesses) * n_variants // VOLUME_SIZE) + 1, len(places))
    stretch = max(min(STRETCH, len(places) // (4 * n_volumes)), 1)
    turn = np.arange(len(places)) // stretch % n_volumes
    return [places[turn == volume] for volume in range(n_volumes)]
