"""Whether one stemma is longer than another by more than chance."""

import math
from statistics import NormalDist

import numpy as np

from mdltable.arrays import Floats
from mdltable.search.stemmata.mdl.pricing import Account

# The text is cut into at least this many stretches, which are taken to be independent.
STRETCHES = 100
# The spread of a difference, in bits, that no locus shows: each stemma's parameters are estimates.
ESTIMATE_BITS = 4.0


def losses(account: Account, shortest: Account) -> Floats:
    """The bits that a stemma loses to the shortest at each locus."""
    return account.by_locus - shortest.by_locus


def chance_of_loss(account: Account, shortest: Account) -> float:
    """The one-sided p of Kishino and Hasegawa's test, with the variance taken over stretches.

    Only what is lost both in the readings and in all is held against a stemma. One that is merely
    dearer to write down, as is any with a lost copy that left no trace, is not thereby refuted.
    """
    lost = losses(account, shortest)
    stretches = np.add.reduceat(lost, np.arange(0, len(lost), max(len(lost) // STRETCHES, 1)))
    spread = math.sqrt(len(stretches) * stretches.var() + ESTIMATE_BITS**2)
    return NormalDist().cdf(-min(lost.sum(), account.bits - shortest.bits) / spread)
