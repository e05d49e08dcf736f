"""The "mdl" stemma: one tree for each text, and the alternatives to it."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np

from mdltable.arrays import Ints
from mdltable.codes.stemmata.copying.blend import contamination_nats
from mdltable.codes.stemmata.copying.characters import Characters
from mdltable.codes.stemmata.copying.patterns import patterns_of
from mdltable.codes.stemmata.copying.tree import Tree, resolved
from mdltable.codes.stemmata.hamming import hamming_distances
from mdltable.search.stemmata.descent import Topology
from mdltable.search.stemmata.mdl import effort, placing
from mdltable.search.stemmata.mdl.consensus import consensus
from mdltable.search.stemmata.mdl.contamination import mixtures_of, unmixed
from mdltable.search.stemmata.mdl.enforcing import enforced
from mdltable.search.stemmata.mdl.fitting import Bounds, fitted, parsimonious
from mdltable.search.stemmata.mdl.groups import Group, groups_of
from mdltable.search.stemmata.mdl.pricing import Tradition
from mdltable.search.stemmata.mdl.resampling import Replicate, replicates_of
from mdltable.search.stemmata.spanning_tree import minimum_spanning_forest
from mdltable.search.stemmata.support import likeliest_root
from mdltable.table.collation import LACUNA
from mdltable.table.constraints import Constraints
from mdltable.table.forest import NO_PARENT, rerooted
from mdltable.table.parsimony import fewest_changes
from mdltable.table.sets import as_set


@dataclass(frozen=True, eq=False)
class Found:
    """A stemma, its alternatives, and each fragment's chance of being where it is."""

    topology: Topology
    alternatives: list[Topology]
    fragments: dict[int, float]


def search(
    tradition: Tradition,
    given: Constraints,
    n_replicates: int,
    seed: int,
    executor: Executor | None,
) -> Found:
    """The stemma that best represents the near-shortest, with at least `n_replicates` of them."""
    collation, rng = tradition.collation, np.random.default_rng(seed)
    n = len(collation.witnesses)
    n_draws = max(min(effort.DRAWS, effort.MOST_EDGES // (2 * n)), n_replicates, 1)
    resample = partial(
        replicates_of, n_replicates=n_replicates, n_draws=n_draws, seed=seed, executor=executor
    )
    forests = [_Forest([NO_PARENT] * n, []) for _ in range(1 + n_draws)]
    fragments: dict[int, float] = {}
    for group in groups_of(collation, given):
        best, draws = _tree(tradition, np.array(group.core), given.among(group.core), resample, rng)
        draws = [draws[draw * len(draws) // n_draws] for draw in range(n_draws)]
        fragments |= _plant(forests, [best, *draws], group, tradition, rng)

    cells = collation.take_loci(np.array([*given.original], dtype=np.int64)).cells()
    differs = (cells != np.array([*given.original.values()], dtype=object)) & (cells != None)  # noqa: E711
    barred = as_set(np.flatnonzero(differs.any(axis=1)))
    best, *draws = (
        enforced(Topology(np.array(forest.parents), forest.contamination), n, given, barred)
        for forest in forests
    )
    return Found(best, draws, fragments)


def _tree(
    tradition: Tradition,
    core: Ints,
    given: Constraints,
    resample: Callable[..., list[Replicate]],
    rng: np.random.Generator,
) -> tuple[Topology, list[Topology]]:
    """The stemma of a group's core, and its alternatives."""
    n, bounds = len(core), Bounds(given, len(core), tradition.sequences)
    if n == 1:
        return Topology(np.array([NO_PARENT])), [Topology(np.array([NO_PARENT]))]
    loci = tradition.volumes(core)[0]
    whole = characters = tradition.characters(core, loci, given.original)
    tree = parsimonious(
        _first_tree(tradition, core, loci, given), whole, bounds.clades, effort.JOLTS
    )
    patterns = patterns_of(characters)
    model, generations, settled = fitted(tree, characters, patterns, bounds)
    parents = model.tree.contracted(
        _likeliest(model.tree, generations.draw(15, np.random.default_rng(0)))
    )
    if given.contamination and (
        mixtures := mixtures_of(whole, parents, np.ones(len(parents), bool), settled=False)
    ):
        characters = unmixed(whole, parents, mixtures)
        tree = parsimonious(model.tree, characters, bounds.clades, 0)
        patterns = patterns_of(characters)
        model, generations, settled = fitted(tree, characters, patterns, bounds)

    replicates = resample(model, characters, patterns, settled)
    parents = model.tree.contracted(
        consensus(model.tree, settled.generations(model.tree), replicates)
    )
    draws = [each.tree.contracted(drawn) for each in replicates for drawn in each.generations]
    if given.root is None and not given.outgroup:
        parents = rerooted(parents, likeliest_root(parents, draws, n))
    if not given.contamination:
        return Topology(parents), [*map(Topology, draws)]
    return _with_contamination(parents, draws, whole, given, rng)


def _first_tree(tradition: Tradition, core: Ints, loci: Ints, given: Constraints) -> Tree:
    """The minimum spanning tree, within the constraints."""
    distances = hamming_distances(tradition.collation.take_loci(loci).take_witnesses(core))
    parents = minimum_spanning_forest(np.nan_to_num(distances, nan=1.0))
    parents = parents if given.root is None else rerooted(parents, given.root)
    return resolved(enforced(Topology(parents), len(core), given, 0).parents, len(core))


def _likeliest(tree: Tree, draws: Ints) -> Ints:
    """The draw of generations that is nearest to all the others."""
    return np.asarray(draws[np.abs(draws - np.median(draws, axis=0)).sum(axis=1).argmin()])


def _with_contamination(
    parents: Ints,
    draws: list[Ints],
    characters: Characters,
    given: Constraints,
    rng: np.random.Generator,
) -> tuple[Topology, list[Topology]]:
    """A draw has each second exemplar if it pays on resampled characters."""
    n = characters.states.shape[1]
    lenders = (np.arange(len(parents)) >= n) | given.ancestors
    mixtures, marks = (
        mixtures_of(characters, parents, lenders, settled=True),
        placing.landmarks(parents, n),
    )
    links: list[list[tuple[int, int]]] = [[] for _ in draws]
    for each in mixtures:
        spread = np.linalg.norm(each.blend.saved)
        pays = rng.normal(each.saved, spread, len(draws)) > contamination_nats(len(parents))
        for draw in np.flatnonzero(pays):
            second, copy = (
                placing.counterpart(marks[end], draws[draw].tolist())
                for end in (each.second, each.copy)
            )
            links[draw].append((second, copy))
    best = Topology(parents, [(each.second, each.copy) for each in mixtures])
    return best, [Topology(*pair) for pair in zip(draws, links, strict=True)]


@dataclass(eq=False)
class _Forest:
    """A stemma of all the witnesses, to which each group's tree is added."""

    parents: list[int]
    contamination: list[tuple[int, int]]

    def add(self, tree: Topology, core: list[int]) -> list[int]:
        """Add the tree of these witnesses, and return its nodes' numbers here."""
        size, n_lost = len(self.parents), len(tree.parents) - len(core)
        number = [*core, *range(size, size + n_lost), NO_PARENT]
        self.parents += [NO_PARENT] * n_lost
        for node, parent in enumerate(tree.parents.tolist()):
            self.parents[number[node]] = number[parent]
        self.contamination += [
            (number[second], number[copy]) for second, copy in tree.contamination
        ]
        return number


def _plant(
    forests: list[_Forest],
    trees: list[Topology],
    group: Group,
    tradition: Tradition,
    rng: np.random.Generator,
) -> dict[int, float]:
    """Add a group's best tree to the first forest, and a draw to each other, with all its witnesses."""
    numbers = [forest.add(tree, group.core) for forest, tree in zip(forests, trees, strict=True)]
    if not group.fragments and not group.duplicates:
        return {}
    parents, codes, n = trees[0].parents, tradition.collation.codes, len(group.core)
    texts, marks, support = (
        fewest_changes(codes[group.core], parents),
        placing.landmarks(parents, n),
        {},
    )
    for fragment in group.fragments:
        chances = placing.fragment_chances(codes[fragment], texts, n, tradition.weights)
        exemplar = placing.fragment_exemplar(chances, parents)
        forests[0].parents[fragment], support[fragment] = (
            numbers[0][exemplar],
            float(chances[exemplar]),
        )
        drawn = rng.choice(len(chances), len(trees), p=chances)
        for forest, tree, number, node in [*zip(forests, trees, numbers, drawn, strict=True)][1:]:
            forest.parents[fragment] = number[
                placing.counterpart(marks[node], tree.parents.tolist())
            ]
    own = ((texts != texts[parents]) & (texts != LACUNA))[:n].any(axis=1)
    distinct = {witness for witness, differs in zip(group.core, own, strict=True) if differs}
    for place, forest in enumerate(forests):
        placing.with_duplicates(forest.parents, group, distinct, rng if place else None)
    return support
