"""Many clusters gathered into a few, two at a time."""

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.clusters.moments import Moments, cholesky

# Detail finer than this share of the table's spread is ignored. In the code, the thinnest axes
# weigh most, and they are the ones that a reader cares about least.
_BLUR = 0.3


def gather(moments: Moments, count: int) -> Ints:
    """A number under `count` for each cluster. Each step joins the pair that costs the fewest bits.

    A step depends only on the clusters before it, so any count can be reached by way of another.
    """
    whole, n_columns = moments.pooled().scatters[0], moments.centres.shape[1]
    blur = np.eye(n_columns) * _BLUR**2 * np.trace(whole) / n_columns

    def bits(clusters: Moments) -> Floats:
        spreads = cholesky(clusters.scatters + blur).diagonal(axis1=1, axis2=2)
        return np.asarray(clusters.sizes * np.log2(spreads).sum(axis=1))

    moments, numbers = moments[np.arange(len(moments))], np.arange(len(moments))
    own, losses = bits(moments), np.full((len(moments),) * 2, np.inf)

    def price(cluster: int, others: Ints) -> None:
        joined = moments[np.full(len(others), cluster)] + moments[others]
        losses[cluster, others] = losses[others, cluster] = (
            bits(joined) - own[others] - own[cluster]
        )

    for cluster in range(1, len(moments)):
        price(cluster, np.arange(cluster))
    for _ in range(len(moments) - count):
        kept, gone = divmod(int(losses.argmin()), len(losses))
        joined = moments[[kept]] + moments[[gone]]
        for mine, new in zip(vars(moments).values(), vars(joined).values(), strict=True):
            mine[kept] = new[0]
        own[kept], numbers[numbers == gone] = bits(joined)[0], kept
        losses[gone] = losses[:, gone] = np.inf
        price(kept, np.setdiff1d(numbers, kept))
    return np.unique(numbers, return_inverse=True)[1]
