"""Putting fragments and duplicates into a stemma that was found without them."""

from collections.abc import Sequence

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.stemmata.copying import constants
from mdltable.search.stemmata.mdl.groups import Group
from mdltable.table.collation import LACUNA
from mdltable.table.forest import NO_PARENT, children_of, median, top_down

# The odds that a fragment was copied from a given witness, and not from a given lost copy.
WITNESS_ODDS = 0.3


def landmarks(parents: Ints, n_witnesses: int) -> list[tuple[int, ...]]:
    """For each node, three witnesses whose paths meet at or near it. They find it in any stemma."""
    order, copies = top_down(parents), children_of(parents.tolist())
    nearest = {}  # The distance and number of the nearest witness below, and then elsewhere.
    for node in reversed(order):
        lines = [(nearest[copy][0] + 1, nearest[copy][1]) for copy in copies[node]]
        nearest[node] = (0, node) if node < n_witnesses else min(lines)
    marks, outside = [()] * len(order), {}  # type: list[tuple[int, ...]], dict[int, tuple[int, int]]
    for node in order:
        ways = [nearest[copy] for copy in copies[node]] + [outside[node]] if node in outside else []
        ways = sorted(ways or [nearest[copy] for copy in copies[node]])
        if node < n_witnesses:
            marks[node] = (node,) * 3
        else:
            marks[node] = tuple(witness for _, witness in (ways * 3)[:3])
        for copy in copies[node]:
            others = [(-1, node)] if node < n_witnesses else [w for w in ways if w != nearest[copy]]
            if others:
                outside[copy] = others[0][0] + 1, others[0][1]
    return marks


def counterpart(marks: tuple[int, ...], parents: Sequence[int]) -> int:
    """The node of another stemma that has these landmarks."""
    return marks[0] if len({*marks}) == 1 else median(parents, marks)


def fragment_chances(fragment: Ints, texts: Ints, n_witnesses: int, weights: Floats) -> Floats:
    """The chance that a fragment descends from each manuscript, given all their texts as codes."""
    loci = np.flatnonzero(fragment != LACUNA)
    differences = (texts[:, loci] != fragment[loci]) @ weights[loci]
    odds = np.exp(constants.DIFFERENCE_NATS * (differences.min() - differences))
    odds[:n_witnesses] *= WITNESS_ODDS
    return np.asarray(odds / odds.sum())


def fragment_exemplar(chances: Floats, parents: Ints) -> int:
    """The likeliest manuscript. A witness has no other copy only if it is likelier than not."""
    forks = np.isin(np.arange(len(parents)), parents) | (chances > 0.5)
    passed = np.bincount(
        parents[~forks & (parents != NO_PARENT)],
        chances[~forks & (parents != NO_PARENT)],
        len(parents),
    )
    return int(np.argmax(np.where(forks, chances + passed, -1)))


def with_duplicates(
    parents: list[int], group: Group, distinct: set[int], rng: np.random.Generator | None
) -> None:
    """Add the duplicates, at random or, without `rng`, so that no other witness moves.

    They then hang from their twin if it has readings of its own, as the `distinct` witnesses do,
    and else beside it. In a draw, any one of them may be the exemplar of the rest, or a lost copy.
    """
    for first, rest in group.duplicates.items():
        above, exemplar = parents[first], first
        if rng is None:
            exemplar = first if first in distinct or above == NO_PARENT else above
        else:
            if rng.random() < 0.5:
                exemplar = int(rng.choice([first, *rest]))
            else:
                exemplar = len(parents)
                parents.append(above)
            parents[:] = [exemplar if parent == first else parent for parent in parents]
            parents[first] = exemplar
        for witness in rest:
            parents[witness] = exemplar
        if rng is not None:
            parents[exemplar] = above
