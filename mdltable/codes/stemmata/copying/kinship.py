"""Which witnesses are copies of one text, and which are too short to say more."""

import numpy as np
import pandas as pd

from mdltable.arrays import Bools
from mdltable.codes.stemmata.copying import constants
from mdltable.codes.stemmata.copying.variants import reading_numbers
from mdltable.codes.stemmata.hamming import hamming_counts
from mdltable.table.stemmata.collation import LACUNA, OMISSION, Collation


def related(collation: Collation) -> Bools:
    """For each pair, whether they agree well beyond chance where both have a word."""
    numbers = reading_numbers(collation)
    written = np.append(collation.readings != OMISSION, False)[numbers]
    differences, overlaps = hamming_counts(np.where(written, collation.codes, np.int16(LACUNA)))
    counts = np.bincount(pd.factorize(collation.readings)[0][numbers[written]])
    counts = counts[counts > 0]
    # Symbols are numbered by how common they are at each locus, so their counts show kinship too.
    symbols = len(counts) <= constants.SYMBOLS
    chance = 1 / max(len(counts), 1) if symbols else counts @ counts / counts.sum() ** 2
    return np.asarray(
        (overlaps > 0) & (differences <= (1 - constants.KINSHIP) * (1 - chance) * overlaps)
    )


def fragmentary(collation: Collation) -> Bools:
    """Whether each witness is a fragment."""
    coverage = np.count_nonzero(collation.codes != LACUNA, axis=1)
    usual = np.quantile(coverage, 0.75, method="higher")
    return np.asarray(coverage < constants.FRAGMENT * usual)
