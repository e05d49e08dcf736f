from itertools import permutations

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import mdltable as mdl


def naive(first, second, witnesses):
    lengths = [dict(nx.shortest_path_length(nx.Graph(edges))) for edges in (first, second)]
    scores = []
    for a, b, c in permutations(witnesses, 3):
        ours, theirs = (np.sign(far[a].get(b, 1e9) - far[a].get(c, 1e9)) for far in lengths)
        scores.append(1 - abs(ours - theirs) / 2)
    return np.mean(scores)


def random_edges(rng, n_witnesses):
    """A forest with lost nodes, and an edge of contamination."""
    names = rng.permutation([*(f"W{i}" for i in range(n_witnesses)), "x", "y", "z"]).tolist()
    edges = [(names[rng.integers(child)], names[child]) for child in range(1, len(names))]
    edges.append(tuple(rng.choice(names, 2, replace=False).tolist()))
    cut = names[rng.integers(len(names))]
    return [(parent, child) if child != cut else ("apart", child) for parent, child in edges] + [
        (name, f"{name}'") for name in names
    ]


@pytest.mark.parametrize("seed", range(30))
def test_it_equals_the_mean_over_all_triples(seed):
    rng, n = np.random.default_rng(seed), 3 + seed % 8
    first, second = random_edges(rng, n), random_edges(rng, n)
    witnesses = [f"W{i}" for i in range(n)]
    expected = naive(first, second, witnesses)
    assert mdl.sign_similarity(first, second, witnesses) == pytest.approx(expected)


def test_a_star_ties_everything_and_direction_is_ignored():
    chain = [("A", "B"), ("B", "C")]
    assert mdl.sign_similarity([("x", name) for name in "ABC"], chain) == pytest.approx(2 / 3)
    assert mdl.sign_similarity([pair[::-1] for pair in chain], chain) == 1


def test_a_result_s_lost_nodes_are_not_scored():
    variants = mdl.simulate.tradition(6, 100).variants
    first, second = variants.mdl.stemma("rhm"), variants.mdl.stemma("ncd")
    pairs = [s.edges[["parent", "child"]].to_numpy().tolist() for s in (first, second)]
    assert mdl.sign_similarity(first, second) == pytest.approx(naive(*pairs, variants.index))


@pytest.mark.parametrize(
    ("witnesses", "message"), [(["A", "B", "Q"], "'Q' not in both"), (["A", "B"], "needs three")]
)
def test_too_few_or_unknown_witnesses(witnesses, message):
    chain = pd.DataFrame({"parent": ["A", "B"], "child": ["B", "C"]})
    with pytest.raises(mdl.InputError, match=message):
        mdl.sign_similarity(chain, chain, witnesses)
