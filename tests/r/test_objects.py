import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import mdltable as mdl

pytestmark = pytest.mark.r


@pytest.fixture(scope="module")
def r():
    return pytest.importorskip("rpy2.robjects").r


@pytest.fixture
def awkward():
    columns = {
        "word": ["NA", None, "None", "NA"],
        "omitted": ["", "et", "", None],
        "λόγος": ["λόγος", "café", "λόγος", "?"],
        "level": pd.Categorical(["01", "1", None, "01"], ["1", "01", "unused"]),
    }
    return pd.DataFrame(columns, index=["01", "E (a.c.)", "B'", "NA"])


def readings(frame):
    data = frame.drop(columns="mask", errors="ignore").astype(object)
    return data.where(data.notna(), None).to_dict("index")


def links(edges):
    return sorted(map(tuple, edges[["parent", "child", "kind"]].to_numpy()))


def test_importing_the_package_does_not_start_r():
    code = "import sys, mdltable, mdltable.r.shim; sys.exit('rpy2' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_awkward_text_crosses_as_a_phydat_and_back(r, awkward):
    data = mdl.r.to_phydat(awkward)
    assert list(r("function(x) rowSums(as.character(x) == '?')")(data)) == [0, 1, 1, 1]
    assert not r("function(x) anyNA(names(x)) || anyNA(attr(x, 'readings'))")(data)[0]
    assert readings(mdl.r.from_phydat(data)) == readings(awkward)


def test_awkward_sigla_cross_as_a_tree_and_back(r, awkward):
    stemma = awkward.mdl.stemma("mst")
    tree = mdl.r.to_phylo(stemma)
    assert set(tree.rx2("tip.label")) == set(awkward.index)
    assert links(mdl.r.from_phylo(tree)) == links(stemma.edges)
    bare = r("function(x) structure(x, mdltable = NULL)")(tree)
    assert links(mdl.r.from_phylo(bare)) == links(stemma.edges)


def test_a_locus_may_have_100_readings(r):
    variants = pd.DataFrame({"many": [f"w{i}" for i in range(100)], "same": "a"}).rename(index=str)
    stemma = variants.mdl.stemma("mst")
    data = mdl.r.to_phydat(stemma)
    assert r("phangorn::parsimony")(mdl.r.to_phylo(stemma), data, "sankoff")[0] == 99
    assert readings(mdl.r.from_phydat(data)) == readings(variants)


def test_distances_equal_phangorns(r, data):
    variants = mdl.read_variants(data / "traditions" / "heinrichi_aligned.tsv", empty="missing")
    ours = mdl.r.to_dist(variants.mdl.distances())
    theirs = r("phangorn::dist.hamming")(mdl.r.to_phydat(variants), exclude="pairwise")
    np.testing.assert_allclose(np.array(ours), np.array(theirs))
    assert list(r("labels")(ours)) == list(variants.index)


def test_a_tree_from_phangorn_comes_back(r):
    tradition = mdl.simulate.tradition(12, 400, damage=0, seed=1)
    tree = r("phangorn::NJ")(mdl.r.to_dist(tradition.variants.mdl.distances()))
    edges = mdl.r.from_phylo(tree)
    assert set(tradition.variants.index) <= {*edges["parent"], *edges["child"]}
    assert mdl.sign_similarity(edges, tradition.edges) > 0.7


def test_node_labels_are_the_shares_of_the_alternatives(r):
    variants = mdl.simulate.tradition(10, 60, seed=4).variants
    stemma = variants.mdl.stemma("mst", bootstrap=7)
    tree, trees = mdl.r.to_phylo(stemma), mdl.r.to_multiphylo(stemma)
    counts = r("function(x, all) pmax(ape::prop.clades(x, all), 0, na.rm = TRUE)")(tree, trees)
    assert len(trees) == 7
    assert min(counts) < 7
    np.testing.assert_allclose(tree.rx2("node.label"), np.array(counts) / 7)
    with pytest.raises(mdl.InputError, match="bootstrap"):
        mdl.r.to_multiphylo(variants.mdl.stemma("mst"))


def test_the_callers_converter_changes_nothing(r, awkward):
    from rpy2.robjects import default_converter, pandas2ri

    stemma = awkward.mdl.stemma("mst")
    with (default_converter + pandas2ri.converter).context():
        assert links(mdl.r.from_phylo(mdl.r.to_evonet(stemma))) == links(stemma.edges)
        assert readings(mdl.r.from_phydat(mdl.r.to_phydat(awkward))) == readings(awkward)


def test_the_wrong_kind_of_object_is_refused(r, awkward):
    with pytest.raises(mdl.InputError, match="not R's phylo"):
        mdl.r.from_phylo(r("1:3"))
    with pytest.raises(mdl.InputError, match="not a stemma"):
        mdl.r.to_phylo(awkward)
    with pytest.raises(mdl.InputError, match="symmetric"):
        mdl.r.to_dist(pd.DataFrame([[0.0, 1.0], [2.0, 0.0]]))
