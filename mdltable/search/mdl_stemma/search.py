"""The whole search: climbs from the spanning tree, contamination, and a last exact comparison."""

import math
from collections.abc import Iterator

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.copying.genealogy import NO_NODE, Genealogy
from mdltable.codes.copying.graph import Exemplars, exemplars_of, genealogy_of
from mdltable.codes.copying.volumes import Volume, volumes_of
from mdltable.codes.hamming import hamming_distances
from mdltable.search.descent import NO_PARENT, Descent
from mdltable.search.forest import centres, rerooted
from mdltable.search.mdl_stemma.climbing import climb
from mdltable.search.mdl_stemma.constraints import Constraints, Dates
from mdltable.search.mdl_stemma.contamination import contaminate
from mdltable.search.mdl_stemma.moves import rootings
from mdltable.search.mdl_stemma.patch import Patch
from mdltable.search.mdl_stemma.pricing import BITS_PER_NAT, Account, Priced, price
from mdltable.search.spanning_tree import minimum_spanning_forest
from mdltable.table.collation import Collation
from mdltable.tune import T


def mdl_stemma(
    collation: Collation,
    root: int | None,
    seed: int,
    dates: Dates | None = None,
    weights: Floats | None = None,
) -> Descent:
    """The stemma with the shortest copying code that the search finds."""
    first, *others = volumes = volumes_of(collation, weights)
    constraints, rng = Constraints(root, dates or {}), np.random.default_rng(seed)
    priced = price(exemplars_of(search(first, constraints, rng)), first)
    account = Account(priced.exemplars, volumes)
    account.enter(priced, first)
    margin = None if root is not None else _root_margin(priced.tree, constraints)
    del priced
    for volume in others:
        account.enter(price(account.exemplars, volume), volume)
    return account.descent(margin)


def spanning_exemplars(collation: Collation, *roots: int) -> Exemplars:
    """The minimum spanning forest, hung from `roots` and otherwise from its centres."""
    parents = minimum_spanning_forest(hamming_distances(collation))
    parents = rerooted(parents, *centres(parents), *roots)
    return [[] if parent == NO_PARENT else [parent] for parent in parents.tolist()]


def search(volume: Volume, constraints: Constraints, rng: np.random.Generator) -> Genealogy:
    spanning = minimum_spanning_forest(hamming_distances(volume.whole))
    best = None
    for k in range(T("starts", 1)):
        roots = centres(spanning) + ([int(rng.integers(len(spanning)))] if k else [])
        roots += [] if constraints.root is None else [constraints.root]
        parents = rerooted(spanning, *roots).tolist()
        exemplars = [[] if parent == NO_PARENT else [parent] for parent in parents]
        tree, _ = genealogy_of(
            exemplars, volume.characters, len(volume.places), 4 * len(parents) + 8
        )
        constraints.put_in_order(tree)
        tree.refresh()
        tree.settle(free=False)
        if k % 2:
            tree.learn(free=True)
        climb(tree, constraints, rng)
        nats = sum(tree.nats().values())
        if best is None or nats < best[0]:
            best = nats, tree
    tree = best[1]
    if T("cont", 1):
        tree = contaminate(tree, constraints, rng, T("trials", 8))
        if tree.taps:
            climb(tree, constraints, rng)
    return tree


def _root_margin(tree: Genealogy, constraints: Constraints) -> float | None:
    """The bits by which the root beats the best other one near it, with the rest left as it is."""
    prior, best = tree.prior(), -math.inf
    for node in tree.below(tree.home)[1:60]:
        for move in rootings(tree, node) if node not in tree.blend_of else ():
            patch = Patch(tree, move)
            if patch.move and constraints.in_order(tree, patch.move):
                best = max(best, patch.fit(prior, best))
    return max(-best, 0.0) * BITS_PER_NAT if best > -math.inf else None
