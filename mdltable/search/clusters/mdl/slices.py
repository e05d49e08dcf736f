"""Clusters that are only slices of one long cloud.

Centres in a row send a long axis for fewer bits than the prior asks for it in a shape. So a pair
must also fit its rows better than one cloud with the same mean and scatter, by more than chance.
"""

from dataclasses import replace

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.clusters.mixture.density import NONE, Density
from mdltable.codes.clusters.mixture.ranking import rank
from mdltable.codes.clusters.moments import Moments, cholesky
from mdltable.search.clusters.mdl.em import shares_of
from mdltable.search.clusters.mdl.state import State, best_bits

# Each number of a further centre gains about this much by chance.
_CHANCE_BITS = 1.0


def unsliced(state: State) -> Ints:
    """The labels, with the two clusters that overlap most joined for as long as they are slices."""
    density, numbers = state.clusters.density, np.arange(len(state))
    clouds = replace(state.clusters.moments, scatters=density.factors @ density.factors.mT)
    bits, overlaps = _fit(state, clouds)
    while overlaps.any():
        pair = np.array(np.unravel_index(overlaps.argmax(), overlaps.shape))
        others = np.delete(np.arange(len(clouds)), pair)
        fewer = Moments.join(clouds[others], clouds[pair].pooled())
        after, overlaps = _fit(state, fewer)
        if after > bits + _CHANCE_BITS * clouds.centres.shape[1]:
            break
        places = np.full(len(clouds), len(others))
        places[others] = np.arange(len(others))
        clouds, bits, numbers = fewer, after, places[numbers]
    return np.append(numbers, NONE)[state.labels]


def _fit(state: State, clouds: Moments) -> tuple[float, Floats]:
    """The bits of the rows, and for each pair of clouds how many rows they share."""
    rows, rules, count = state.rows, state.clusters.rules, len(clouds)
    label_bits = np.log2(rules.n_rows / np.maximum(clouds.sizes, 0.5))
    density = Density(label_bits, clouds.centres, cholesky(clouds.scatters), rules.dof)
    best, bits = rank(density, rows.warped, 2)
    shared = shares_of(bits, rows.elsewhere)[:, 1]
    overlaps = rows.totals(best[:, 0] * count + best[:, 1].clip(0), shared, count**2)
    overlaps = overlaps.reshape(count, count)
    return float(rows.weights @ best_bits(rows, bits)), overlaps + overlaps.T
