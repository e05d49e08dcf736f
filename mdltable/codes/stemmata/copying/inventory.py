"""The parts of the copying code that are the same for every stemma."""

import math

import numpy as np

from mdltable.codes.stemmata.copying.characters import Characters
from mdltable.codes.stemmata.difference import bits_per_word
from mdltable.table.collation import LACUNA, Collation
from mdltable.table.gaps import runs


def readings_bits(collation: Collation, characters: Characters) -> float:
    """The list of each locus's readings, and of the runs that are omitted or added."""
    # One bit says whether the locus has another reading, and one whether that is private.
    n_readings = len(collation.readings)
    listed = n_readings * (bits_per_word(collation) + 1) + max(n_readings - len(collation.loci), 0)
    bounds = 2 * len(characters.runs.loci) * math.log2(len(collation.loci) + 1)
    return listed + bounds + characters.shared_state_bits


def lacunae_bits(collation: Collation) -> float:
    """For each witness, how often it passes into or out of a lacuna, and where."""
    from scipy.special import gammaln

    n_witnesses, n_loci = collation.codes.shape
    bounds = 2 * np.bincount(runs(collation.codes == LACUNA)[0], minlength=n_witnesses)
    choices = gammaln(n_loci + 2) - gammaln(bounds + 1) - gammaln(n_loci + 2 - bounds)
    return float(np.sum(choices + np.log((bounds / 2 + 1) * (bounds / 2 + 2)))) / math.log(2)
