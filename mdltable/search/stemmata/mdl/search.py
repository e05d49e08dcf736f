"""The whole search: climbs from the spanning tree, contamination, and a last exact comparison."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.stemmata.copying.genealogy import Genealogy
from mdltable.codes.stemmata.copying.graph import Exemplars, exemplars_of, genealogy_of
from mdltable.codes.stemmata.copying.pedigree import NO_NODE
from mdltable.codes.stemmata.copying.rates import posterior_generations
from mdltable.codes.stemmata.copying.volumes import Volume, volumes_of
from mdltable.codes.stemmata.hamming import hamming_distances
from mdltable.search.stemmata.descent import Descent
from mdltable.search.stemmata.mdl.climbing import Climber
from mdltable.search.stemmata.mdl.constraints import Constraints, Dates
from mdltable.search.stemmata.mdl.contamination import contaminated
from mdltable.search.stemmata.mdl.moves import moves_around, rootings
from mdltable.search.stemmata.mdl.pricing import BITS_PER_NAT, Account, Priced, price
from mdltable.search.stemmata.spanning_tree import minimum_spanning_forest
from mdltable.table.collation import Collation
from mdltable.table.forest import NO_PARENT, centres, rerooted

# A neighbour that trails by fewer nats may come out ahead once everything is refitted to it.
CLOSE = 20.0
# A stemma that trails the best by fewer has its own neighbours looked at.
RIVAL = 6.0
# The nodes nearest the root that are tried in its place, for its margin.
N_RIVAL_ROOTS = 30


@dataclass(frozen=True)
class Effort:
    """How many climbs, trials of contamination in a round, and exact comparisons to make."""

    climbs: int = 1
    trials: int = 3
    comparisons: int = 0
    replicate: bool = False

    @classmethod
    def affordable(cls, volume: Volume) -> "Effort":
        """More for smaller collations, where it is cheap and each edge matters more."""
        n_witnesses = len(volume.characters.states)
        # A node costs as much in Python as 6,000 states do in the kernels.
        work = n_witnesses * (len(volume.characters.role) + 6000)
        return cls(
            climbs=min(max(1_100_000 // work, 1), 6),
            trials=min(max(2_000_000 // work, 2), 8),
            comparisons=min(1200 // n_witnesses**2, 30_000_000 // (work * n_witnesses)),
        )


def mdl_stemma(
    collation: Collation,
    root: int | None,
    seed: int,
    dates: Dates | None = None,
    weights: Floats | None = None,
    *,
    replicate: bool = False,
) -> Descent:
    """The stemma with the shortest copying code that the search finds.

    The search sees only the first volume. A bootstrap `replicate` has one climb, and no margin.
    """
    first, *others = volumes = volumes_of(collation, weights)
    climber = Climber(Constraints(root, dates or {}), np.random.default_rng(seed))
    weighed = collation if weights is None else collation.take_loci(np.flatnonzero(weights))
    spanning = spanning_tree_parents(weighed)
    priced = shortest(
        first, spanning, climber, Effort(replicate=True) if replicate else Effort.affordable(first)
    )
    account = Account(priced.exemplars, volumes)
    account.enter(priced, first)
    margin = None if replicate else _root_margin(priced.tree, climber)
    del priced  # its messages may take most of the memory
    for volume in others:
        account.enter(price(account.exemplars, volume), volume)
    return account.descent(margin)


def spanning_tree_parents(collation: Collation) -> Ints:
    """The minimum spanning forest, hung from its centres."""
    parents = minimum_spanning_forest(hamming_distances(collation))
    return rerooted(parents, *centres(parents))


def as_exemplars(parents: Ints) -> Exemplars:
    """A forest as a graph of copies."""
    return [[] if parent == NO_PARENT else [parent] for parent in parents.tolist()]


def shortest(volume: Volume, spanning: Ints, climber: Climber, effort: Effort) -> Priced:
    """Search one volume, starting from the forest `spanning`."""
    tree = min(
        (_climbed(volume, spanning, climber, attempt) for attempt in range(effort.climbs)),
        key=Genealogy.total_nats,
    )
    tree = contaminated(tree, climber, effort.trials)
    if effort.replicate:
        _draw_generations(tree, climber.rng)
    exemplars = exemplars_of(tree)
    del tree
    return _compared(price(exemplars, volume), volume, climber, effort.comparisons)


def _draw_generations(tree: Genealogy, rng: np.random.Generator) -> None:
    """Resampling loci does not show how unsure a run of lost copies is, so replicates draw it."""
    order = tree.order()
    nodes = order[(tree.edges["generations"][order] > 0) & (tree.edges["blended"][order] == 0)]
    _, chances = posterior_generations(tree.edges[nodes], tree.prior(), free=True)
    tree.edges["generations"][nodes] = [rng.choice(len(chance), p=chance) for chance in chances]


def _compared(start: Priced, volume: Volume, climber: Climber, budget: int) -> Priced:
    """Price up to `budget` neighbours in full: of the best stemma, then of those close to it."""
    best, seen, waiting = start, [start.exemplars], [start]
    while waiting and len(seen) <= budget:
        centre = min(waiting, key=lambda priced: priced.nats)
        if centre.nats > best.nats + RIVAL:
            break
        for rival in _neighbours(centre.tree, climber):
            if rival not in seen and len(seen) <= budget:
                seen.append(rival)
                waiting.append(priced := price(rival, volume))
                if priced.nats < best.nats:
                    best = priced
                    break
        else:
            waiting.remove(centre)
    return best


def _climbed(volume: Volume, spanning: Ints, climber: Climber, attempt: int) -> Genealogy:
    """One climb. Later ones start from a random root, and by turns from learned traits."""
    roots = [int(climber.rng.integers(len(spanning)))] if attempt else []
    roots += [] if climber.constraints.root is None else [climber.constraints.root]
    exemplars = as_exemplars(rerooted(spanning, *roots))
    tree, _ = genealogy_of(exemplars, volume.characters, len(volume.places), 4 * len(spanning) + 8)
    climber.constraints.put_in_order(tree)
    tree.refresh()
    tree.settle(free=False)
    if attempt % 2:
        tree.learn(free=True)
    climber.climb(tree)
    return tree


def _neighbours(tree: Genealogy, climber: Climber) -> Iterator[Exemplars]:
    """The stemmata one move or one generation away that come close, the closest first."""
    prior, close = tree.prior(), []
    nodes = [node for node, parent in tree.parent.items() if parent != NO_NODE]
    for node in nodes:
        for patch in climber.patches(tree, moves_around(tree, node)):
            if patch.fit(prior, -CLOSE) > -CLOSE and climber.constraints.in_order(tree, patch.move):
                close.append((patch.gain, fork := tree.fork()))
                patch.rewire(fork)
        edge = tree.edges[node]
        for generations in edge["generations"] + np.array([-1, 1]):
            if min(generations, edge["generations"]) > 0 and not edge["blended"]:
                close.append((-1.0, fork := tree.fork()))
                fork.edges["generations"][node] = generations
    return (exemplars_of(fork) for _, fork in sorted(close, key=lambda pair: -pair[0]))


def _root_margin(tree: Genealogy, climber: Climber) -> float | None:
    """The bits by which the root beats the best other that is allowed, with the rest as it is."""
    prior, best = tree.prior(), -math.inf
    for node in tree.below(tree.home)[1:N_RIVAL_ROOTS]:
        for patch in climber.patches(tree, rootings(tree, node, N_RIVAL_ROOTS)):
            if climber.constraints.in_order(tree, patch.move):
                best = max(best, patch.fit(prior, best))
    return max(-best, 0.0) * BITS_PER_NAT if best > -math.inf else None
