"""Setting a passage beside the one that it replaces, so that the two are variants and not gaps."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mdltable.arrays import Ints


def close_up(loci: Sequence[Ints]) -> list[Ints]:
    """Move each locus up to just after the last of the words before its own.

    `loci` holds the locus of each word of each text. A locus at which all its texts begin stays,
    since nothing says that they replace what went before.
    """
    n = 1 + max(int(own[-1]) for own in loci)
    steps = np.sort(pd.unique(np.concatenate([own[1:] * n + own[:-1] for own in loci])))
    starts = np.searchsorted(steps, np.arange(n + 1) * n).tolist()
    before = (steps % n).tolist()
    places: list[int] = []
    end = -1
    for locus in range(n):
        sources = before[starts[locus] : starts[locus + 1]]
        places.append(1 + max((places[source] for source in sources), default=end))
        end = max(end, places[-1])
    moved = np.array(places)
    return [moved[own] for own in loci]
