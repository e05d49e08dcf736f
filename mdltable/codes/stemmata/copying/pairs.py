"""Each witness as the copy of each other, in the copying code with its usual habits."""

import math

import numpy as np

from mdltable.arrays import Floats
from mdltable.codes.stemmata.copying import constants
from mdltable.codes.stemmata.copying.batches import batches_of
from mdltable.codes.stemmata.copying.characters import characters_of
from mdltable.codes.stemmata.difference import difference_code_lengths
from mdltable.codes.stemmata.hamming import hamming_counts
from mdltable.table.stemmata.collation import Collation

# The shares of a tradition's variants that a copy may make. Each pair takes the best.
RATES = 2.0 ** np.arange(-10, 0)


def copying_code_lengths(collation: Collation) -> Floats:
    """Bits for witness i given witness j at [i, j], scaled from the loci that both have to all.

    The commoner reading is taken for the older, so a copy makes the rarer or mends it.
    """
    n, ones = len(collation.witnesses), np.ones(len(collation.loci))
    made, kept, mending = np.zeros((3, n, n))
    for loci in batches_of(collation, ones):
        characters = characters_of(collation.take_loci(loci), ones[loci], {}, False)
        has, lacks = ((characters.states == state).T.astype(np.float32) for state in (1, -1))
        weight, fragility = characters.weight, constants.FRAGILITY[characters.change]
        made += has * weight @ lacks.T
        kept += lacks * weight @ lacks.T
        mending -= (lacks * np.log(fragility) + has * np.log1p(-fragility)) * weight @ has.T
    nats = np.full((n, n), np.inf)
    for rate in RATES:
        np.minimum(nats, mending - made * math.log(rate) - kept * math.log1p(-rate), out=nats)
    overlaps, lengths = hamming_counts(collation.codes)[1], difference_code_lengths(collation)
    shared = (overlaps > 0) & ~np.eye(n, dtype=bool)
    scaled = nats[shared] * len(collation.loci) / overlaps[shared]
    lengths[shared] = (scaled + math.log(len(RATES))) / math.log(2)
    return lengths
