import csv
import json
import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import dendropy
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from commonnexus import Nexus

import mdltable as mdl
from mdltable.exports.stemmata.write import write_distances, write_variants
from mdltable.readers.stemmata.stemma import read_stemma
from mdltable.search.stemmata.descent import Contamination, Descent
from mdltable.table.stemmata.collation import Collation

SIGLA = ["A", "01", "2", "NA", "E (a.c.)", "B_1", "Ω′", "it's", 'say "x"', "a,b;c:d", "[x]", "#H1"]
SIGLA += ["=1+1", "-x", "@y", "'=z", "<b>&amp;", "back\\N", "node", "x;=2"]
WORDS = [None, "", "in", "NA", "it's", '"', "a, b", "=x", "-", "'-", "λόγος"]


def collation_of(sigla, words=WORDS):
    generator = np.random.default_rng(0)
    cells = generator.choice(np.array(words, dtype=object), 60)[None].repeat(len(sigla), axis=0)
    changed = generator.random(cells.shape) < 0.3
    cells[changed] = generator.choice(np.array(words, dtype=object), changed.sum())
    return pd.DataFrame(cells, index=sigla, columns=[f"=l {n}" for n in range(60)], dtype=object)


def stemma_of(sigla, contaminated=True, rooted=True):
    """A lost root and a lost inner node; some witnesses are ancestors, and some copies exact."""
    n = len(sigla)
    parents = np.array([n, n + 1, n + 1, *(np.arange(3, n) // 2 - 1), -1, n])
    extra = [
        Contamination(2, 3, 5.0, np.array([0])),
        Contamination(n - 1, n + 1, 5.0, np.array([1])),
    ]
    descent = Descent(parents, np.arange(n + 2.0) % 3, {"all": 1.0}, extra * contaminated)
    collation = Collation.from_frame(collation_of(sigla))
    stemma = mdl.Stemma.from_descent(descent, collation, {"method": "score" if rooted else "mst"})
    return replace(
        stemma, edges=stemma.edges.assign(support=np.resize([1, 0.25], len(stemma.edges)))
    )


def links(edges):
    return set(map(tuple, edges[["parent", "child", "kind"]].to_numpy()))


def run(program, *arguments):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    done = subprocess.run([program, *arguments], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def written(tmp_path):
    def write(stemma, suffix):
        stemma.write(tmp_path / f"stemma{suffix}")
        return tmp_path / f"stemma{suffix}"

    return write


@pytest.mark.parametrize("rooted", [True, False])
@pytest.mark.parametrize("suffix", [".nwk", ".nex", ".dot", ".graphml", ".csv", ".TSV"])
def test_our_reader_gets_the_stemma_back(written, suffix, rooted):
    stemma = stemma_of([*SIGLA, "end\\", 'in\\"side', "two\nlines"], rooted=rooted)
    assert links(read_stemma(written(stemma, suffix))) == links(stemma.edges)


@pytest.mark.parametrize("suffix", [".nwk", ".nex", ".dot", ".csv"])
def test_a_forest_is_not_joined(written, suffix):
    rows = [["a", None, None]] * 2 + [[None, "b", None]] * 2 + [[None, None, "c"]]
    stemma = pd.DataFrame(rows, index=list("ABCDE")).mdl.stemma("mst")
    path = written(stemma, suffix)
    assert links(read_stemma(path)) == links(stemma.edges)
    assert "E" in path.read_text().replace("BEGIN", "").replace("END", "")


@pytest.mark.parametrize(("suffix", "schema"), [(".nwk", "newick"), (".nex", "nexus")])
def test_dendropy_reads_trees(written, suffix, schema):
    stemma = stemma_of(SIGLA, contaminated=schema == "nexus")
    tree = dendropy.Tree.get(path=written(stemma, suffix), schema=schema)
    assert sorted(leaf.taxon.label for leaf in tree.leaf_nodes()) == sorted(SIGLA)
    assert tree.length() == pytest.approx(stemma.edges.query("kind == 'copy'")["bits"].sum(), 1e-4)


def test_dendropy_reads_characters(tmp_path):
    frame = collation_of(SIGLA)
    write_variants(frame, tmp_path / "variants.nex")
    matrix = dendropy.StandardCharacterMatrix.get(path=tmp_path / "variants.nex", schema="nexus")
    assert len({taxon.label.lower() for taxon in matrix}) == len(SIGLA)
    symbols = pd.DataFrame([[*row.symbols_as_string()] for row in matrix.values()], index=SIGLA)
    assert symbols.mask(symbols == "?").mdl.distances().equals(frame.mdl.distances())


def test_nexus_keeps_to_what_mrbayes_takes_and_loses_nothing(tmp_path):
    sigla = ["α", "alpha", "Alpha", "E (a.c.)", "lost", *(f"m{number}" for number in range(70))]
    frame = pd.DataFrame(
        {"crux": [f"[{n % 40}]" for n in range(75)], "2": "é"}, sigla, dtype=object
    )
    write_variants(frame := frame.mdl.mark_lacuna("lost"), path := tmp_path / "variants.nex")
    matrix = dendropy.StandardCharacterMatrix.get(path=path, schema="nexus")
    assert [taxon.label for taxon in matrix][:5] == ["alpha 3", "alpha", "Alpha 2", "E a.c", "m0"]
    rows = np.array([[*row.symbols_as_string()] for row in matrix.values()])
    assert set(rows.flat) == set("0123456789?")
    differences = ((rows[:, None] != rows) & (rows[:, None] != "?") & (rows != "?")).sum(axis=2)
    crux = frame["crux"].dropna().to_numpy()
    assert np.array_equal(differences, crux[:, None] != crux)
    pd.testing.assert_frame_equal(mdl.read_variants(path), frame.rename_axis("witness"))
    path.write_text(path.read_text("utf-8").replace('character 2: "2", "é"', ""), "utf-8")
    with pytest.raises(mdl.InputError, match="does not fit the matrix"):
        mdl.read_variants(path)


def test_commonnexus_reads_distances(tmp_path):
    sigla = [siglum for siglum in SIGLA if siglum != "2"]  # It refuses a number as a label.
    distances = collation_of(sigla).mdl.distances()
    distances.iloc[0, 1] = distances.iloc[1, 0] = np.nan
    write_distances(distances, tmp_path / "distances.nex")
    matrix = pd.DataFrame(Nexus.from_file(tmp_path / "distances.nex").DISTANCES.get_matrix())
    assert np.array_equal(matrix.loc[sigla, sigla].astype(float), distances, equal_nan=True)


@pytest.mark.parametrize("rooted", [True, False])
def test_graphviz_reads_and_shows_every_name_and_the_doubt(written, rooted):
    stemma = stemma_of(SIGLA, rooted=rooted)
    graph = json.loads(run("dot", "-Tjson", written(stemma, ".dot")))
    names = [node["name"] for node in graph["objects"]]
    picture = ElementTree.fromstring(run("dot", "-Tsvg", written(stemma, ".dot")))
    shown = [label.text for label in picture.iterfind(".//{*}text")]
    assert names == stemma.nodes.index.tolist()
    assert sorted(shown) == sorted(names + ["25%"] * (len(stemma.edges) // 2))
    assert graph["directed"] == rooted
    assert sorted(float(edge["support"]) for edge in graph["edges"]) == sorted(stemma.edges.support)
    assert [node["class"] == "hypothetical" for node in graph["objects"]] == [*stemma.nodes["lost"]]
    assert links(stemma.edges) == {
        (names[edge["tail"]], names[edge["head"]], "contamination" if "style" in edge else "copy")
        for edge in graph["edges"]
    }


def test_networkx_reads_graphml(written):
    stemma = stemma_of([*SIGLA, "two\nlines"])
    graph = nx.read_graphml(written(stemma, ".graphml"))
    assert set(graph.edges(data="kind")) == links(stemma.edges)
    assert dict(graph.nodes(data="lost")) == stemma.nodes["lost"].to_dict()


@pytest.mark.parametrize("rooted", [True, False])
def test_graphs_and_tables_hold_the_doubt(written, rooted):
    stemma = stemma_of(list("ABCDEF"), rooted=rooted)
    assert stemma.to_dot().startswith("digraph" if rooted else "graph")
    assert ("->" in stemma.to_dot()) == rooted
    table = pd.read_csv(written(stemma, ".csv"))
    assert table["support"].equals(stemma.edges["support"])
    assert set(table["rooted"]) == {rooted}
    graph = nx.read_graphml(path := written(stemma, ".graphml"))
    assert graph.is_directed() == rooted
    for edge in stemma.edges.itertuples():
        assert graph.edges[edge.parent, edge.child]["support"] == edge.support
    nx.write_graphml(graph, path)
    assert links(read_stemma(path)) == links(stemma.edges)


@pytest.mark.r
@pytest.mark.parametrize(
    ("suffix", "reader", "beyond_ape"),
    [(".nwk", "read.tree", "'"), (".nwk", "read.evonet", "'#"), (".nex", "read.nexus", "'\",;[")],
)
def test_ape_reads_trees(written, suffix, reader, beyond_ape):
    sigla = [siglum for siglum in SIGLA if set(siglum).isdisjoint(beyond_ape)]
    path = written(stemma_of(sigla, contaminated=reader != "read.tree"), suffix)
    script = f"""tree <- ape::{reader}(file = commandArgs(TRUE))
        writeLines(c(NROW(tree$reticulation), tree$tip.label), useBytes = TRUE)"""
    crossings, *tips = run("Rscript", "-e", script, path).splitlines()
    assert crossings == ("2" if reader == "read.evonet" else "0")
    # ape leaves the quotes on a label.
    assert sorted(tip.strip("'") for tip in tips) == sorted(sigla)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".nex"])
def test_our_reader_gets_the_readings_back(tmp_path, suffix):
    frame = collation_of(SIGLA, [*WORDS, "?", "om.", "#LACUNA#", "'lac."])
    write_variants(frame, tmp_path / f"variants{suffix}")
    back = mdl.read_variants(tmp_path / f"variants{suffix}").drop(columns="mask")
    assert (back.index.tolist(), back.columns.tolist()) == (SIGLA, frame.columns.tolist())
    assert back.fillna("null").to_numpy().tolist() == frame.fillna("null").to_numpy().tolist()


def test_no_cell_runs_as_a_formula(written, tmp_path):
    written(stemma_of(SIGLA), ".csv")
    write_variants(collation_of(SIGLA), tmp_path / "variants.csv")
    write_distances(collation_of(SIGLA).mdl.distances(), tmp_path / "distances.csv")
    texts = [path.read_text("utf-8").splitlines() for path in tmp_path.iterdir()]
    cells = [cell for text in texts for row in csv.reader(text) for cell in row]
    assert cells.count("'=1+1") >= 4
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]


def test_a_refusal_leaves_the_old_file(tmp_path):
    path = tmp_path / "old.nex"
    path.write_text("old")
    with pytest.raises(mdl.InputError, match="same witnesses"):
        write_distances(collation_of(SIGLA), path)
    with pytest.raises(mdl.InputError, match=r"End it in one of \.nwk"):
        stemma_of(SIGLA).write(tmp_path / "stemma.doc")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
