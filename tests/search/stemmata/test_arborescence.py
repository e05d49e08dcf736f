import networkx as nx
import numpy as np
import pandas as pd
import pytest

import mdltable as mdl
from mdltable.search.stemmata.arborescence import minimum_arborescence
from mdltable.search.stemmata.spanning_tree import minimum_spanning_forest
from mdltable.table.stemmata.forest import centres, top_down


def networkx_total(lengths):
    graph = nx.DiGraph()
    for (i, j), bits in np.ndenumerate(lengths):
        graph.add_edge("nothing" if i == j else j, i, weight=bits)
    return nx.minimum_spanning_arborescence(graph).size("weight")


@pytest.mark.parametrize("seed", range(40))
def test_the_arborescence_is_as_cheap_as_networkx(seed):
    generator = np.random.default_rng(seed)
    n = generator.integers(1, 16)
    lengths = generator.integers(1, 6 if seed % 2 else 1000, (n, n)).astype(float)
    lengths += (seed % 3 == 0) * 3 * lengths.T + np.eye(n) * generator.choice([0, 5, 3000])
    parents = minimum_arborescence(lengths)
    assert len(top_down(parents)) == n
    total = lengths[range(n), np.where(parents < 0, range(n), parents)].sum()
    assert total == networkx_total(lengths)


def test_the_stemma_costs_its_code_lengths_and_its_parent_vector():
    variants = mdl.simulate.tradition(12, 200, damage=0.3).variants
    total = networkx_total(variants.mdl.code_lengths().to_numpy())
    assert variants.mdl.stemma("arborescence").bits == pytest.approx(total + 12 * np.log2(12))


def test_unrelated_texts_fall_into_clusters():
    generator = np.random.default_rng(0)
    texts = generator.integers(0, 50, (3, 200)).repeat(4, axis=0)
    texts[generator.random(texts.shape) < 0.05] = 50
    nodes = pd.DataFrame(texts, index=list("abcdefghijkl")).mdl.stemma("arborescence").nodes
    groups = nodes.groupby("cluster").groups.values()
    assert sorted("".join(sorted(group)) for group in groups) == ["abcd", "efgh", "ijkl"]


@pytest.mark.parametrize("seed", range(10))
def test_the_spanning_forest_is_as_short_as_networkx(seed):
    generator = np.random.default_rng(seed)
    distances = generator.integers(0, 4, (15, 15)).astype(float)
    distances[generator.random((15, 15)) < 0.6] = np.nan
    distances += distances.T
    graph = nx.Graph((i, j, {"weight": d}) for (i, j), d in np.ndenumerate(distances) if d >= 0)
    expected = nx.minimum_spanning_tree(graph)
    parents = minimum_spanning_forest(distances)
    children = np.flatnonzero(parents >= 0)
    assert len(children) == expected.size()
    assert distances[children, parents[children]].sum() == expected.size("weight")


def test_each_tree_has_a_centre():
    assert centres(np.array([-1, 0, 1, 2, 3, -1, 5, -1])) == [2, 5, 7]
