"""The search by parsimony, beside all trees."""

import itertools

import numpy as np
import pytest

from mdltable.codes.stemmata.copying.tree import resolved
from mdltable.search.stemmata.mdl.regrafting import changes_on, regrafted

N = 6
COMB = resolved(np.arange(N) - 1, N)


def all_trees(n):
    """Each as the parents of n leaves and then of the forks. Leaf 0 hangs from the root."""
    if n == 2:
        yield {0: "root", 1: "root"}
        return
    for parents in all_trees(n - 1):
        for node in (node for node in parents if node != 0):
            yield {**parents, f"fork{n}": parents[node], node: f"fork{n}", n - 1: f"fork{n}"}


def length(parents, states, weight):
    """The least weighted changes, over all the states of the forks."""
    forks, costs = [*{*parents.values()}], []
    for chosen in itertools.product([-1, 1], repeat=len(forks)):
        state = {**dict(enumerate(states.T)), **dict(zip(forks, chosen, strict=True))}
        costs.append(sum(state[node] == -state[parent] for node, parent in parents.items()))
    return np.min(costs, axis=0) @ weight


@pytest.mark.parametrize("seed", range(3))
def test_the_search_finds_the_shortest_of_all_trees(seed):
    rng = np.random.default_rng(seed)
    states = rng.choice(np.array([-1, 1, 0], np.int8), (90, N), p=[0.55, 0.35, 0.1])
    weight = rng.choice([0.5, 1, 2], 90)
    found = regrafted(COMB, states, weight, [], 8)
    least = min(length(parents, states, weight) for parents in all_trees(N))
    assert length(dict(enumerate(found.parents[:-1].tolist())), states, weight) == least


def test_a_clade_that_is_to_be_kept_is_kept():
    states = np.array([[1, -1, -1, -1, -1, 1]] * 9, np.int8)
    assert 0b110000 not in regrafted(COMB, states, np.ones(9), [], 0).clades
    assert 0b110000 in regrafted(COMB, states, np.ones(9), [0b110000], 2).clades


def test_changes_lie_on_the_edges_that_make_them():
    states = np.array([[-1, -1, -1, -1, 1, 1], [-1, 1, -1, -1, -1, -1]], np.int8)
    lengths = dict(zip(COMB.clades, changes_on(COMB, states, np.array([2, 3])), strict=True))
    assert {clade: each for clade, each in lengths.items() if each} == {0b110000: 2, 0b10: 3}
