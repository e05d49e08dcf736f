"""The code for a text that follows two exemplars.

At each locus the scribe either keeps to the same exemplar or draws one afresh. Drawing at every
locus mixes the two throughout, and drawing seldom gives stretches. The choices are summed over.
"""

import math
from dataclasses import dataclass

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.jit import kernel

SHARES = np.array([0.5, 0.35, 0.65, 0.2, 0.8, 0.08, 0.92])
# Draws in the whole text, or at every locus.
DRAWS = np.array([math.inf, 3.0, 20.0])
BLEND_NATS = math.log(len(SHARES) * len(DRAWS))
# Loci that favour neither exemplar by this many nats are not worth a step.
INDIFFERENT = 0.02


@dataclass(frozen=True, eq=False)
class Blend:
    """How well two exemplars explain a text.

    Attributes
    ----------
    gain, lead
        The log-likelihood of the blend, less that of the first exemplar alone, or of the better.
    expected, taken
        For each locus, the chance that it follows the second exemplar: given the other loci, and
        given them all.
    """

    gain: float
    lead: float
    expected: Floats
    taken: Floats


def best_blend(advantage: Floats) -> Blend:
    """Blend at the best share and pace, given each locus's log-odds for the second exemplar."""
    gain, share, draws = _best_setting(advantage)
    odds = np.exp(np.clip(advantage, -30, 30))
    keep = np.full(len(odds), math.exp(-draws / len(odds)))
    before, after = np.empty(len(odds)), np.empty(len(odds))
    _filter(odds, keep, share, before)
    _filter(odds[::-1].copy(), keep, share, after)
    after = after[::-1]
    expected = before * after / share
    expected /= expected + (1 - before) * (1 - after) / (1 - share)
    taken = expected * odds / (expected * odds + 1 - expected)
    return Blend(gain, gain - max(advantage.sum(), 0.0), expected, taken)


def blend_gain(advantage: Floats) -> float:
    """`best_blend(advantage).gain`, alone and sooner."""
    return _best_setting(advantage)[0]


def _best_setting(advantage: Floats) -> tuple[float, float, float]:
    odds = np.exp(np.clip(advantage, -30, 30))
    excess = float(np.sum(advantage - np.log(odds), where=advantage > 0))
    gaps = np.ones(len(odds))
    scratch = np.empty(len(odds))
    best = -math.inf, 0.5, math.inf
    for draws in DRAWS:
        keep = np.exp(-draws / len(odds) * gaps)
        for share in SHARES:
            gain = _filter(odds, keep, share, scratch) + excess
            if gain > best[0] + 1e-6:
                best = gain, share, draws
    return best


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
