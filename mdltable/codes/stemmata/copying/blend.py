"""The code for a text that follows two exemplars.

At each locus the scribe either keeps to the same exemplar or draws one afresh. Drawing at every
locus mixes the two throughout, and drawing seldom gives stretches. The choices are summed over.
"""

import math
from dataclasses import dataclass

import numpy as np

from mdltable.arrays import Floats
from mdltable.jit import kernel

# The second exemplar's share. A smaller one cannot be told from chance agreement.
SHARES = np.array([0.5, 0.32, 0.68])
# Draws in the whole text, or at every locus.
DRAWS = np.array([math.inf, 3.0, 20.0])
BLEND_NATS = math.log(len(SHARES) * len(DRAWS))
# In nats: a locus that favours neither exemplar, and one that leaves no doubt.
INDIFFERENT, CERTAIN = 0.2, 40.0
BATCH = 32


@dataclass(frozen=True, eq=False)
class Blend:
    """How well two exemplars explain a text.

    Attributes
    ----------
    gain
        The log-likelihood of the blend, less that of the first exemplar alone.
    expected, taken
        For each locus, the chance that it follows the second exemplar: given the other loci, and
        given them all.
    """

    gain: float
    expected: Floats
    taken: Floats


def best_blend(advantage: Floats) -> Blend:
    """Blend at the best share and pace, given each locus's log-odds for the second exemplar."""
    gains = blend_gains(advantage)
    pace, portion = np.unravel_index(np.argmax(gains), gains.shape)
    share, odds = SHARES[portion], np.exp(np.clip(advantage, -CERTAIN, CERTAIN))
    keep = np.full(len(odds), math.exp(-DRAWS[pace] / len(odds)))
    before, after = np.empty((2, len(odds)))
    gain = _filter(odds, keep, share, before) + np.maximum(advantage - CERTAIN, 0).sum()
    _filter(odds[::-1].copy(), keep, share, after)
    expected = before * after[::-1] / share
    expected /= expected + (1 - before) * (1 - after[::-1]) / (1 - share)
    taken = expected * odds / (expected * odds + 1 - expected)
    return Blend(gain, expected, taken)


def blend_gains(advantage: Floats) -> Floats:
    """Nearly the gain of each of `DRAWS` × `SHARES`, with indifferent loci taken in batches."""
    telling = np.abs(advantage) > INDIFFERENT
    telling[::BATCH] = True
    starts = np.flatnonzero(telling)
    odds = np.exp(np.clip(np.add.reduceat(advantage, starts), -CERTAIN, CERTAIN))
    keeps = np.exp(-DRAWS[:, None] * np.diff(starts, prepend=-1) / len(advantage))
    scratch = np.empty(len(odds))
    return np.array([[_filter(odds, keep, share, scratch) for share in SHARES] for keep in keeps])


@kernel(_nrt=False)
def _filter(odds: Floats, keep: Floats, share: float, expected: Floats) -> float:
    """The forward pass: each locus's chance of the second exemplar, given the loci before it."""
    total, product, second = 0.0, 1.0, share
    for locus in range(len(odds)):
        second = expected[locus] = keep[locus] * second + (1 - keep[locus]) * share
        likelihood = 1 - second + second * odds[locus]
        second *= odds[locus] / likelihood
        product *= likelihood
        if not 1e-200 < product < 1e200:
            total, product = total + math.log(product), 1.0
    return total + math.log(product)
