"""Putting fragments and duplicates into a stemma that was found without them."""

from dataclasses import dataclass

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.stemmata.copying import constants
from mdltable.search.stemmata.mdl.groups import Group
from mdltable.search.stemmata.mdl.pricing import Tradition
from mdltable.table.stemmata.collation import LACUNA
from mdltable.table.stemmata.forest import NO_PARENT, children_of, median, top_down
from mdltable.table.stemmata.parsimony import fewest_changes
from mdltable.table.stemmata.topology import Topology


@dataclass(eq=False)
class Draft:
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
        self.contamination += [(number[one], number[other]) for one, other in tree.contamination]
        return number

    def hang(self, witnesses: list[int], exemplar: int) -> None:
        """Make these witnesses copies of a manuscript."""
        for witness in witnesses:
            self.parents[witness] = exemplar

    def hang_any(self, alike: list[int], rng: np.random.Generator) -> None:
        """In the place of the first of some duplicates, put any of them or a lost copy."""
        above, exemplar = self.parents[alike[0]], int(rng.choice(alike))
        if rng.random() < 0.5:
            exemplar = len(self.parents)
            self.parents.append(above)
        self.parents = [exemplar if parent == alike[0] else parent for parent in self.parents]
        self.hang(alike, exemplar)
        self.parents[exemplar] = above


def plant(
    drafts: list[Draft],
    trees: list[Topology],
    group: Group,
    tradition: Tradition,
    rng: np.random.Generator,
) -> dict[int, float]:
    """Add a group's best tree to the first draft and a draw to each other, with all witnesses.

    In the best tree no other witness moves. A duplicate hangs from its twin if that has readings of
    its own, and else beside it. Returns each fragment's chance of being where it is.
    """
    numbers = [draft.add(tree, group.core) for draft, tree in zip(drafts, trees, strict=True)]
    if not group.fragments and not group.duplicates:
        return {}
    parents, codes, marks = trees[0].parents, tradition.collation.codes, landmarks(trees[0])
    texts, support = fewest_changes(codes[group.core], parents), {}
    for fragment in group.fragments:
        chances = _chances(codes[fragment], texts, len(group.core), tradition.weights)
        exemplar = _exemplar(chances, parents)
        drafts[0].hang([fragment], numbers[0][exemplar])
        support[fragment] = float(chances[exemplar])
        for draw, node in enumerate(rng.choice(len(chances), len(trees) - 1, p=chances), start=1):
            drafts[draw].hang([fragment], numbers[draw][counterpart(marks[node], trees[draw])])
    for first, rest in group.duplicates.items():
        node = group.core.index(first)
        plain = parents[node] != NO_PARENT and np.array_equal(texts[node], texts[parents[node]])
        drafts[0].hang(rest, drafts[0].parents[first] if plain else first)
        for draft in drafts[1:]:
            draft.hang_any([first, *rest], rng)
    return support


def _chances(fragment: Ints, texts: Ints, n_witnesses: int, weights: Floats) -> Floats:
    """The chance that a fragment descends from each manuscript, given all their texts as codes."""
    loci = np.flatnonzero(fragment != LACUNA)
    differences = (texts[:, loci] != fragment[loci]) @ weights[loci]
    odds = np.exp(constants.DIFFERENCE_NATS * (differences.min() - differences))
    odds[:n_witnesses] *= constants.WITNESS_ODDS
    return np.asarray(odds / odds.sum())


def _exemplar(chances: Floats, parents: Ints) -> int:
    """The likeliest. A witness without copies yields to its exemplar, unless likelier than not."""
    yields = ~np.isin(np.arange(len(parents)), parents) & (chances <= 0.5)
    yielded = np.bincount(parents[yields], chances[yields], len(parents))
    return int(np.argmax(np.where(yields, -1, chances + yielded)))


def landmarks(tree: Topology, moving: int = 0) -> list[list[int]]:
    """For each node, three witnesses whose paths meet at or near it, to find it in any stemma.

    The set of `moving` witnesses counts as farther than any other.
    """
    order, copies = top_down(tree.parents), children_of(tree.parents.tolist())
    # The distance and number of the nearest witness: at or below each node, and through its parent.
    below, outside = dict[int, tuple[int, int]](), dict[int, list[tuple[int, int]]]()
    for node in reversed(order):
        lines = [(below[copy][0] + 1, below[copy][1]) for copy in copies[node]]
        below[node] = (
            (len(order) * (moving >> node & 1), node) if node < tree.n_witnesses else min(lines)
        )
    marks: list[list[int]] = [[] for _ in order]
    for node in order:
        ways = sorted([below[copy] for copy in copies[node]] + outside.get(node, []))
        ways = [(-1, node)] if node < tree.n_witnesses else ways
        near = [witness for far, witness in ways if far < len(order)] or [ways[0][1]]
        marks[node] = (near * 3)[:3]
        for copy in copies[node]:
            outside[copy] = [
                (far + 1, witness) for far, witness in ways if witness != below[copy][1]
            ][:1]
    return marks


def counterpart(marks: list[int], tree: Topology) -> int:
    """The node of another stemma that has these landmarks."""
    return median(tree.parents.tolist(), marks)
