"""The stemma of the witnesses that shape one text's tree."""

from itertools import chain

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.stemmata.copying.patterns import patterns_of
from mdltable.codes.stemmata.copying.tree import Tree, resolved
from mdltable.codes.stemmata.hamming import hamming_distances
from mdltable.search.stemmata.mdl import effort
from mdltable.search.stemmata.mdl.consensus import consensus
from mdltable.search.stemmata.mdl.contamination import Mixture, mixtures_of, unmixed
from mdltable.search.stemmata.mdl.enforcing import enforced
from mdltable.search.stemmata.mdl.fitting import Bounds, fitted, parsimonious
from mdltable.search.stemmata.mdl.placing import counterpart
from mdltable.search.stemmata.mdl.pricing import Tradition
from mdltable.search.stemmata.mdl.resampling import Resampling
from mdltable.search.stemmata.spanning_tree import minimum_spanning_forest
from mdltable.search.stemmata.support import root_chances
from mdltable.table.stemmata.collation import Collation
from mdltable.table.stemmata.constraints import Constraints
from mdltable.table.stemmata.forest import NO_PARENT, rerooted, top_down
from mdltable.table.stemmata.topology import Topology


def core_stemmata(
    tradition: Tradition, core: Ints, given: Constraints, resampling: Resampling
) -> tuple[Topology, list[Topology]]:
    """The stemma, and its alternatives.

    Parsimony gives a tree, and the model is fitted from there. What some copy then seems to have
    borrowed is set aside, lest it bend the tree, and the model is fitted again. Resampling gives
    the alternatives, and they decide the stemma.
    """
    n, bounds = len(core), Bounds(given, len(core), tradition.sequences)
    if n == 1:
        alone = Topology(np.array([NO_PARENT]), 1)
        return alone, [alone]
    loci, *further = tradition.batches(core)
    characters = tradition.characters(core, loci, given.original)
    tree = _spanning_tree(tradition.collation.take_loci(loci).take_witnesses(core), given)
    # Only parsimony can afford more than the first batch, so it then has the tree to itself.
    others = (tradition.characters(core, each, {}) for each in further[: effort.BATCHES - 1])
    jolts = 0 if further else effort.JOLTS
    tree = parsimonious(tree, chain([characters], others), bounds.clades, jolts)
    mixtures: list[Mixture] = []
    for turn in range(1 + effort.MIXING_ROUNDS):
        patterns = patterns_of(characters)
        model, settled = fitted(tree, characters, patterns, bounds)
        if not given.contamination or turn == (1 if further else effort.MIXING_ROUNDS):
            break
        if not (more := mixtures_of(model, characters, patterns, len(mixtures), given.ancestors)):
            break
        tree, characters = model.tree, unmixed(characters, more)
        tree = tree if further else parsimonious(tree, [characters], bounds.clades, 0)
        # A copy that is found again has only been unmixed further.
        mixtures += [each for each in more if each.heirs not in [old.heirs for old in mixtures]]

    replicates = resampling.replicates(model, characters, patterns, settled)
    draws = [
        Topology(each.tree.contracted(drawn), n)
        for each in replicates
        for drawn in each.generations
    ]
    best = Topology(consensus(model.tree, settled, replicates), n)
    if given.root is None and not given.outgroup:
        best = _at_median_root(best, draws)
    # A draw has a second exemplar if that would pay on resampled characters.
    lucks = np.random.default_rng(resampling.seed).normal(size=(len(draws), len(mixtures)))
    mixed = [_mixed(draw, mixtures, luck) for draw, luck in zip(draws, lucks, strict=True)]
    return _mixed(best, mixtures, np.zeros(len(mixtures))), mixed


def _spanning_tree(collation: Collation, given: Constraints) -> Tree:
    """The minimum spanning tree, within the constraints."""
    parents = minimum_spanning_forest(np.nan_to_num(hamming_distances(collation), nan=1.0))
    parents = parents if given.root is None else rerooted(parents, given.root)
    return resolved(enforced(Topology(parents, len(parents)), given, 0).parents, len(parents))


def _at_median_root(best: Topology, draws: list[Topology]) -> Topology:
    """Rooted where no one side has most of the draws' roots, which is steadier than their mode.

    That is in a new lost copy if more than half of them lie within one edge.
    """
    parents, (at, above) = best.parents, root_chances(best, draws, -1)
    below = at + above / 2
    for node in reversed(order := top_down(parents)[1:]):
        below[parents[node]] += below[node] + above[node] / 2
    root = next((node for node in reversed(order) if below[node] > 0.5), int(parents.argmin()))
    if above.max() > 0.5:
        parents = np.append(parents, parents[above.argmax()])
        parents[above.argmax()] = root = len(at)
    return Topology(rerooted(parents, root), best.n_witnesses)


def _mixed(tree: Topology, mixtures: list[Mixture], luck: Floats) -> Topology:
    """The stemma with the second exemplars that pay, at so many standard errors."""
    links = [
        (counterpart(each.second, tree), counterpart(each.copy, tree))
        for each, errors in zip(mixtures, luck, strict=True)
        if each.margin + errors * each.spread > 0
    ]
    return Topology(tree.parents, tree.n_witnesses, links) if links else tree
