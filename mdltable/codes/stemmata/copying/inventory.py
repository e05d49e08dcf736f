"""The parts of the copying code that are the same for every stemma of the same witnesses."""

import math

import numpy as np

from mdltable.codes.counting import log_choose
from mdltable.table.stemmata.collation import LACUNA, Collation
from mdltable.table.stemmata.gaps import runs


def readings_bits(collation: Collation, word_bits: float) -> float:
    """The list of each locus's readings: each is a word, and a bit that says if it is the last."""
    return len(collation.readings) * (word_bits + 1)


def lacunae_bits(collation: Collation) -> float:
    """Each witness's number k of lacunae, at the chance 1 / (k + 1)(k + 2), and their ends."""
    counts = np.bincount(runs(collation.codes == LACUNA)[0], minlength=len(collation.witnesses))
    ends = log_choose(len(collation.loci) + 1, 2 * counts)
    return float(np.sum(ends + np.log((counts + 1) * (counts + 2)))) / math.log(2)
