from dataclasses import FrozenInstanceError

import networkx as nx
import pandas as pd
import pytest

import mdltable as mdl


@pytest.fixture(scope="module", params=["mdl", "arborescence", "rhm", "score"])
def stemma(request):
    made = mdl.simulate.tradition(8, 300, contamination=0.3, seed=1)
    if request.param == "score":
        return made.variants.mdl.score(made.edges)
    return made.variants.mdl.stemma(request.param)


def test_the_changes_turn_each_exemplar_into_its_copy(stemma):
    texts, changes = stemma.texts().drop(columns="mask"), stemma.changes()
    for parent, child in stemma.edges.query("kind == 'copy'")[["parent", "child"]].to_numpy():
        text, own = texts.loc[parent].copy(), changes[changes["child"] == child]
        assert text[own["locus"]].tolist() == own["before"].tolist()
        text[own["locus"].tolist()] = own["after"].tolist()
        assert text.tolist() == texts.loc[child].tolist()
    assert stemma.edges["changes"].sum() == len(changes)


def test_the_graph_holds_both_tables(stemma):
    graph = stemma.to_networkx()
    assert nx.is_directed_acyclic_graph(graph)
    assert dict(graph.nodes(data="lost")) == stemma.nodes["lost"].to_dict()
    assert sorted(bits for *_, bits in graph.edges(data="bits")) == sorted(stemma.edges["bits"])
    assert [node for node in graph if not graph.in_degree(node)] == stemma.roots


def test_it_is_frozen_and_shows_itself(stemma):
    with pytest.raises(FrozenInstanceError):
        stemma.edges = None
    assert f"{stemma.ledger['bits'].sum():,.0f} bits" in repr(stemma)
    for name in stemma.nodes.index:
        assert name in repr(stemma)
        assert name in stemma._repr_html_()


def test_the_outline_brackets_lost_nodes_and_lists_the_unattached_apart():
    rows = [[*"abcd", None], [*"abcx", None], [*"abyx", None], [None] * 4 + ["e"]]
    edges = [("lost", "A"), ("lost", "B"), ("B", "C")]
    lines = pd.DataFrame(rows, list("ABCD")).mdl.score(edges).summary().splitlines()
    assert lines[2:] == [
        "Root: 'lost' (given)",
        "Not connected to any other witness: 'D'",
        "",
        "[lost]",
        "├─ A",
        "└─ B",
        "   └─ C",
    ]


def test_a_lost_node_never_takes_a_witness_s_letter():
    variants = mdl.simulate.tradition(4, 60).variants.set_axis(["α", "β", "δ", "W"])
    nodes = variants.mdl.stemma("ncd").nodes
    assert nodes.index[nodes["lost"]].tolist() == ["γ", "ε", "ζ"][: nodes["lost"].sum()]
    assert nodes["lost"].any()
