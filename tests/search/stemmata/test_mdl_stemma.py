"""The "mdl" stemma, its pricing of other stemmata, and the bootstrap."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mdltable as mdl
from mdltable import parallel
from mdltable.codes.stemmata.copying import batches
from mdltable.simulate import tradition


def pairs(stemma, kind="copy"):
    edges = stemma.edges[stemma.edges["kind"] == kind]
    return set(zip(edges["parent"], edges["child"], strict=True))


@pytest.fixture(scope="module")
def truth():
    return tradition(14, 600, damage=0.2, seed=5)


@pytest.fixture(scope="module")
def found(truth):
    return truth.variants.mdl.stemma()


def test_finds_a_lost_copy_and_surviving_ancestors_with_their_texts(copied, family):
    variants, texts = copied(family)
    variants.loc["G", 100:300] = None
    stemma = variants.mdl.stemma(root="A")
    assert pairs(stemma) == {(p.replace("x", "α"), c.replace("x", "α")) for p, c in family}
    rebuilt = stemma.texts().drop(columns="mask")
    decided = texts.loc[["A", "C", "D"]].nunique() < 3
    assert (rebuilt.loc["α"] == texts.loc["x"])[decided].all()
    assert (rebuilt.loc["G", 100:300] == texts.loc["E", 100:300]).all()
    assert stemma.changes().query("child == 'F'")["after"].str.startswith("F-error").sum() == 25


def test_one_long_edge_is_a_careless_scribe_and_no_run_of_lost_copies(copied, family):
    others = [(parent, f"{parent}{k}") for parent in "ABCE" for k in range(3)]
    variants, _ = copied([*family, *others, *itertools.pairwise("FpqrsH")])
    assert ("F", "H") in pairs(variants.mdl.stemma(root="A"))


@pytest.mark.parametrize("loci", [slice(550, None), slice(None, None, 3)], ids=["stretch", "mixed"])
def test_finds_a_second_exemplar_and_what_came_from_it(copied, family, loci):
    variants, texts = copied([*family, ("G", "H", ("D", loci))])
    stemma = variants.mdl.stemma(root="A")
    assert pairs(stemma, "contamination") == {("D", "H")}
    assert ("G", "H") in pairs(stemma)
    borrowed = stemma.changes().query("parent == 'D'")
    assert len(borrowed) > 25
    assert borrowed["locus"].isin(texts.columns[loci]).mean() > 0.95
    assert borrowed["after"].tolist() == texts.loc["D", borrowed["locus"]].tolist()


def test_beats_the_spanning_tree_and_invents_no_contamination():
    errors = []
    for seed in range(6):
        truth = tradition(14, 700, lost=0.4, seed=seed)
        stemmata = [truth.variants.mdl.stemma(method) for method in ("mdl", "mst")]
        errors.append([1 - mdl.sign_similarity(stemma, truth.edges) for stemma in stemmata])
        assert not pairs(stemmata[0], "contamination")
    ours, theirs = np.mean(errors, axis=0)
    assert ours < 0.75 * theirs


def test_score_gives_a_found_stemma_its_own_bits(truth, found):
    renamed = {name: f"x{k}" for k, name in enumerate(found.nodes.index[found.nodes["lost"]])}
    edges = found.edges.sample(frac=1, random_state=0).replace(renamed)
    scored = truth.variants.mdl.score(edges)
    assert scored.bits == pytest.approx(found.bits, abs=1e-6)
    assert pairs(scored) == set(zip(edges["parent"], edges["child"], strict=True))
    assert found.ledger["bits"].sum() == pytest.approx(found.bits)


def test_the_ledger_shows_that_a_wrong_stemma_loses_in_copying(truth, found):
    names = list(truth.variants.index)
    chain = truth.variants.mdl.score(list(itertools.pairwise(names)))
    loss = chain.ledger.set_index("part")["bits"] - found.ledger.set_index("part")["bits"]
    assert loss.idxmax() == "copying (estimate)"
    assert loss["lacunae"] == loss["readings (estimate)"] == 0


def test_score_takes_three_exemplars_and_leaves_out_what_bears_on_nothing(copied, family):
    variants, _ = copied(family, 200)
    edges = [*family[:-1], ("C", "F"), ("D", "F")]
    with pytest.warns(UserWarning, match="lack 'G'"):
        assert variants.mdl.score(edges).unattached == ["G"]
    scored = variants.drop("G").mdl.score([*edges, ("E", "barren")])
    assert pairs(scored, "contamination") == {("C", "F"), ("D", "F")}
    assert "barren" not in scored.nodes.index


def test_the_code_chooses_the_main_exemplar_and_not_the_order_of_lines(copied, family):
    variants, _ = copied([*family, ("G", "H", ("D", slice(700, None)))])
    for last in ([("G", "H"), ("D", "H")], [("D", "H"), ("G", "H")]):
        assert pairs(variants.mdl.score([*family, *last]), "contamination") == {("D", "H")}


def test_a_stemma_without_edges_can_be_scored(copied, family):
    assert copied(family, 50)[0].mdl.score([]).edges.empty


def test_row_order_changes_nothing(truth, found):
    shuffled = truth.variants.sample(frac=1, random_state=1).mdl.stemma()
    pd.testing.assert_frame_equal(shuffled.edges, found.edges)


def test_the_margin_is_reported_only_for_a_chosen_root(truth, found):
    assert found.root_margin >= 0
    assert truth.variants.mdl.stemma(root="W03").root_margin is None
    assert truth.variants.iloc[:2].mdl.stemma().root_margin < 3


def test_dates_forbid_a_copy_older_than_its_exemplar(copied, family):
    variants, _ = copied(family)
    graph = variants.mdl.stemma(root="A", dates={"B": (1400, 1450), "G": 1300}).to_networkx()
    assert not nx.has_path(graph, "B", "G")


def test_a_weight_of_zero_drops_a_locus_and_a_large_one_decides(copied, truth):
    weights = np.arange(600) < 300
    weighted = truth.variants.mdl.stemma(weights=weights)
    halved = truth.variants.mdl.stemma(columns=truth.variants.columns[:300])
    assert pairs(weighted) == pairs(halved)
    assert weighted.texts().shape[1] == 601

    one, _ = copied([("A", "B"), ("B", "C"), ("A", "D")], 300)
    other, _ = copied([("A", "B"), ("A", "D"), ("D", "C")], 300, seed=1)
    both = pd.concat([one, other], axis=1, ignore_index=True)
    for heavy, exemplar in (range(300), "B"), (range(300, 600), "D"):
        weights = np.where(both.columns.isin(heavy), 1, 0.02)
        assert (exemplar, "C") in pairs(both.mdl.stemma(root="A", weights=weights))


def test_a_collation_in_batches_keeps_every_locus(copied, family, monkeypatch):
    variants, texts = copied(family)
    monkeypatch.setattr(batches, "BATCH_SIZE", 5000)
    stemma = variants.mdl.stemma(root="A")
    assert ("E", "G") in pairs(stemma)
    assert (stemma.texts().loc["G", texts.columns] == texts.loc["G"]).all()
    assert variants.mdl.score(stemma).bits == pytest.approx(stemma.bits)


def test_a_witness_that_overlaps_no_other_is_not_attached(copied, family):
    variants, _ = copied(family, 300)
    variants.loc[variants.index != "G", 250:] = None
    variants.loc["G", :249] = None
    stemma = variants.mdl.stemma()
    assert stemma.unattached == ["G"]
    assert stemma.texts().loc["G", :249].isna().all()


@settings(max_examples=15)
@given(
    st.integers(1, 9),
    st.sampled_from([1, 4, 150]),
    st.sampled_from([0, 0.05, 0.5]),
    st.sampled_from([0, 0.6]),
    st.integers(0, 999),
)
def test_any_tradition_gives_a_sound_stemma(n_witnesses, n_loci, error_rate, share, seed):
    options = {"error_rate": error_rate, "damage": share, "contamination": share, "seed": seed}
    stemma = tradition(n_witnesses, n_loci, **options).variants.mdl.stemma()
    graph = stemma.to_networkx()
    assert nx.is_directed_acyclic_graph(graph)
    assert graph.number_of_edges() == len(stemma.edges)
    assert all(graph.out_degree(node) for node in stemma.nodes.index[stemma.nodes["lost"]])
    assert np.isfinite([stemma.bits, *stemma.edges["bits"]]).all()


def test_code_lengths_are_least_given_a_close_relative(copied, family):
    lengths = copied(family)[0].iloc[::-1].mdl.code_lengths("mdl")
    assert lengths.loc["G"].idxmin() == "E"
    assert lengths.loc["G", "E"] < lengths.loc["G", "C"] < lengths.loc["G", "G"]


@pytest.mark.parametrize("method", ["mdl", "mst", "arborescence", "rhm", "ncd"])
def test_support_is_high_for_clear_edges_on_any_executor(copied, family, method):
    variants, _ = copied(family, 400)
    with ThreadPoolExecutor(2) as pool:
        support = variants.mdl.stemma(method, bootstrap=6, executor=pool).edges["support"]
    assert support.between(0, 1).all()
    assert support.median() > 0.8
    assert support.tolist() == variants.mdl.stemma(method, bootstrap=6).edges["support"].tolist()


def test_support_is_low_for_noise_and_the_same_from_processes(monkeypatch):
    noise = pd.DataFrame(np.random.default_rng(0).integers(0, 4, (10, 60)))
    support = noise.mdl.stemma("mst", bootstrap=20).edges["support"]
    assert support.mean() < 0.5
    monkeypatch.setattr(parallel, "WORTH_PROCESSES", 0)
    assert noise.mdl.stemma("mst", bootstrap=20).edges["support"].tolist() == support.tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dates": {"Z": 1300}}, "dates names 'Z'"),
        ({"dates": {"A": "old"}}, "'A' has 'old'"),
        ({"dates": {"A": (1400, 1300)}}, "earlier year first"),
        ({"dates": {"A": 1400, "B": 1300}, "root": "A"}, "dated later than 'B'"),
        ({"weights": [1, 2]}, "for 50 loci"),
        ({"weights": {3: -1}}, "'3' must have a finite number"),
        ({"weights": [0] * 50}, "all 0"),
        ({"weights": {3: 2}, "method": "mst"}, "cannot use weights"),
        ({"bootstrap": -1}, "whole number"),
    ],
)
def test_bad_options_name_the_place(copied, family, options, message):
    with pytest.raises(mdl.InputError, match=message):
        copied(family, 50)[0].mdl.stemma(**options)


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ([("A", "B"), ("B", "A"), *(("B", x) for x in "CDEFG")], "circle"),
        ([("p", "q")], "none of the"),
        ([("A", "b"), ("b", "E")], "'b', which is no witness, and lack 'B'"),
        ([("A", "B"), ("B", "H")], "end in 'H'"),
    ],
)
def test_bad_edges_name_the_place(copied, family, edges, message):
    with pytest.raises(mdl.InputError, match=message):
        copied(family, 50)[0].mdl.score(edges)


@pytest.mark.parametrize(
    ("name", "floor"), [("heinrichi", 0.84), ("parzival", 0.82), ("whitman", 0.9), ("mark", 0.84)]
)
def test_real_traditions(data, name, floor):
    variants = mdl.read_variants(data / "traditions" / f"{name}_aligned.tsv")
    truth = mdl.read_stemma(data / "traditions" / f"{name}_true_edges.csv")
    assert mdl.sign_similarity(variants.mdl.stemma(), truth) > floor
