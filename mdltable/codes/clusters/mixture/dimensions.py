"""How many of a cluster's axes are its manifold. The code's length does not depend on this."""

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.clusters.mixture.shapes import mean_of_rest
from mdltable.codes.clusters.moments import principal_variances

# An axis stands clear of the next if it is this much wider.
_CLEAR_RATIO = 2.5
_BALL_RATIO = 2.0


def manifold_dimensions(factors: Floats, steps: Floats, ranges: Floats) -> Ints:
    """The dimension of each cluster, whose columns were divided by `ranges`.

    Normalising stretches the noise of a narrow column until it passes for an axis. So if the
    residuals are even in the input's own units, those units may lower the count. An axis that
    does not stand clear of the rounding to `steps` never counts.
    """
    roundings, ranges = steps / np.sqrt(12), ranges / ranges.max()
    normal, own, levels = (
        np.sqrt(principal_variances(each @ each.mT))
        for each in (factors, factors * ranges[:, None], factors / roundings[:, None])
    )
    counts = _dimensions(own)
    widest = np.maximum(own[np.arange(len(own)), counts], np.max(roundings * ranges))
    even = (widest < _CLEAR_RATIO * own[:, -1]) & (counts > 0) & (counts < len(ranges) - 1)
    most = np.count_nonzero(levels >= _CLEAR_RATIO, axis=1)
    return np.asarray(
        np.minimum(_dimensions(normal), np.where(even, np.minimum(counts, most), most))
    )


def _dimensions(spreads: Floats) -> Ints:
    """How many of each cluster's axes, widest first, stand clear of its residuals.

    The manifold ends at the last axis that is clearly wider than the next. A constant column makes
    such a step too, so one among the last third counts only if none is earlier and it exceeds all
    the fall before it. With no step, the manifold ends at the steepest fall, unless no axis is
    twice as wide as the rest: a ball has dimension 0.
    """
    count, falls = np.arange(1, spreads.shape[1]), spreads[:, :-1] / spreads[:, 1:]
    clear, soon = falls >= _CLEAR_RATIO, 3 * count <= 2 * spreads.shape[1]
    early = (count * (clear & soon)).max(axis=1, initial=0)
    late = (count * (clear & (falls > spreads[:, :1] / spreads[:, :-1]))).max(axis=1, initial=0)
    ball = (soon * spreads[:, :-1] < _BALL_RATIO * np.sqrt(mean_of_rest(spreads**2)[:, 1:])).all(
        axis=1
    )
    best = np.column_stack([np.where(ball, np.inf, 0), soon * falls]).argmax(axis=1)
    return np.asarray(np.select([early > 0, late > 0], [early, late], best))
