"""How readily each character arises twice, judged by the others of its type."""

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.stemmata.copying import constants
from mdltable.codes.stemmata.copying.characters import Characters

# The mean of a kind of change counts as this many characters of each of its types.
POOLING = 3.0


def recurrences(characters: Characters, steps: Ints) -> Floats:
    """The changes beyond the first that each character can expect, given all `steps` but its own."""
    extra, change, kind = np.maximum(steps - 1, 0), characters.change, characters.type
    usual = np.bincount(change, extra)[change] + constants.RECURRENCE[change]
    usual /= np.bincount(change)[change] + 1
    others = np.bincount(kind, extra)[kind] - extra
    return np.asarray((others + POOLING * usual) / (np.bincount(kind)[kind] - 1 + POOLING))
