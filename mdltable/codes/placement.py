"""Where a clustering puts rows."""

from dataclasses import dataclass

from mdltable.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Placement:
    """Each row's cluster, distance from its manifold, bits, and whether it is an outlier."""

    cluster: Ints
    distance: Floats
    bits: Floats
    outlier: Bools
