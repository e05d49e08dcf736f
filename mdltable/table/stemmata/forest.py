"""Walking and rooting a forest that is held as each node's parent."""

from collections.abc import Sequence

import numpy as np

from mdltable.arrays import Ints

NO_PARENT = -1


def children_of(parents: Sequence[int]) -> list[list[int]]:
    """Each node's children. One more list, which `NO_PARENT` indexes, holds the roots."""
    children: list[list[int]] = [[] for _ in range(len(parents) + 1)]
    for child, parent in enumerate(parents):
        children[parent].append(child)
    return children


def lineage(parents: Sequence[int], node: int) -> list[int]:
    """The node and its ancestors, up to the root."""
    line = []
    while node != NO_PARENT:
        line.append(node)
        node = parents[node]
    return line


def top_down(parents: Ints, top: int | None = None) -> list[int]:
    """The nodes, or those from `top` down, each after its parent."""
    children = children_of(parents.tolist())
    order = children[NO_PARENT] if top is None else [top]
    for node in order:
        order.extend(children[node])
    return order


def rerooted(parents: Ints, *roots: int) -> Ints:
    """The same forest, with the edges above each of `roots` turned round."""
    turned = parents.copy()
    for root in roots:
        below, node = NO_PARENT, root
        while node != NO_PARENT:
            above = int(turned[node])
            turned[node] = below
            below, node = node, above
    return turned


def tops(parents: Ints) -> Ints:
    """The root above each node."""
    roots = np.where(parents == NO_PARENT, np.arange(len(parents)), parents)
    for _ in range(len(parents).bit_length()):
        roots = roots[roots]
    return roots


def centres(parents: Ints) -> list[int]:
    """In each tree, the node with the shortest paths to the rest; of two such, the first."""
    order, above = top_down(parents), parents.tolist()
    sizes, heaviest = [1] * len(order), [0] * len(order)
    for node in reversed(order):
        if (parent := above[node]) != NO_PARENT:
            sizes[parent] += sizes[node]
            heaviest[parent] = max(heaviest[parent], sizes[node])
    found: dict[int, int] = {}
    for node, top in enumerate(tops(parents).tolist()):
        if 2 * max(heaviest[node], sizes[top] - sizes[node]) <= sizes[top]:
            found.setdefault(top, node)
    return list(found.values())


def descendants(parents: Ints, n_witnesses: int, more: Sequence[tuple[int, int]] = ()) -> list[int]:
    """For each node, the set of witnesses at or below it; see `mdltable.table.stemmata.sets`.

    Descent also runs along any `more` edges, each (parent, child).
    """
    above = parents.tolist()
    below = [1 << node if node < n_witnesses else 0 for node in range(len(above))] + [0]
    for node in reversed(top_down(parents)):
        below[above[node]] |= below[node]
    while behind := [(parent, child) for parent, child in more if below[child] & ~below[parent]]:
        for parent, child in behind:
            for node in lineage(above, parent):
                below[node] |= below[child]
    return below[:-1]


def median(parents: Sequence[int], ends: Sequence[int]) -> int:
    """The node at which the paths between three nodes of one tree meet."""
    first, second, third = (lineage(parents, end)[::-1] for end in ends)
    pairs = (first, second), (first, third), (second, third)
    return max(([a for a, b in zip(*pair, strict=False) if a == b] for pair in pairs), key=len)[-1]


def pruned(parents: Ints, n_witnesses: int, wanted: Sequence[int] = ()) -> tuple[Ints, Ints]:
    """The forest without the lost nodes that lead to no witness or `wanted` node; and numbers."""
    kept = np.array(descendants(parents, n_witnesses), dtype=object) != 0
    for node in wanted:
        kept[lineage(parents.tolist(), node)] = True
    number = np.append(np.where(kept, np.cumsum(kept) - 1, NO_PARENT), NO_PARENT)
    return number[parents[kept]], number[:-1]
