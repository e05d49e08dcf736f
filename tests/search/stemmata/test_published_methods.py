"""The spanning tree, the arborescence, RHM and the NCD tree: shared behaviour, and scores."""

import numpy as np
import pandas as pd
import pytest

import mdltable as mdl

METHODS = ["mst", "arborescence", "rhm", "ncd"]
each_method = pytest.mark.parametrize("method", METHODS)


@pytest.fixture(scope="module")
def variants():
    return mdl.simulate.tradition(8, 200, damage=0.1, seed=1).variants


def real_score(data, name, method, seed=0):
    variants = mdl.read_variants(data / "traditions" / f"{name}_aligned.tsv", empty="missing")
    truth = pd.read_csv(data / "traditions" / f"{name}_true_edges.csv", dtype=str)
    return 100 * mdl.sign_similarity(variants.mdl.stemma(method, seed=seed), truth)


@each_method
def test_row_order_does_not_matter(variants, method):
    forwards, backwards = variants.mdl.stemma(method), variants.iloc[::-1].mdl.stemma(method)
    pd.testing.assert_frame_equal(forwards.edges, backwards.edges)


@each_method
def test_a_root_turns_the_tree_and_the_ledger_adds_up(variants, method):
    first, second = (variants.mdl.stemma(method, root=root) for root in variants.index[[2, 5]])
    assert (first.roots, second.roots) == ([variants.index[2]], [variants.index[5]])
    assert mdl.sign_similarity(first, second) == 1
    ledger = first.ledger.set_index("part")["bits"]
    assert ledger["copies (estimate)"] == pytest.approx(first.edges["bits"].sum())


@each_method
@pytest.mark.parametrize("n", [1, 2, 3, 6])
@pytest.mark.parametrize("root", [None, "0"])
def test_few_or_identical_witnesses_make_one_tree(method, n, root):
    stemma = pd.DataFrame([["in", "principio", "erat"]] * n).mdl.stemma(method, root=root)
    assert len(stemma.roots) == 1
    assert len(stemma.edges) == len(stemma.nodes) - 1
    assert not stemma.edges["changes"].any()
    assert 0 < stemma.bits < np.inf


@each_method
def test_a_witness_that_nothing_connects_stays_apart(method):
    gap, text = [None] * 12, list("abcdefghijkl")
    rows = [text + gap + gap] * 3 + [gap + text + gap] * 2 + [gap + gap + text]
    stemma = pd.DataFrame(rows, index=list("ACEBFD")).mdl.stemma(method, root="F")
    assert stemma.unattached == ["D"]
    assert len(stemma.roots) == 3
    assert "F" in stemma.roots
    assert stemma.nodes.loc[list("ACE"), "cluster"].nunique() == 1


@pytest.mark.parametrize(("name", "score"), [("parzival", 78.54), ("heinrichi", 84.27)])
def test_the_spanning_tree_scores_as_published(data, name, score):
    assert real_score(data, name, "mst") == pytest.approx(score, abs=0.005)


@pytest.mark.parametrize("name", ["parzival", "heinrichi"])
def test_rhm_is_as_accurate_as_the_original(data, name):
    assert real_score(data, name, "rhm") >= 78


def test_damage_misleads_ncd_more_than_the_spanning_tree():
    def score(method, damage):
        made = [mdl.simulate.tradition(20, 600, damage=damage, seed=seed) for seed in range(5)]
        return np.mean([mdl.sign_similarity(t.variants.mdl.stemma(method), t.edges) for t in made])

    losses = {method: score(method, 0) - score(method, 0.2) for method in ("mst", "ncd")}
    assert losses["mst"] < 0.07 < 0.12 < losses["ncd"]


@pytest.mark.parametrize(("method", "shape"), [("mst", (20_001, 1)), ("rhm", (10_001, 2000))])
def test_too_large_a_table_is_refused(method, shape):
    with pytest.raises(mdl.LimitError, match="the limit"):
        pd.DataFrame(np.zeros(shape, np.int8)).mdl.stemma(method)
