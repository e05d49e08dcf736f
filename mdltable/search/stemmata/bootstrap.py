"""Support for a stemma's edges, from stemmata of resampled loci (Felsenstein, 1985)."""

import time
from collections import Counter
from collections.abc import Callable, Hashable
from concurrent.futures import Executor
from functools import partial

import numpy as np

from mdltable.arrays import Floats
from mdltable.parallel import process_pool, thread_map
from mdltable.search.stemmata.descent import Descent
from mdltable.table.collation import Collation
from mdltable.table.forest import NO_PARENT, top_down

# A search of a collation, with its loci's weights and a seed.
Search = Callable[[Collation, Floats | None, int], Descent]
Link = tuple[int, int]


def edge_support(
    descent: Descent,
    search: Search,
    collation: Collation,
    weights: Floats | None,
    n_replicates: int,
    seed: int,
    executor: Executor | None,
) -> dict[Link, float]:
    """For each (parent, child), the share of replicates that make all of that edge's claims."""
    replicate = partial(_replicate, search, collation, weights)
    seeds = np.random.SeedSequence(seed).generate_state(n_replicates).tolist()
    found = []
    if executor is None:
        start = time.perf_counter()
        found.append(replicate(seeds.pop()))
        executor = process_pool((time.perf_counter() - start) * len(seeds))
    found += thread_map(replicate, seeds, "bootstrap", executor)
    votes = Counter(claim for claims in found for claim in claims)
    claimed = claims_of(descent, len(collation.witnesses))
    return {link: votes[claims[-1]] / n_replicates for link, claims in claimed.items()}


def _replicate(
    search: Search, collation: Collation, weights: Floats | None, seed: int
) -> set[Hashable]:
    """The loci keep their order, so that runs and stretches stay whole."""
    n_loci = len(collation.loci)
    pool = np.arange(n_loci) if weights is None else np.flatnonzero(weights)
    places = np.sort(np.random.default_rng(seed).choice(pool, len(pool)))
    descent = search(
        collation.take_loci(places), None if weights is None else weights[places], seed
    )
    claimed = claims_of(descent, len(collation.witnesses))
    return {claim for claims in claimed.values() for claim in claims}


def claims_of(descent: Descent, n_witnesses: int) -> dict[Link, list[Hashable]]:
    """What each edge says about the witnesses alone, from the weakest claim to the strongest.

    An edge splits its tree's witnesses in two, and which way it points is left aside. An edge
    between two witnesses also says that no lost copy stands between them. Contamination says
    that the witnesses below its child have a second source, and which witnesses lie on the side
    of it.
    """
    parents, order = descent.parents.tolist(), top_down(descent.parents)
    below = [1 << node if node < n_witnesses else 0 for node in range(len(parents))]
    for node in reversed(order):
        if parents[node] != NO_PARENT:
            below[parents[node]] |= below[node]
    family, claims = below.copy(), {}
    for node in (node for node in order if parents[node] != NO_PARENT):
        parent = parents[node]
        family[node] = family[parent]
        own: list[Hashable] = [frozenset({below[node], family[node] ^ below[node]})]
        if max(parent, node) < n_witnesses:
            own.append((own[0], frozenset({parent, node})))
        claims[parent, node] = own
    for extra in descent.contamination:
        # Which of two exemplars is the main one can turn on a few loci, so both are claimed.
        mixed = below[extra.child]
        main, second = (
            (mixed, below[source] & ~mixed) for source in (parents[extra.child], extra.parent)
        )
        claims[extra.parent, extra.child] = [main, second]
    return claims
