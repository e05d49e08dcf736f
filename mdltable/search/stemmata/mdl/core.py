"""The stemma of the witnesses that shape one text's tree."""

import numpy as np

from mdltable.arrays import Ints
from mdltable.codes.stemmata.copying.blend import contamination_nats
from mdltable.codes.stemmata.copying.characters import Characters
from mdltable.codes.stemmata.copying.generations import Generations
from mdltable.codes.stemmata.copying.patterns import patterns_of
from mdltable.codes.stemmata.copying.tree import Tree, resolved
from mdltable.codes.stemmata.hamming import hamming_distances
from mdltable.search.stemmata.mdl import effort
from mdltable.search.stemmata.mdl.consensus import consensus
from mdltable.search.stemmata.mdl.contamination import mixtures_of, unmixed
from mdltable.search.stemmata.mdl.enforcing import enforced
from mdltable.search.stemmata.mdl.fitting import Bounds, fitted, parsimonious
from mdltable.search.stemmata.mdl.placing import counterpart, landmarks
from mdltable.search.stemmata.mdl.pricing import Tradition
from mdltable.search.stemmata.mdl.resampling import Resampling
from mdltable.search.stemmata.spanning_tree import minimum_spanning_forest
from mdltable.search.stemmata.support import root_chances
from mdltable.table.collation import Collation
from mdltable.table.constraints import Constraints
from mdltable.table.forest import NO_PARENT, rerooted
from mdltable.table.topology import Topology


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
    loci = tradition.volumes(core)[0]
    whole = characters = tradition.characters(core, loci, given.original)
    tree = _spanning_tree(tradition.collation.take_loci(loci).take_witnesses(core), given)
    tree, patterns = parsimonious(tree, whole, bounds.clades, effort.JOLTS), patterns_of(whole)
    model, generations, settled = fitted(tree, whole, patterns, bounds)
    parents = _typical(generations)
    if mixtures := given.contamination and mixtures_of(whole, parents, True, settled=False):
        characters = unmixed(whole, parents, mixtures)
        tree = parsimonious(model.tree, characters, bounds.clades, 0)
        patterns = patterns_of(characters)
        model, generations, settled = fitted(tree, characters, patterns, bounds)

    replicates = resampling.replicates(model, characters, patterns, settled)
    draws = [
        Topology(each.tree.contracted(drawn), n)
        for each in replicates
        for drawn in each.generations
    ]
    copies = consensus(model.tree, settled.generations(model.tree), replicates)
    best = Topology(model.tree.contracted(copies), n)
    if given.root is None and not given.outgroup:
        best = _at_likeliest_root(best, draws)
    if not mixtures:
        return best, draws
    return _contaminated(best, draws, whole, given, np.random.default_rng(resampling.seed))


def _spanning_tree(collation: Collation, given: Constraints) -> Tree:
    """The minimum spanning tree, within the constraints."""
    parents = minimum_spanning_forest(np.nan_to_num(hamming_distances(collation), nan=1.0))
    parents = parents if given.root is None else rerooted(parents, given.root)
    return resolved(enforced(Topology(parents, len(parents)), given, 0).parents, len(parents))


def _typical(generations: Generations) -> Ints:
    """The parents of the draw that is nearest to the median of a few."""
    draws = generations.draw(15, np.random.default_rng(0))
    nearest = np.abs(draws - np.median(draws, axis=0)).sum(axis=1).argmin()
    return generations.tree.contracted(draws[nearest])


def _at_likeliest_root(best: Topology, draws: list[Topology]) -> Topology:
    """A witness without copies becomes the root only if that is likelier than not."""
    chances = root_chances(best, draws, -1)[0]
    may = np.isin(np.arange(len(chances)), best.parents) | (chances > 0.5)
    return Topology(
        rerooted(best.parents, int(np.where(may, chances, -1).argmax())), best.n_witnesses
    )


def _contaminated(
    best: Topology,
    draws: list[Topology],
    characters: Characters,
    given: Constraints,
    rng: np.random.Generator,
) -> tuple[Topology, list[Topology]]:
    """With the second exemplars. A draw has one if it would pay on resampled characters."""
    n, marks = best.n_witnesses, landmarks(best)
    mixtures = mixtures_of(characters, best.parents, given.ancestors, settled=True)
    links: list[list[tuple[int, int]]] = [[] for _ in draws]
    for each in mixtures:
        saved = rng.normal(each.saved, np.linalg.norm(each.blend.saved), len(draws))
        for draw in np.flatnonzero(saved > contamination_nats(len(best.parents))):
            second, copy = (
                counterpart(marks[end], draws[draw]) for end in (each.second, each.copy)
            )
            links[draw].append((second, copy))
    mixed = [Topology(draw.parents, n, own) for draw, own in zip(draws, links, strict=True)]
    return Topology(best.parents, n, [(each.second, each.copy) for each in mixtures]), mixed
