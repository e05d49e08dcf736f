"""Where a clustering puts rows."""

from dataclasses import dataclass

import numpy as np

from mdltable.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Placement:
    """Each row's cluster, distance from its manifold, bits, and whether it is an outlier."""

    cluster: Ints
    distance: Floats
    bits: Floats
    outlier: Bools


def members(labels: Ints, n_clusters: int) -> list[Ints]:
    """The row numbers of each cluster."""
    order = np.argsort(labels, kind="stable")
    return [*np.split(order, np.searchsorted(labels[order], np.arange(n_clusters)))[1:]]
