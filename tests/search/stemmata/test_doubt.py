"""What the default stemma says of its own doubt, and what must not move it."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import mdltable as mdl
from mdltable.simulate import tradition


@pytest.fixture(scope="module")
def variants():
    return tradition(10, 400, damage=0, seed=2).variants.drop(columns="mask")


@pytest.fixture(scope="module")
def found(variants):
    return variants.mdl.stemma()


def test_families_and_ancestry_are_shares_of_the_alternatives(variants, found):
    draws = found.alternatives.groupby("draw")
    everyone, families, lines = frozenset(variants.index), [], []
    for _, edges in draws:
        graph = nx.DiGraph(zip(edges["parent"], edges["child"], strict=True))
        sides = {everyone & {node, *nx.descendants(graph, node)} for node in graph}
        families += {frozenset({side, everyone - side}) for side in sides if 1 < len(side) < 9}
        lines += [
            (one, other) for one in everyone for other in nx.descendants(graph, one) & everyone
        ]
    shares = pd.Series(families).value_counts() / len(draws)
    splits = [
        frozenset({frozenset(side), everyone - {*side}}) for side in found.families["witnesses"]
    ]
    assert dict(zip(splits, found.families["support"], strict=True)) == pytest.approx(dict(shares))
    chances = found.ancestry.set_index(["ancestor", "descendant"])["chance"]
    assert dict(chances) == pytest.approx(dict(pd.Series(lines).value_counts() / len(draws)))
    assert found.nodes["root"].sum() == pytest.approx(1)
    assert found.edges["support"].between(0, 1).all()


def test_a_branch_without_evidence_is_a_polytomy(copied):
    stemma = copied([("x", name) for name in "ABCDEF"])[0].mdl.stemma()
    assert stemma.edges["parent"].tolist() == ["α"] * 6
    assert stemma.families["support"].max() < 0.5
    assert stemma.ancestry["chance"].max() < 0.5


def test_a_chain_is_unrooted_until_the_editor_roots_it(copied):
    variants = copied([("A", "B"), ("B", "C"), ("C", "D")])[0]
    assert not variants.mdl.stemma().rooted
    assert "Unrooted" in str(variants.mdl.stemma())
    rooted = variants.mdl.stemma(root="A")
    assert rooted.rooted
    assert rooted.ancestry.set_index(["ancestor", "descendant"])["chance"]["B", "D"] > 0.9


def test_sigla_are_only_names(variants, found):
    names = dict(zip(variants.index, variants.index[::-1], strict=True))
    renamed = variants.rename(index=names).mdl.stemma()
    assert renamed.bits == found.bits
    pd.testing.assert_frame_equal(renamed.edges.replace(names), found.edges, check_dtype=False)


def test_a_fragment_is_placed_afterwards_with_its_own_doubt(variants, found):
    scrap = variants.iloc[:1, 7:8].set_axis(["scrap"])
    stemma = pd.concat([variants, scrap]).mdl.stemma()
    assert mdl.sign_similarity(stemma, found) == 1
    assert "scrap" not in {*stemma.edges["parent"]}
    support = stemma.edges.set_index("child")["support"]
    assert support["scrap"] < 0.5
    assert support[variants.index.intersection(support.index)].tolist() == [
        found.edges.set_index("child")["support"][name]
        for name in variants.index.intersection(support.index)
    ]


def test_a_duplicate_moves_no_other_witness(variants, found):
    stemma = pd.concat([variants, variants.iloc[3:4].set_axis(["twin"])]).mdl.stemma()
    assert mdl.sign_similarity(stemma, found) == 1


def test_unrelated_texts_stay_apart(copied, family):
    words = np.random.default_rng(0).zipf(1.3, (8, 500)).astype(str)
    apart = pd.DataFrame(words, dtype=object).mdl.stemma()
    assert apart.edges.empty
    assert (apart.ledger["bits"] >= 0).all()
    one = copied(family, 200, 8)[0]
    two = pd.concat([one, ("other " + one).rename(index=lambda name: name * 2)]).mdl.stemma()
    assert two.nodes["cluster"].nunique() == 2


def test_sequences_are_tips_of_a_binary_tree():
    rng = np.random.default_rng(0)
    sequences = {"": rng.choice([*"ACGT"], 600)}
    for name in "0", "1", "00", "01", "10", "11", "000", "001", "110", "111":
        changed = rng.random(600) < (0.001 if name == "000" else 0.05)
        sequences[name] = np.where(changed, rng.choice([*"ACGT"], 600), sequences[name[:-1]])
    tips = pd.DataFrame(sequences, dtype=object).T.loc[["000", "001", "01", "10", "110", "111"]]
    stemma = tips.mdl.stemma()
    assert not stemma.edges["parent"].isin(tips.index).any()
    assert stemma.edges["parent"].value_counts().min() >= 2
    assert (stemma.families["support"] > 0.9).sum() == 3
    rooted = tips.mdl.stemma(root="10")
    assert rooted.rooted
    assert rooted.to_networkx().has_edge(rooted.roots[0], "10")
    assert "Read as DNA; every witness is a tip" in str(stemma)


def test_readings_coded_as_letters_are_no_dna():
    coded = np.random.default_rng(0).choice([*"abcd"], (6, 80), p=[0.8, 0.12, 0.05, 0.03])
    assert "sequences" not in pd.DataFrame(coded, dtype=object).mdl.stemma().options
