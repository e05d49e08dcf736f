"""The one stemma that best represents the draws."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import permutations

import numpy as np

from mdltable.arrays import Bools, Floats, Ints
from mdltable.codes.stemmata.copying.tree import Tree
from mdltable.search.stemmata.mdl import effort
from mdltable.search.stemmata.mdl.fitting import Bounds
from mdltable.search.stemmata.mdl.resampling import Replicate
from mdltable.table.stemmata.sets import as_rows


def consensus(tree: Tree, bounds: Bounds, replicates: Sequence[Replicate]) -> Ints:
    """The parents of the manuscripts.

    A witness is an ancestor where that is likelier than not, and an edge without evidence has no
    copy. The rest of the copies are chosen for the greatest mean sign similarity to the draws.
    """
    n, support = tree.n_leaves, _support(replicates)
    allowed = bounds.generations(tree)
    copied = np.array([support[split] for split in _splits(tree)])
    # One edge of the root stands for both. The other is there only if the root must be lost.
    copied[max(tree.children[-1])] = 0

    least = ~allowed[:, 0] | (copied > (effort.NO_EVIDENCE if bounds.sequences else effort.CLEAR))
    least[:n] = ~allowed[:n, 0] | (copied[:n] >= 0.5) & allowed[:n, 1]
    most = np.where(copied < effort.NO_EVIDENCE, 0, allowed[:, 1:].sum(axis=1))
    most[:n] = allowed[:n, 1:].sum(axis=1) * least[:n]
    generations = np.ones(len(copied), np.int64)
    for edge in np.argsort(copied[:-1], kind="stable").tolist():
        generations[edge] = least[edge] or (edge >= n and copied[edge] >= 0.5)
        generations[edge] += not generations[edge] and _joins_witnesses(tree, generations, edge)
    most = np.maximum(most, generations)
    most[-1] = least[-1] = generations[-1] = 0
    return tree.contracted(_polished(tree, generations, least, most, replicates))


def _splits(tree: Tree) -> list[int]:
    """For each edge, the witnesses on the side without the first."""
    return [clade ^ tree.clades[-1] * (clade & 1) for clade in tree.clades]


def _support(replicates: Sequence[Replicate]) -> dict[int, float]:
    """The chance that each split is an edge with a copy. The two edges of a root are one."""
    support = defaultdict[int, float](float)
    for replicate in replicates:
        bare: dict[int, float] = {}
        for split, chance in zip(_splits(replicate.tree)[:-1], replicate.bare, strict=False):
            bare[split] = bare.get(split, 1.0) * chance
        for split, chance in bare.items():
            support[split] += (1 - chance) / len(replicates)
    return support


def _joins_witnesses(tree: Tree, generations: Ints, edge: int) -> bool:
    """Whether the manuscript that has this edge within it would be two witnesses."""
    top = edge
    while tree.parents[top] >= 0 and not generations[top]:
        top = tree.parents[top]
    parts = [top]
    for node in parts:
        parts += [child for child in tree.children[node] if child >= 0 and not generations[child]]
    return sum(node < tree.n_leaves for node in parts) > 1


def _polished(
    tree: Tree, generations: Ints, least: Bools, most: Ints, replicates: Sequence[Replicate]
) -> Ints:
    """Add or remove one copy at a time, while the draws agree more on who is nearer to whom."""
    n = tree.n_leaves
    if n**3 <= effort.TRIPLES:
        triples = np.array([*permutations(range(n), 3)], dtype=np.int64).reshape(-1, 3)
    else:
        triples = np.random.default_rng(0).integers(n, size=(effort.TRIPLES, 3))
        triples = triples[(triples[:, :1] != triples[:, 1:]).all(axis=1)]
    paths = [
        each.generations.astype(np.float32) @ _slopes(each.tree, triples) for each in replicates
    ]
    drawn = np.sign(np.vstack(paths))
    farther, nearer = 2 * np.mean(drawn > 0, axis=0) - 1, 2 * np.mean(drawn < 0, axis=0) - 1
    slopes = _slopes(tree, triples)
    rising, falling = np.maximum(slopes, 0), np.maximum(-slopes, 0)
    least_gain = effort.WORTH * np.count_nonzero(slopes, axis=1)
    gaps, stuck = generations.astype(np.float32) @ slopes, np.zeros(len(generations), dtype=bool)
    while True:
        now, more, less = (farther * (gaps + k > 0) + nearer * (gaps + k < 0) for k in (0, 1, -1))
        steps = np.array([more - now, less - now], dtype=np.float32)
        gains = steps @ rising.T + steps[::-1] @ falling.T - least_gain
        gains[0, generations >= most] = gains[1, (generations <= least) | stuck] = 0
        fewer, edge = np.unravel_index(gains.argmax(), gains.shape)
        if gains[fewer, edge] <= 0:
            return generations
        step = -1 if fewer else 1
        generations[edge] += step
        if not generations[edge] and _joins_witnesses(tree, generations, int(edge)):
            generations[edge], stuck[edge] = 1, True
        else:
            gaps += step * slopes[edge]


def _slopes(tree: Tree, triples: Ints) -> Floats:
    """Edges × triples A, B, C: what a copy on the edge adds to d(A, B) − d(A, C)."""
    below = as_rows(tree.clades, tree.n_leaves).T.copy()
    first, second, third = (below[column] for column in triples.T)
    return np.asarray((first ^ second).view(np.int8) - (first ^ third), np.float32).T
