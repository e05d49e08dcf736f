from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mdltable.errors import InputError
from mdltable.exports.phylo import Phylo, lay_out, to_edges


def edges_of(copies, contamination=(), support=np.nan):
    rows = [(*pair, "copy") for pair in copies]
    rows += [(*pair, "contamination") for pair in contamination]
    frame = pd.DataFrame(rows, columns=["parent", "child", "kind"])
    return frame.assign(bits=10.0 + frame.index, changes=1 + frame.index, support=support)


def triples(edges):
    return sorted(map(tuple, edges[["parent", "child", "kind"]].to_numpy()))


def test_a_surviving_ancestor_hangs_on_a_zero_length_branch():
    tree = lay_out(edges_of(["AB", "Ax", "xC", "xD"]), "ABCD")
    assert tree.edge.tolist() == [[5, 1], [5, 2], [5, 6], [6, 3], [6, 4]]
    assert tree.edge_length.tolist() == [0, 10, 11, 12, 13]
    assert tree.node_label == ["", "x"]


def test_a_run_of_lost_generations_is_one_branch():
    tree = lay_out(edges_of(["wx", "xA", "xy", "yz", "zB"]), "AB", lengths="changes")
    assert tree.edge.tolist() == [[3, 1], [3, 2]]
    assert tree.edge_length.tolist() == [2, 3 + 4 + 5]


def test_support_labels_the_node_below_its_branch():
    edges = edges_of(["AB", "Ax", "xC", "xD"], support=[1, 0.75, 1, 1])
    assert lay_out(edges, "ABCD").node_label == ["", "0.75"]
    assert lay_out(edges, "ABCD", labels="name").node_label == ["", "x"]


def test_a_forest_hangs_from_one_root():
    tree = lay_out(edges_of(["AB"]), "ABC")
    assert tree.edge.tolist() == [[4, 5], [5, 1], [5, 2], [4, 3]]
    assert tree.edge_length.tolist() == [10, 0, 10, 10]


def test_contamination_joins_inner_nodes():
    edges = edges_of(["AB", "AC", "Cx"], contamination=["xB"])
    tree = lay_out(edges, "ABC", network=True)
    assert tree.edge.tolist() == [[4, 1], [4, 5], [5, 2], [4, 6], [6, 3]]
    assert tree.reticulation.tolist() == [[6, 5]]
    assert triples(to_edges(tree)) == triples(edges)
    assert ("C", "B", "contamination") in triples(to_edges(replace(tree, origin=None)))


def test_contamination_passes_through_a_lost_dead_end():
    tree = lay_out(edges_of(["AB", "AC", "Ax"], contamination=["Cx", "xB"]), "ABC", network=True)
    sources = to_edges(replace(tree, origin=None)).query("kind == 'contamination'")
    assert triples(sources) == triples(edges_of([], ["AB", "CB"]))


@given(st.data())
def test_any_stemma_keeps_its_path_lengths_and_comes_back(data):
    size = data.draw(st.integers(2, 12))
    copies = [(f"n{data.draw(st.integers(0, i - 1))}", f"n{i}") for i in range(1, size)]
    witnesses = sorted(data.draw(st.sets(st.sampled_from(np.unique(copies).tolist()), min_size=2)))
    edges = edges_of(copies)
    tree = lay_out(edges, witnesses)

    stemma = nx.from_pandas_edgelist(edges, "parent", "child", "bits")
    laid = nx.Graph()
    laid.add_weighted_edges_from(zip(*tree.edge.T, tree.edge_length, strict=True))
    for tip, witness in enumerate(witnesses, 1):
        expected = nx.shortest_path_length(stemma, witnesses[0], witness, "bits")
        assert nx.shortest_path_length(laid, 1, tip, "weight") == expected
    assert np.unique(tree.edge[:, 0], return_counts=True)[1].min() >= 2
    assert triples(to_edges(tree)) == triples(edges)


def test_a_changed_tree_is_read_by_its_branches():
    tree = lay_out(edges_of(["AB", "Ax", "xC", "xD"]), "ABCD")
    swapped = to_edges(replace(tree, tip_label=list("ACBD")))
    assert triples(swapped) == triples(edges_of(["AC", "Ax", "xB", "xD"]))


def test_two_trees_share_no_unnamed_node_and_support_is_no_name():
    edge = np.array([[4, 1], [4, 5], [5, 2], [5, 3]])
    one, other = (to_edges(Phylo(edge, None, list(tips), ["", "0.9"])) for tips in ("ABC", "BAC"))
    assert one["parent"].nunique() == 2
    assert set(one["parent"]).isdisjoint(other["parent"])


@pytest.mark.parametrize("edge", [[[3, 1], [3, 1]], [[3, 1], [1, 2]], [[3, 1], [3, 2], [3, 3]]])
def test_a_corrupt_tree_is_refused(edge):
    with pytest.raises(InputError, match="into one tree"):
        to_edges(Phylo(np.array(edge), None, ["A", "B"], [""]))
