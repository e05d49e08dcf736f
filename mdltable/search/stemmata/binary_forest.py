"""Stemmata in which every witness is a leaf of a binary tree, priced in the block code."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mdltable.arrays import Ints
from mdltable.codes.stemmata.blocks import BLOCK_LOCI, NEVER, BlockCosts, block_costs
from mdltable.codes.stemmata.hamming import hamming_distances
from mdltable.errors import LimitError
from mdltable.search.stemmata.block_tree import BlockTree
from mdltable.search.stemmata.descent import Descent, priced_forest
from mdltable.search.stemmata.spanning_tree import minimum_spanning_forest
from mdltable.table.stemmata.collation import Collation
from mdltable.table.stemmata.forest import NO_PARENT, rerooted, tops
from mdltable.table.stemmata.parsimony import fewest_changes

# The tables of the block code take about 100 bytes for each cell.
MOST_CELLS = 20_000_000

# Gives the parents of n ≥ 2 witnesses and of the n − 1 lost nodes that join them.
Builder = Callable[[Collation, BlockCosts], Ints]


def binary_forest(collation: Collation, root: int | None, build: Builder) -> Descent:
    """Build a tree on each set of witnesses that shared loci connect.

    A `root` does not change the shape of its tree: it takes the place of the lost node at the top.
    """
    n, n_loci = collation.codes.shape
    if n * n_loci > MOST_CELLS:
        raise LimitError(
            f"The table has {n * n_loci:,} cells, and the limit for 'rhm' and 'ncd' is "
            f"{MOST_CELLS:,}. Choose another method, or fewer loci with columns=."
        )
    groups = tops(minimum_spanning_forest(hamming_distances(collation)))
    parents, bits = np.full(2 * n, NO_PARENT), np.zeros(2 * n)
    texts, n_nodes, shape_bits = [collation.codes], n, 0.0
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        top = int(np.searchsorted(members, root)) if root is not None and root in members else None
        tree, tree_bits, holders = _grow(collation.take_witnesses(members), top, build)
        nodes = np.concatenate([members, n_nodes + np.arange(len(holders))])
        parents[nodes], bits[nodes] = np.append(nodes, NO_PARENT)[tree], tree_bits
        sources = members[holders].repeat(BLOCK_LOCI, axis=1)[:, :n_loci]
        texts.append(np.take_along_axis(collation.codes, sources, axis=0))
        n_nodes += len(holders)
        # There are (2m − 3)!! rooted binary trees on m leaves; each witness also names its tree.
        shape_bits += sum(map(math.log2, range(1, 2 * len(members) - 2, 2)))
    shape_bits += math.log2(n) + n * math.log2(len(set(groups)))
    descent = priced_forest(parents[:n_nodes], bits[:n_nodes], shape_bits)
    return replace(descent, texts=fewest_changes(np.concatenate(texts), descent.parents))


def _grow(collation: Collation, root: int | None, build: Builder) -> tuple[Ints, Ints, Ints]:
    """One tree's parents and bits, and the witness that each lost node follows in each block."""
    costs, n = block_costs(collation), len(collation.witnesses)
    if n == 1:
        return np.array([NO_PARENT]), costs.alone.sum(axis=1), costs.holders[:0]
    parents = build(collation, costs)
    if root is not None:
        parents = _beside_top(parents, root)
        costs = _held_to(costs, root)
    texts, bits = BlockTree(costs, parents).choices()
    holders = np.take_along_axis(costs.holders, texts, axis=0)
    if root is None:
        return parents, bits, holders
    top = parents[root]
    bits[root] += bits[top]
    parents[parents == top], parents[root] = root, NO_PARENT
    parents[parents > top] -= 1
    return np.delete(parents, top), np.delete(bits, top), np.delete(holders, top - n, axis=0)


def _beside_top(parents: Ints, leaf: int) -> Ints:
    """The same unrooted tree, with its top on the edge above `in_place`."""
    top = int(np.flatnonzero(parents == NO_PARENT)[0])
    turned = rerooted(parents, leaf)
    turned[turned == top] = turned[top]
    turned[top] = NO_PARENT
    turned[turned == leaf] = turned[leaf] = top
    return turned


def _held_to(costs: BlockCosts, witness: int) -> BlockCosts:
    """The costs when the top must have a witness's text, in the blocks where it can."""
    own = (costs.surviving[witness] == 0) & (costs.alone < NEVER)
    return replace(costs, alone=np.where(own | ~own.any(axis=0), costs.alone, NEVER))
