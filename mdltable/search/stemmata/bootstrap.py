"""Stemmata of resampled loci (Felsenstein, 1985), as the alternatives of a published method."""

import time
from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial

import numpy as np

from mdltable.parallel import process_pool, thread_map
from mdltable.search.stemmata.descent import Descent
from mdltable.table.stemmata.collation import Collation
from mdltable.table.stemmata.topology import Topology

# A search of a collation, with a root and a seed.
Search = Callable[[Collation, int | None, int], Descent]


def bootstrapped(
    search: Search,
    collation: Collation,
    root: int | None,
    n_replicates: int,
    seed: int,
    executor: Executor | None,
) -> list[Topology]:
    """What the search finds on each of `n_replicates` samples of the loci."""
    replicate = partial(_replicate, search, collation, root)
    seeds = np.random.SeedSequence(seed).generate_state(n_replicates).tolist()
    found = []
    if executor is None and seeds:
        start = time.perf_counter()
        found.append(replicate(seeds.pop(0)))
        executor = process_pool((time.perf_counter() - start) * len(seeds))
    return found + thread_map(replicate, seeds, "bootstrap", executor)


def _replicate(search: Search, collation: Collation, root: int | None, seed: int) -> Topology:
    """The loci keep their order, so that runs and stretches stay whole."""
    n_loci = len(collation.loci)
    places = np.sort(np.random.default_rng(seed).choice(n_loci, n_loci))
    return search(collation.take_loci(places), root, seed).topology(len(collation.witnesses))
