from itertools import product

import numpy as np
import pytest

import mdltable as mdl
from mdltable.codes.stemmata import blocks
from mdltable.search.stemmata.block_tree import BlockTree
from mdltable.search.stemmata.joining import neighbour_joining
from mdltable.search.stemmata.rhm import rhm
from mdltable.table.stemmata.collation import Collation


def collation_of(n_witnesses, n_loci):
    return Collation.from_frame(mdl.simulate.tradition(n_witnesses, n_loci, seed=3).variants)


def all_trees(n):
    trees = [np.full(2 * n - 1, -1)]
    for leaf in range(1, n):
        joint, grown = n + leaf - 1, []
        for tree, place in product(trees, [*range(leaf), *range(n, joint)]):
            grown.append(tree.copy())
            grown[-1][[joint, leaf, place]] = tree[place], joint, joint
        trees = grown
    return trees


def bits_of(costs, parents):
    return BlockTree(costs, np.array(parents)).choices()[1].sum()


def test_lost_texts_are_the_best_of_every_choice():
    costs = blocks.block_costs(collation_of(4, 120))
    # Lost node 6 is the root, above 4 = (0, 1) and 5 = (2, 3).
    lost, leaves = costs.lost.astype(np.int64), costs.surviving
    every = [
        lost[c, a] + lost[c, b] + costs.alone[c] + leaves[:2, a].sum(0) + leaves[2:, b].sum(0)
        for a, b, c in product(range(len(lost)), repeat=3)
    ]
    assert bits_of(costs, [4, 4, 5, 5, 6, 6, -1]) == np.min(every, axis=0).sum()


def test_each_place_is_priced_as_the_whole_tree_would_be():
    costs = blocks.block_costs(collation_of(5, 120))
    tree = BlockTree(costs, all_trees(5)[40])
    for node in range(9):
        if tree.parents[node] >= 0:
            for place, bits in tree.places(node, tree.prune(node), reach=9).items():
                tree.graft(node, place)
                assert bits == bits_of(costs, tree.parents)
                sibling = tree.prune(node)
            tree.graft(node, sibling)


def test_annealing_finds_the_best_of_all_trees():
    collation = collation_of(6, 200)
    costs = blocks.block_costs(collation)
    assert rhm(collation, None, 0).bits.sum() == min(bits_of(costs, t) for t in all_trees(6))


def test_a_block_may_have_more_texts_than_lost_nodes_choose_from(monkeypatch):
    collation = collation_of(8, 100)
    free = rhm(collation, None, 0).bits.sum()
    monkeypatch.setattr(blocks, "MOST_TEXTS", 2)
    assert free <= rhm(collation, None, 0).bits.sum() < 2 * free


@pytest.mark.parametrize("order", [[0, 1, 2, 3], [2, 0, 3, 1], [3, 2, 0, 1]])
def test_neighbour_joining_is_not_misled_by_long_branches(order):
    # 0 and 1 are neighbours, as are 2 and 3, though the closest pair is 0 and 2.
    distances = np.array([[0, 10, 3, 11], [10, 0, 11, 19], [3, 11, 0, 10], [11, 19, 10, 0]])
    parents = neighbour_joining(distances[np.ix_(order, order)])
    assert {order[leaf] for leaf in np.flatnonzero(parents == 4)} in ({0, 1}, {2, 3})
