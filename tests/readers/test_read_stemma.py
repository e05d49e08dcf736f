import pandas as pd
import pytest

import mdltable as mdl
from mdltable import InputError, LimitError
from mdltable.readers.stemmata.stemma import read_stemma


@pytest.fixture
def read(tmp_path):
    """The edges in a text, as "parent>child", or "parent~child" for contamination."""

    def edges(text, encoding="utf-8"):
        (tmp_path / "stemma").write_bytes(text.encode(encoding))
        rows = read_stemma(tmp_path / "stemma").to_numpy()
        return {f"{a}{'>' if kind == 'copy' else '~'}{b}" for a, b, kind in rows}

    return edges


@pytest.mark.parametrize(
    "text",
    [
        "parent,child,kind\nA,B,\nA,C,\nC,D,\nB,D,copy\n",
        "((D#H1:::0.8)B,((D)#H1:1::0.2)C)A;",
        "parent,child,kind\nC,D,Contamination\nA,B,\nA,C,copy\nB,D,copy\n",
        "/* x */ strict digraph s { rankdir=LR; A -> {B C}; C:s -> D [style=dashed]; B -> D; }",
        "digraph { subgraph x {edge [style=dotted] C->D} A -> B, C; D -> B [dir=back] // end\n}",
        'graph { A -- B; D -- B; A -- C; C -- D [style="dashed"] }',
        "(((D)D#H1)B,(#H1)C)A;",
        "[&R] ((#H1:0::0.3,C:0):1,(B:0,(D:0)#H1:2)0.9:1.5e0,A:0);",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_one_stemma_in_many_forms(read, text, encoding):
    assert read(text, encoding) == {"A>B", "A>C", "B>D", "C~D"}


@pytest.mark.parametrize(
    "text",
    [
        "parent,child\nA,B\nA,C\nB,D\nC,D\n",
        "A\tB\r\nA\tC\r\nC\tD\r\nB\tD",
        "My stemma\n\nTarget;Source\nA;\nB;A\nC;A\nD;B\nD;C\n",
        "digraph { A -> B -> D; A -> C -> D }",
        'digraph { 1 [label="A"]; 2 [label=<<i>B</i>>]; 1->2->D; 1->C->D; 2->C [style=invis] }',
        "((D#H1)B,\n(D#H1)C)A;",
    ],
)
def test_the_order_of_lines_chooses_no_main_exemplar(read, text):
    assert read(text) == {"A>B", "A>C", "B>D", "C>D"}


@pytest.mark.parametrize(
    ("text", "sigla"),
    [
        ("((5,6)424,(7,8)1739);", {"424", "1739"}),
        ("((5,6)33,7)81;", {"33", "81"}),
        ("((A,B)1739,C);", {"1739"}),
        ("((A,B)950,(C,D)800);", set()),
        ("((5,6)90,(7,8)90);", set()),
        ("((5:1,6:1)90:1,(7:1,8:1)85:1);", set()),
        ("((5,6)0.9,(7,8)1);", set()),
    ],
)
def test_numbers_at_inner_nodes(saved, text, sigla):
    parents = set(read_stemma(saved(text))["parent"])
    assert {name for name in parents if not name.startswith("node")} == sigla


def test_numbers_that_may_be_sigla_or_support_are_asked_about(saved):
    path = saved("((5,6)33,7);")
    with pytest.raises(InputError, match="inner='sigla'"):
        read_stemma(path)
    assert "33" in set(read_stemma(path, inner="sigla")["parent"])
    assert "33" not in set(read_stemma(path, inner="support")["parent"])


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("parent,child\n01,1\n1,NA\n", {"01>1", "1>NA"}),
        ("((A,B)95,C_1)100;", {"node 1>node 2", "node 2>A", "node 2>B", "node 1>C_1"}),
        ("(('it''s')1739)01;", {"01>1739", "1739>it's"}),
        ("(A:0,'node 1':0);", {"node 2>A", "node 2>node 1"}),
        ("#NEXUS begin trees; translate 1 'a b', 2 C; tree t=[&U](1,2)x; end;", {"x>a b", "x>C"}),
        ("#NEXUS begin taxa; taxlabels A 1; end; begin trees; tree t=(A,2)x; end;", {"x>A", "x>1"}),
        (
            "#NEXUS begin taxa; taxlabels 'Par 1' a A; end; [a [nested] note]"
            "begin trees; translate p PAR_1; tree t=(P,a,A)x; end;",
            {"x>Par 1", "x>a", "x>A"},
        ),
        ('digraph { x [label=A, color=grey]; y [label=""]; x -> y -> A }', {"x>y", "y>A"}),
        ('digraph { A [label="", color=grey]; 1 [label=A]; A -> 1 }', {"A'>A"}),
        ('digraph { A [class=extant, label="Paris"]; "α" + "1" -> A }', {"α1>A"}),
    ],
)
def test_names(read, text, edges):
    assert read(text) == edges


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Vorlage,Abschrift\nA,B\nB,C\n", "line 1 .* Name two columns parent and child"),
        ("parent,child\nA,B\nB,\n", "line 3: 'B' has no child"),
        ("parent,child\nA,A\n", "'A' is its own exemplar"),
        ("parent,child\n", "no edge"),
        ("digraph {\nA -> B;\nB -> ;\n}", "line 3: DOT needs a name here, not ';'"),
        ('digraph {\nA -> "B;\n}', "line 2: DOT needs a name"),
        ("digraph { A -> B", "not the end of the file"),
        ("digraph { A -> B } digraph { B -> A }", "several graphs"),
        ("((A,B),\nC D E);", "line 2: Newick needs"),
        ("((A,B),C;", "Newick needs ',' or '\\)'"),
        ("(A:x,B);", "a branch length"),
        ("(A,A);", "two tips share a name: 'A'"),
        ("(A,B);\n(B,A);", "holds 2 trees"),
        ("#NEXUS begin data; end;", "holds 0 trees"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_depth(read):
    assert len(read("(" * 5000 + "A" + ")" * 5000 + ";")) == 5000
    with pytest.raises(LimitError, match="levels of subgraphs"):
        read("digraph " + "{" * 5000)


def test_parquet(tmp_path):
    pd.DataFrame({"parent": [None, 1.0], "child": [1, 2]}).to_parquet(tmp_path / "edges.parquet")
    assert read_stemma(tmp_path / "edges.parquet").to_numpy().tolist() == [["1", "2", "copy"]]


@pytest.mark.parametrize(
    ("name", "n_nodes", "n_copies", "n_contaminations"),
    [
        ("collations/florilegium.dot", 21, 20, 0),
        ("collations/lai_ombre_trovato.gv", 14, 13, 1),
        ("traditions/heinrichi_true_edges.csv", 65, 69, 0),
        ("traditions/parzival_true_edges.csv", 21, 20, 0),
    ],
)
def test_real_stemmata(data, name, n_nodes, n_copies, n_contaminations):
    edges = read_stemma(data / name)
    assert len({*edges["parent"], *edges["child"]}) == n_nodes
    assert (edges["kind"] == "copy").sum() == n_copies
    assert len(edges) == n_copies + n_contaminations


def test_published_trees_get_their_published_scores(data, tmp_path):
    truth = read_stemma(data / "traditions" / "heinrichi_true_edges.csv")
    trees = pd.read_csv(data / "traditions" / "heinrichi_reference_trees.tsv", sep="\t")
    for _, score, newick in trees.to_numpy():
        (tmp_path / "tree.nwk").write_text(newick)
        edges = read_stemma(tmp_path / "tree.nwk")
        # The scores are for unrooted trees, in which a root with two children is no node.
        top = edges["parent"] == "node 1"
        if top.sum() == 2:
            edges = [
                *edges.loc[~top, ["parent", "child"]].to_numpy(),
                edges["child"][top].to_numpy(),
            ]
        assert 100 * mdl.sign_similarity(edges, truth) == pytest.approx(score, abs=0.005)


def test_graphml_is_directed_from_its_top_and_other_xml_is_refused(tmp_path):
    edges = '<edge source="A" target="B"/><edge source="C" target="B"/>'
    path = tmp_path / "stemma.graphml"
    path.write_text(f'<graphml><graph edgedefault="undirected">{edges}</graph></graphml>')
    assert read_stemma(path).to_numpy().tolist() == [["A", "B", "copy"], ["B", "C", "copy"]]
    path.write_text('<graphml><graph><edge source="A"/></graph></graphml>')
    with pytest.raises(InputError, match="line 1: an edge needs"):
        read_stemma(path)
    path.write_text("<?xml version='1.0'?><TEI/>")
    with pytest.raises(InputError, match="not GraphML"):
        read_stemma(path)


def test_a_huge_file_is_refused_before_it_is_parsed(tmp_path):
    (path := tmp_path / "deep.nwk").write_text("(" * 10_000_001)
    with pytest.raises(mdl.LimitError, match="10,000,001 bytes"):
        mdl.read_stemma(path)
