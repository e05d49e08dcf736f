import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mdltable.errors import InputError
from mdltable.exports.stemmata.phylo import lay_out
from mdltable.r.trees import Phylo, to_edges


def edges_of(copies, contamination=()):
    rows = [(*pair, "copy") for pair in copies]
    rows += [(*pair, "contamination") for pair in contamination]
    frame = pd.DataFrame(rows, columns=["parent", "child", "kind"])
    return frame.assign(bits=10.0 + frame.index, changes=1 + frame.index)


def triples(edges):
    return sorted(map(tuple, edges[["parent", "child", "kind"]].to_numpy()))


def links(tree, kind="copy"):
    return tree.query("kind == @kind and parent > 0")[["parent", "child"]].to_numpy().tolist()


def read_back(tree, tips):
    names = tree["name"][(tree["child"] > len(tips)) & (tree["kind"] == "copy")].tolist()
    crossings = np.array(links(tree, "contamination")).reshape(-1, 2)
    lengths = tree["bits"].dropna().to_numpy()[1:]
    return to_edges(Phylo(np.array(links(tree)), lengths, list(tips), names, crossings))


def test_a_surviving_ancestor_hangs_on_a_zero_length_branch():
    tree = lay_out(edges_of(["AB", "Ax", "xC", "xD"]), "ABCD")
    assert links(tree) == [[5, 1], [5, 2], [5, 6], [6, 3], [6, 4]]
    assert tree["bits"].tolist() == [0, 0, 10, 11, 12, 13]
    assert tree["name"].tolist() == ["", "", "", "x", "", ""]


def test_a_run_of_lost_generations_is_one_branch():
    tree = lay_out(edges_of(["wx", "xA", "xy", "yz", "zB"]), "AB")
    assert links(tree) == [[3, 1], [3, 2]]
    assert tree["changes"].tolist() == [0, 2, 3 + 4 + 5]


def test_a_node_has_its_clades_share():
    edges = edges_of(["rA", "rw", "wB", "wx", "xC", "xy", "yD", "yz", "zE", "zF"])
    shares = {0b111100: 0.75, 0b110000: 0.5, 0: 1.0}
    support = lay_out(edges, "ABCDEF", shares).set_index("name")["support"]
    np.testing.assert_equal(support[[*"rwxyz"]].to_numpy(), [1, np.nan, 0.75, 0, 0.5])


def test_a_forest_hangs_from_one_root():
    tree = lay_out(edges_of(["AB"]), "ABC")
    assert links(tree) == [[4, 5], [5, 1], [5, 2], [4, 3]]
    assert tree["bits"].tolist() == [0, 10, 0, 10, 10]


def test_contamination_joins_inner_nodes():
    tree = lay_out(edges_of(["AB", "AC", "Cx"], contamination=["xB"]), "ABC", network=True)
    assert links(tree) == [[4, 1], [4, 5], [5, 2], [4, 6], [6, 3]]
    assert links(tree, "contamination") == [[6, 5]]
    assert tree.query("hybrid == '#H1'")["child"].tolist() == [5]
    assert ("C", "B", "contamination") in triples(read_back(tree, "ABC"))


def test_contamination_passes_through_a_lost_dead_end():
    tree = lay_out(edges_of(["AB", "AC", "Ax"], contamination=["Cx", "xB"]), "ABC", network=True)
    sources = read_back(tree, "ABC").query("kind == 'contamination'")
    assert triples(sources) == triples(edges_of([], ["AB", "CB"]))


@given(st.data(), st.booleans())
def test_any_stemma_keeps_its_path_lengths(data, unroot):
    size = data.draw(st.integers(2, 12))
    copies = [(f"n{data.draw(st.integers(0, i - 1))}", f"n{i}") for i in range(1, size)]
    witnesses = sorted(data.draw(st.sets(st.sampled_from(np.unique(copies).tolist()), min_size=2)))
    edges = edges_of(copies)
    tree = lay_out(edges, witnesses, unroot=unroot)[1:]

    stemma, laid = (nx.from_pandas_edgelist(e, "parent", "child", "bits") for e in (edges, tree))
    for tip, witness in enumerate(witnesses, 1):
        expected = nx.shortest_path_length(stemma, witnesses[0], witness, "bits")
        assert nx.shortest_path_length(laid, 1, tip, "bits") == expected
    sizes = tree["parent"].value_counts()
    assert tree["parent"].unique().tolist() == [len(witnesses) + 1 + n for n in range(len(sizes))]
    assert sizes.min() >= 2
    assert sizes[len(witnesses) + 1] >= (min(3, len(witnesses)) if unroot else 2)


def test_a_tree_is_read_by_its_branches():
    swapped = read_back(lay_out(edges_of(["AB", "Ax", "xC", "xD"]), "ABCD"), "ACBD")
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
